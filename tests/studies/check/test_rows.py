"""The checks of a vector's rows, and the other studies on a simulator."""

from pathlib import Path

import pytest
from helpers import codes, message, row, statuses, value

import envmeter

BOATS, SIMULATOR = "envs.batched:Boats", {"adapter": "envs.batched:AsSimulator"}
LEVELS = "envs.batched:levels"


@pytest.mark.parametrize(
    ("fault", "check", "code", "words"),
    [
        ("calm", "isolation", "interference", "The reset of row"),
        ("next row", "isolation", "interference", "The reset of row"),
        ("new wind", "isolation", "interference", "The reset of row"),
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


@pytest.mark.parametrize("noise", ["coin", "rare", "drawn ahead", "out of reach"])
@pytest.mark.parametrize("seed", [0, 1])
def test_noise_that_a_reset_moves_is_not_taken_for_coupling(noise, seed):
    arguments = {"noise": noise}
    report = envmeter.check("envs.batched:Noisy", env_arg=arguments, only="isolation", seed=seed)
    assert codes(report, "error") == []
    assert "interference" not in codes(report)


def test_coupling_shows_beside_a_noisy_value():
    report = envmeter.check(BOATS, env_arg={"fault": "calm", "gusts": 0.01}, only="isolation")
    assert codes(report, "error") == ["interference"]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_rows_that_play_one_episode_for_ever_are_wrong(mode):
    report = envmeter.check(LEVELS, env_arg={"fault": "again", "mode": mode}, only="episodes")
    assert codes(report, "error") == ["repeated-episode"]


def test_our_own_illegal_moves_are_not_the_environments_fault():
    options = {"policy": "envs.batched:legal_move", "only": "isolation,episodes,finite"}
    report = envmeter.check(LEVELS, env_arg={"fault": "strict", "mode": "SameStep"}, **options)
    assert (codes(report, "error"), statuses(report, "check")["isolation"]) == ([], "unsupported")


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


def test_a_seed_that_is_a_task_is_played_by_the_row_that_gets_it():
    report = envmeter.sensitivity("actions", LEVELS, task=0, trials=8, max_warmup_steps=1)
    assert value(report, "reward", action="1") == 1


def test_the_info_of_a_last_step_is_read_where_the_vector_has_already_reset():
    options = {"reward": "success", "trials": 64, "max_warmup_steps": 2}
    report = envmeter.sensitivity("actions", LEVELS, env_arg={"mode": "SameStep"}, **options)
    assert row(report, action="1").labels == ("raises",)


def test_an_action_that_breaks_one_row_is_named_and_the_other_trials_are_kept():
    options = {"trials": 64, "max_warmup_steps": 0, "workers": 1}
    report = envmeter.sensitivity("actions", LEVELS, env_arg={"fault": "fragile"}, **options)
    assert "The action 1" in message(report, "failed")
    assert value(report, "trials", action="0") == 64


def test_a_factory_of_single_environments_is_given_no_size():
    envmeter.sensitivity("actions", "envs.batched:single", trials=4, max_warmup_steps=1).assert_ok()
