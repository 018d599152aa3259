"""No made-up call goes to a tool that a real OpenEnv server marks as destructive."""

from pathlib import Path

import pytest
from helpers import codes, message, quick

import envmeter


@pytest.fixture
def calls(tmp_path_factory, monkeypatch):
    file = tmp_path_factory.mktemp("outside") / "calls"
    file.touch()
    monkeypatch.setenv("CALLS", str(file))
    return file


STUDIES = {
    "throughput": lambda target, **given: quick(target, None, workers=1, **given),
    "diff": lambda target, **given: envmeter.diff(target, episodes=1, budget=8, **given),
    "sensitivity": lambda target, **given: envmeter.sensitivity(
        "tasks", target, tasks=[0], trials=2, min_steps=20, max_steps=20, workers=1, **given
    ),
}


@pytest.mark.parametrize("study", STUDIES)
def test_a_served_tool_is_left_out_and_named(agents, calls, study):
    report = STUDIES[study](f"{agents}/Dangerous", env_arg={"log": str(calls)})
    assert (codes(report, "error"), calls.read_text()) == ([], "")
    assert "submit_and_erase" in message(report, "destructive-tools")
    assert "count" not in message(report, "destructive-tools")


def test_so_is_one_in_process(calls):
    report = quick("envs.agents:Dangerous")
    assert (report.exit_status, calls.read_text()) == (0, "")
    assert "submit_and_erase" in message(report, "destructive-tools")


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        ("OnlyDangerous", None),
        ("OnlyDangerous", "envs.agents:answers_in_text"),
        ("PlainOnlyDangerous", None),
    ],
)
def test_with_no_other_tool_nothing_is_called(agents, calls, name, policy):
    given = {"env_arg": {"log": str(calls)}, "policy": policy, "workers": 1}
    report = quick(f"{agents}/{name}", None, **given)
    assert (report.exit_status, calls.read_text()) == (3, "")
    assert "submit_and_erase" in message(report, "destructive-tools")


@pytest.mark.parametrize("name", ["Dangerous", "OnlyDangerous"])
def test_a_policy_that_names_the_tool_calls_it(agents, calls, name):
    given = {"env_arg": {"log": str(calls)}, "policy": "envs.agents:erases", "workers": 1}
    quick(f"{agents}/{name}", None, **given).assert_ok()
    assert set(Path(calls).read_text().split()) == {"mine"}
