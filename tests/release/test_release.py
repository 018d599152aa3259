"""What was written against a release, or stored by one, keeps working.

The files beside this one were made by the release. Later code may add to them, and change nothing.
"""

import json
import re
import subprocess
import sys
from importlib import import_module

import pytest
from release import pin

import envmeter

PINNED = json.loads((pin.HERE / "surface.json").read_text())
NOW = pin.surface()
REPORTS = sorted((pin.HERE / "reports").glob("*.json"))
NEW_DEFAULTS = {"budget": "300.0"}
"""The defaults that have changed, each with its upgrade step in the changelog."""
CORRECTED = {
    # A run that was short of evidence gives a warning, and no pass.
    "1-audit-cut": ["report.findings[0].severity"],
    "1-compare-against": ["report.findings[0].severity", "report.exit_status"],
    # A reward that was never seen has no interval.
    "1-sensitivity-ray": [
        f"report.tables.tasks[0].metrics.reward.{end}" for end in ("low", "high")
    ],
    # Their budget is no longer the default, so the command that repeats them names it.
    **{name: ["report.command"] for name in ("2-bisect", "2-diff", "2-diff-golden")},
}


def assert_takes_the_same_calls(now, pinned):
    pinned = [[name, kind, NEW_DEFAULTS.get(name, default)] for name, kind, default in pinned]
    positional = [each for each in pinned if each[1] != "KEYWORD_ONLY"]
    assert now[: len(positional)] == positional
    assert [each for each in pinned if each not in now] == []
    assert [each for each in now if each not in pinned and each[2] is None] == []


@pytest.mark.parametrize("name", PINNED["signatures"])
def test_a_function_or_class_takes_the_same_calls(name):
    assert_takes_the_same_calls(NOW["signatures"][name], PINNED["signatures"][name])


@pytest.mark.parametrize("name", PINNED["members"])
def test_a_class_keeps_its_members_and_asks_no_more_of_a_subclass(name):
    now = NOW["members"][name]
    assert now.keys() >= PINNED["members"][name].keys()
    for member, parameters in PINNED["members"][name].items():
        if parameters is not None:
            assert_takes_the_same_calls(now[member], parameters)
    assert set(NOW["abstract"][name]) <= set(PINNED["abstract"][name])


def test_only_what_the_manual_shows_is_pinned():
    manual = "".join(page.read_text() for page in (pin.HERE.parents[1] / "docs").glob("*.md"))
    code = " ".join(re.findall(r"```.*?```|`.*?`", manual, re.S))
    pinned = {
        *PINNED["signatures"],
        *(m for members in PINNED["members"].values() for m in members),
    }
    assert pinned - set(re.findall(r"\w+", code)) == set()


@pytest.mark.parametrize("command", PINNED["commands"])
def test_a_command_keeps_its_flags(command):
    assert NOW["commands"][command].items() >= PINNED["commands"][command].items()


def losses(now, pinned, path="report"):
    """Where `now` lacks a key, a row or a value of `pinned`. Only keys may be added."""
    if isinstance(pinned, dict) and isinstance(now, dict):
        for key, each in pinned.items():
            yield from losses(now.get(key, "missing"), each, f"{path}.{key}")
    elif isinstance(pinned, list) and isinstance(now, list) and len(now) == len(pinned):
        for index, pair in enumerate(zip(now, pinned, strict=True)):
            yield from losses(*pair, f"{path}[{index}]")
    elif now != (pytest.approx(pinned, rel=1e-9) if isinstance(pinned, float) else pinned):
        yield f"{path} is {now!r:.200}, and was {pinned!r:.200}"


@pytest.mark.parametrize("file", REPORTS, ids=lambda file: file.stem)
def test_a_sample_record_gives_the_same_report(file):
    now = pin.report(pin.HERE.parent / "records" / f"{file.stem}.jsonl")
    lost = list(losses(now, json.loads(file.read_text())))
    assert [loss.split()[0] for loss in lost] == CORRECTED.get(file.stem, []), lost


@pytest.mark.parametrize("now", [{}, {"rows": []}, {"rows": [1.001]}, {"rows": [1.0, 1.0]}])
def test_a_lost_key_or_row_and_a_changed_value_are_noticed(now):
    assert len(list(losses(now, {"rows": [1.0]}))) == 1


@pytest.mark.parametrize(
    "file", sorted((pin.HERE / "golden").glob("*.jsonl")), ids=lambda f: f.stem
)
def test_a_golden_file_still_matches(file):
    settings = envmeter.report(file).settings
    given = {name: settings[name] for name in ("policy", "episode", "actions")}
    report = envmeter.diff(file, settings["target"], new_arg=settings["env_arg"], **given)
    # CartPole's sines may differ in their last bit between processors.
    allowed = ("identical", "close") if file.stem == "cartpole" else ("identical",)
    assert report.findings[0].code in allowed, report


def test_a_users_program_runs():
    done = subprocess.run([sys.executable, pin.HERE / "program.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("refused: True\n", "")


@pytest.mark.parametrize(
    "address",
    [
        "envmeter.demos.compiler:Compiler",
        "envmeter.demos.geography:Geography",
        "envmeter.demos.geography:play",
        "envmeter.demos.quiz:Quiz",
        "envmeter.demos.quiz:sample",
        "envmeter.demos.quiz:solve",
        "envmeter.demos.quiz_server:main",
    ],
)
def test_a_demo_keeps_its_address(address):
    module, _, name = address.partition(":")
    assert callable(getattr(import_module(module), name))
