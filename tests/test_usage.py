"""The command line and the Python functions, above all with bad input."""

import inspect
import os
import pty
import re
import shlex
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import click
import pytest
from envs import known
from helpers import COMMAND, ROOT, cli, quick, statuses, strict_json
from hypothesis import given, settings
from hypothesis import strategies as st

import envmeter
from envmeter.adapters import targets
from envmeter.cli import main
from envmeter.model.case import Target
from envmeter.studies import addresses, catalog, commands, options

MAIN_GUARD = """
import gymnasium
if __name__ == "__main__":
    gymnasium.register("Mine-v0", "envs.known:Walk")
"""


@pytest.mark.parametrize(
    ("target", "given", "advice"),
    [
        ("Cartpole-v1", {}, "Did you mean CartPole-v1"),
        ("ALE/Pong-v5", {}, "ale_py:ALE/Pong-v5"),
        ("nowhere.py:Env", {}, "no file nowhere.py"),
        ("no_such_module:Env", {}, "no module named 'no_such_module'"),
        ("gymnax:CartPole-v1", {}, "pip install gymnax"),
        ("envs.known:Wlak", {}, "Did you mean Walk"),
        ("guarded.py:Mine-v0", {}, "not under `if __name__"),
        ("builtins:dict", {}, "a Gymnasium vector; a Stable"),
        ("envs.known:Dialogue", {}, "--episode"),
        ("envs.known:Walk", {"env_arg": "lenght=3"}, "Did you mean length"),
        ("envs.known:Walk", {"policy": "envs.known:nothing"}, "--policy"),
        ("envs.known:Walk", {"adapter": "envs.known:Walk"}, "envmeter.Adapter"),
        ("CartPole-v1", {"env_arg": "gravity=3"}, "unexpected keyword argument 'gravity'"),
        ("CartPole-v1", {"env_arg": "gravity"}, "KEY=VALUE"),
        ("CartPole-v1", {"env_arg": {"a": object()}}, "Write a factory"),
        ("CartPole-v1", {"env_arg": "a=" + "[" * 5000}, "nests"),
        ("CartPole-v1", {"workers": 0}, "--workers must be at least 1"),
        ("CartPole-v1", {"envs": "1,x"}, "--envs takes whole numbers"),
        ("CartPole-v1", {"backend": "asnyc"}, "Did you mean async"),
        ("CartPole-v1", {"duration": float("nan")}, "--duration must be above 0"),
        ("CartPole-v1", {"steps": 5, "episodes": 5}, "choose one"),
        ("CartPole-v1", {"envs": 4, "batch_size": 8}, "cannot be larger"),
        ("CartPole-v1", {"output": "missing/a.json"}, "no folder missing"),
        ("CartPole-v1", {"output": "/proc/a.json"}, "Cannot write"),
        ("CartPole-v1", {"output": "a.xls"}, ".jsonl, .csv"),
        ("CartPole-v1", {"python": "/bin/ls"}, "no Python interpreter"),
        ("CartPole-v1", {"python": "nothing"}, "no program"),
        ("ws://:99999", {}, "ws://host:port"),
        ("", {}, "must be a name"),
        (known.Walk(), {}, "Every worker builds its own"),
        (lambda: None, {"python": sys.executable}, "another interpreter"),
    ],
)
def test_bad_input_is_refused_with_advice_and_leaves_no_record(target, given, advice):
    Path("guarded.py").write_text(MAIN_GUARD)
    with pytest.raises(envmeter.UsageError) as refusal:
        envmeter.throughput(target, **given)
    assert advice in str(refusal.value)
    assert not list(Path().glob(".envmeter/*.jsonl"))


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text('0123,=- [{"e.'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@pytest.mark.parametrize("study", [*catalog.SINGLE, "audit", "run"])
@given(value=junk.filter(lambda value: value is not None))
def test_any_value_of_any_option_is_accepted_or_refused_plainly(study, value):
    for name, check in (options.CHECKS | catalog.plan(study).CHECKS).items():
        with suppress(envmeter.UsageError):
            clean = check(name, value)
            assert clean is not None


PIECES = [
    "",
    ":",
    "/",
    ".",
    "..",
    "~nobody-here",
    ".py",
    ".pickle",
    "ws://",
    "[",
    "@",
    "é",
    "x" * 300,
]
PIECES += [
    "envs",
    "known",
    "Walk",
    "CartPole-v1",
    "-v",
    "0",
    " ",
    "*",
    "dm_control:",
    "http://127.0.0.1",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
def test_any_target_resolves_or_is_refused_plainly(address):
    """Resolving builds nothing, and so connects to nothing."""
    with suppress(envmeter.UsageError):
        assert targets.resolve(Target(address)).code(1)


def test_the_command_exits_with_2_and_one_line_for_bad_input():
    done = cli("throughput", "CartPole-v1", "--workers", "0")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "Error: --workers must be at least 1, not 0.\n"


def test_json_is_alone_on_standard_output_and_report_repeats_it():
    outputs = [word for each in ("a.jsonl", "a.JSON", "a.csv", "a.md") for word in ("-o", each)]
    done = cli("throughput", "CartPole-v1", "--backend", "LOOP", "--steps", 500, "--json", *outputs)
    report = strict_json(done.stdout)
    assert done.returncode == 0
    assert "round 5 of 5" in done.stderr
    assert report.keys() >= {"format", "study", "settings", "machine", "tables", "findings"}
    assert report["tables"]["rates"][0]["case"] == {"backend": "loop", "workers": 1, "envs": 1}
    assert report == strict_json(Path("a.JSON").read_text())
    assert report == strict_json(cli("report", report["record"], "--json").stdout)
    assert Path("a.jsonl").read_text() == Path(report["record"]).read_text()
    text = cli("report", "a.jsonl").stdout
    assert "Use loop" in text
    assert "\x1b" not in text


def test_a_script_needs_no_main_guard_and_the_parent_imports_no_environment_library():
    Path("script.py").write_text(
        "import sys, envmeter\n"
        "def make():\n"
        "    import gymnasium\n"
        "    return gymnasium.make('CartPole-v1')\n"
        "print('ran')\n"
        "report = envmeter.throughput(make, backend='async', envs=2, rounds=1, duration=0.05)\n"
        "print(report.exit_status, len(report.tables['rates']), 'gymnasium' in sys.modules)\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "ran\n0 2 False\n"


def test_a_class_from_a_notebook_cell_works_from_any_thread():
    cell = {"__name__": "__main__"}
    exec("from envs.known import Walk\nclass Mine(Walk): pass", cell)
    reports = []
    thread = threading.Thread(target=lambda: reports.append(quick(cell["Mine"])))
    thread.start()
    thread.join()
    assert statuses(reports[0]) == {"loop": "ok"}
    assert repr(reports[0]).startswith("throughput Mine")


@pytest.mark.parametrize("file", ["my env/привет.py", "pkg/inner.py", "json.py", "a-b.py"])
def test_a_file_is_found_whatever_it_is_called(file):
    for path in (Path("code", file), Path("code/pkg/__init__.py")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    source = "import sys\nassert len(sys.argv) == 1\nfrom envs.known import Walk as Env\r\n"
    Path("code", file).write_text("\ufeff" + source)
    assert statuses(quick(f"code/{file}:Env")) == {"loop": "ok"}


def test_an_id_that_a_file_registers_reaches_every_worker():
    Path("mine.py").write_text(MAIN_GUARD.replace('__name__ == "__main__"', "True"))
    assert statuses(quick("mine.py:Mine-v0", "async", envs=2)) == {"loop": "ok", "async": "ok"}


@pytest.mark.parametrize("name", sorted(main.commands.keys() - {"completion"}))
def test_each_command_is_a_function_with_the_same_options_and_has_an_example(name):
    group = main.commands[name]
    for command in getattr(group, "commands", {name: group}).values():
        aliases = {"as_json", "words", "task", "device", "headless", "env", "records"}
        flags = {each.name for each in command.params} - aliases
        assert flags <= inspect.signature(getattr(envmeter, name)).parameters.keys()
        assert f"envmeter {name}" in command.help


def test_help_loads_nothing_heavy():
    check = "import sys, envmeter.cli; assert not {'rich', 'numpy', 'psutil'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_worker_side_loads_with_the_standard_library_alone():
    check = (
        "import sys, pathlib, importlib, envmeter.worker.server\n"
        "for probe in pathlib.Path(envmeter.__file__).parent.glob('studies/*/probe.py'):\n"
        "    importlib.import_module(f'envmeter.studies.{probe.parent.name}.probe')\n"
        "assert 'envmeter.studies.check.probe' in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-S", "-c", check], check=True, env={"PYTHONPATH": ROOT / "src"}
    )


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
    def instead(study, given, export=None):
        raise click.Abort(
            commands.command(study, catalog.settings(study, given, addresses.written))
        )

    for module in ("data", "several", "speed", "time", "training"):
        monkeypatch.setattr(f"envmeter.api.{module}.perform", instead)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(click.Abort) as stop:
        main(shlex.split(words), standalone_mode=False)
    assert stop.value.args == (f"envmeter {words}",)


@pytest.mark.parametrize(
    ("typed", "offered"), [("thr", "throughput"), ("boost --cand", "--candidates")]
)
def test_bash_completes_commands_and_options(typed, offered):
    script = f"""
        eval "$(envmeter completion bash)"
        COMP_WORDS=(envmeter {typed}); COMP_CWORD={len(typed.split())}
        _envmeter_completion envmeter; echo "${{COMPREPLY[@]}}"
    """
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=path, text=True).strip() == offered


def test_no_color_leaves_a_terminal_without_colours():
    def shown(**variables):
        sample = Path(__file__).with_name("records") / "1-throughput.jsonl"
        ours, theirs = pty.openpty()
        usual = {"TERM": "xterm-256color", "COLUMNS": "60"}
        subprocess.run(
            [*COMMAND, "report", sample], stdout=theirs, env=usual | variables, check=True
        )
        return re.findall(rb"\x1b\[(?:\d;)?3\dm", os.read(ours, 2**16))

    assert shown()
    assert not shown(NO_COLOR="1")
