"""The checks of a vector's rows, and the other studies on a simulator."""

from pathlib import Path

import pytest
from helpers import codes, message, row, statuses, value

import envmeter

BOATS, SIMULATOR = "envs.batched:Boats", {"adapter": "envs.batched:AsSimulator"}


@pytest.mark.parametrize(
    ("fault", "check", "code", "words"),
    [
        ("calm", "isolation", "interference", "The reset of row"),
        ("wake", "isolation", "interference", "depends on the actions of other rows"),
        ("twins", "episodes", "repeated-episode", "play the same episode"),
        ("nan", "finite", "non-finite", "[3, 0] is nan"),
        ("no final", "vectors", "final-observation", "resets within the step"),
    ],
)
def test_a_fault_of_the_rows_is_named(fault, check, code, words):
    assert words in message(envmeter.check(BOATS, env_arg={"fault": fault}, only=check), code)


@pytest.mark.parametrize(
    ("target", "arguments"),
    [(BOATS, {}), (BOATS, {"gusts": 0.05}), ("envs.batched:shared_statistics", {})],
)
def test_rows_that_share_a_generator_or_statistics_are_no_fault(target, arguments):
    report = envmeter.check(target, env_arg=arguments, only="isolation,episodes")
    assert not {"interference", "repeated-episode"} & set(codes(report))


@pytest.mark.usefixtures("writable")
def test_an_audit_starts_a_simulator_once_and_recommends_a_batch():
    report = envmeter.audit(BOATS, env_arg={"log": "pids"}, **SIMULATOR)
    assert len(set(Path("pids").read_text().split())) == 1
    assert message(report, "soundness").startswith("Sound? Yes.")
    assert "Use native x" in message(report, "recommendation")


def test_a_simulator_is_started_again_after_a_check_has_killed_it():
    Path("dies.py").write_text(
        "import os\nfrom envs.batched import Boats\nclass Dies(Boats):\n"
        "    def reset(self, *, seed=None, options=None):\n"
        "        if seed == 11: os._exit(1)\n        return super().reset(seed=seed)"
    )
    arguments = {"fault": "twins"}
    report = envmeter.check("dies.py:Dies", env_arg=arguments, **SIMULATOR)
    checks = statuses(report, "check")
    assert (checks["episodes"] != "ok", checks["close"], report.exit_status) == (True, "ok", 1)


def test_diff_reads_every_row_of_a_simulator():
    assert codes(envmeter.diff(BOATS, BOATS, **SIMULATOR))[0] == "identical"
    in_the_last_row = envmeter.diff(BOATS, new_arg={"fault": "nan"}, **SIMULATOR)
    assert codes(in_the_last_row)[0] == "different"


@pytest.mark.parametrize("options", [{}, SIMULATOR])
def test_sensitivity_tries_each_action_in_all_rows(options):
    report = envmeter.sensitivity("actions", BOATS, trials=40, env_arg={"gusts": 0.05}, **options)
    assert [value(report, "reward", action=action) for action in "012"] == [-1, 0, 1]
    assert row(report, action="2").labels == ("raises",)
    assert "nondeterministic" not in codes(report)
