"""Each study's options are declared once, and its command and its function are held to that."""

import inspect
import json
import shlex
from contextlib import suppress

import click
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from options import stub

import envmeter
from envmeter.cli import main
from envmeter.engine import registry
from envmeter.model.codec import encode
from envmeter.options.command_line import repeat_command
from envmeter.options.types import Address
from envmeter.options.validation import validate

junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text('0123,=- [{"e.'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


def users_options(study):
    declared = registry.options_model(study).declared()
    return {name: each for name, each in declared.items() if not each.source}


def parameters(study):
    """The function's parameters, by the names of the options that they give."""
    found = dict(inspect.signature(getattr(envmeter, study)).parameters)
    found.pop("more", None)
    return {{"base": "target", "record": "records"}.get(k, k): v for k, v in found.items()}


def replace_run_study(monkeypatch, by):
    for module in ("functions", "compare"):
        monkeypatch.setattr(f"envmeter.api.{module}.run_study", by)


def test_the_stub_for_type_checkers_is_up_to_date():
    assert stub.FILE.read_text() == stub.text(), "Run `make stub`."


def test_the_function_for_reports_has_the_options_of_its_model():
    assert parameters("report").keys() == users_options("report").keys()


def test_a_function_documents_its_keywords_and_refuses_others():
    assert "    strict: Fail on hazards too" in envmeter.check.__doc__
    with pytest.raises(TypeError, match=r"check\(\) got an unexpected keyword argument 'strikt'"):
        envmeter.check("CartPole-v1", strikt=True)


@pytest.mark.parametrize("study", [each for each in registry.STUDIES if each != "report"])
def test_a_function_passes_on_every_argument_under_its_own_name(study, monkeypatch):
    replace_run_study(monkeypatch, lambda *name, **given: (name, given))
    values = {name: None if name == "preset" else object() for name in users_options(study)}
    arguments = {parameters(study)[name].name: value for name, value in values.items()}
    assert getattr(envmeter, study)(**arguments) == ((study,), values)


@pytest.mark.parametrize("study", registry.STUDIES)
def test_a_command_explains_each_flag_and_has_an_example(study):
    group = main.get_command(None, study)
    commands = getattr(group, "commands", {study: group}).values()
    flags = {x.name: x for each in commands for x in each.params if isinstance(x, click.Option)}
    assert flags.keys() >= {k for k, each in users_options(study).items() if each.position is None}
    assert all(each.help or each.hidden for each in flags.values())
    assert all(f"envmeter {study}" in each.help for each in commands)


@pytest.mark.parametrize("study", registry.STUDIES)
@given(value=junk.filter(lambda value: value is not None))
def test_any_value_of_any_option_is_accepted_or_refused_plainly(study, value):
    for name, each in registry.options_model(study).declared().items():
        with suppress(envmeter.UsageError):
            clean = validate(name, value, each.hint)
            assert each.hint in (Address, Address | None) or json.dumps(encode(clean))


@pytest.mark.parametrize(
    ("name", "value", "clean"),
    [
        ("rounds", np.int64(3), 3),
        ("rounds", " 3", 3),
        ("envs", "4, 2,4", (4, 2)),
        ("envs", np.array([1, 2]), (1, 2)),
        ("envs", range(1, 3), (1, 2)),
        ("duration", 2, 2.0),
        ("duration", np.float32(0.5), 0.5),
        ("gate", np.True_, True),
        ("gate", 0, False),
        ("backend", ["SYNC", "loop,sync"], ("sync", "loop")),
    ],
)
def test_a_value_becomes_plain_data_of_its_type(name, value, clean):
    options = registry.options_model("compare").parse({"target": "a", "new": "b", name: value})
    assert repr(getattr(options, name)) == repr(clean)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("rounds", True, "--rounds takes integers, not True."),
        ("rounds", 2.5, "--rounds takes integers, not 2.5."),
        ("rounds", 10_001, "--rounds must be at most 10,000, not 10001."),
        ("seed", -1, "--seed must be at least 0, not -1."),
        ("duration", "1", "--duration takes a number, without quotes, not '1'."),
        ("duration", 0, "--duration must be above 0, not 0."),
        ("policy_ms", float("inf"), "--policy-ms must be at most 86,400, not inf."),
        ("gate", "no", "--gate is true or false, not 'no'."),
    ],
)
def test_a_wrong_value_is_refused_in_one_sentence(name, value, message):
    with pytest.raises(envmeter.UsageError) as refusal:
        registry.options_model("compare").parse({"target": "a", "new": "b", name: value})
    assert str(refusal.value) == message


def test_a_record_cannot_say_where_files_are_written():
    settings = {"target": "a", "output_dir": "elsewhere", "output": ["a.html"]}
    options = registry.options_model("boost").from_settings(settings)
    assert (options.destination, options.output) == (None, ())


@pytest.mark.parametrize(
    "words",
    [
        "throughput 'my env.py:Env' --env-arg 'a=\"1\"' --backend sync,async --policy-ms 2.5",
        "compare a b --new-arg 'x=[1, 2]' --threshold 0.5 --gate",
        "startup a --seed 3 --envs 1,16 --top-n 4",
        "sensitivity actions a --action=-adce,-sroa --task '{\"level\": 1}' --replay",
        "sensitivity tasks a --tasks 1,b --task-arg level",
        "boost a --trainer rllib --trainer-arg lr=0.1 --at 0,3 --candidates 1x1,1x1",
        "audit '$(reboot)' --budget 9.0",
    ],
)
def test_a_report_has_the_command_that_reproduces_it(words, monkeypatch):
    def instead(study, /, **given):
        raise click.Abort(repeat_command(study, registry.options_model(study).parse(given)))

    replace_run_study(monkeypatch, instead)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(click.Abort) as stop:
        main(shlex.split(words), standalone_mode=False)
    assert stop.value.args == (f"envmeter {words}",)
