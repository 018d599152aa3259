"""The JAX libraries, each on the real one. Their counts are in the contract's tests."""

import pytest
from helpers import LOOPBACK_ONLY, cli, codes, message, quick, row, timings, value, venv

import envmeter

pytestmark = pytest.mark.extended


def test_pgx_plays_legal_moves_of_real_games():
    """Random tic-tac-toe lasts 7.63 moves. An illegal move would cut it short."""
    report = quick("pgx:tic_tac_toe", "native", envs=64, steps=64_000, python=venv("jax"))
    (timing,) = timings(report, "native")
    assert timing["steps"] / timing["episodes"] == pytest.approx(7.63, abs=0.1)
    assert "computed on each step" in message(report, "actions")


@pytest.mark.parametrize("target", ["pgx:tic_tac_toe", "jumanji:Tetris-v0"])
def test_seeded_play_repeats(target):
    report = envmeter.check(target, only="finite,determinism", python=venv("jax"))
    assert codes(report, "error") == []
    assert value(report, "steps", "coverage") > 5 * value(report, "episodes", "coverage") > 0


def test_a_cached_reset_is_a_fact_of_fairness():
    options = {"python": venv("jax"), "rounds": 2, "duration": 0.05, "timeout": 300}
    target, arguments = "playground:CartpoleBalance", {"episode_length": 5}
    report = envmeter.compare(target, env_arg=arguments, new_arg={"full_reset": True}, **options)
    assert "reset from a cache against computed on each step" in message(report, "unfair")


def test_diff_sees_a_changed_setting():
    report = envmeter.diff("jumanji:Snake-v1", new_arg={"time_limit": 3}, python=venv("jax"))
    assert row(report, "differences", field="terminated").metrics["first_step"].value == 3


@pytest.mark.parametrize(
    "target",
    [
        "jumanji:Sokoban-v0",
        "playground:Go1Getup",
        "pgx:bridge_bidding",
        "gymnax:MNISTBandit-bsuite",
    ],
)
def test_a_task_that_would_download_is_not_built(target):
    done = cli("startup", target, "--python", venv("jax"), under=LOOPBACK_ONLY)
    assert (done.returncode, "downloads data" in done.stderr) == (2, True)


def test_sensitivity_tries_only_legal_moves():
    report = envmeter.sensitivity(
        "actions",
        "pgx:tic_tac_toe",
        trials=8,
        max_warmup_steps=3,
        workers=1,
        replay=True,
        python=venv("jax"),
    )
    assert [each["reward_min"] for each in report.rows()] == [0] * 9
