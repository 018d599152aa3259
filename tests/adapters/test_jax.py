"""The JAX libraries, each on the real one. Their counts are in the contract's tests."""

import os
import subprocess

import pytest
from helpers import LOOPBACK_ONLY, ROOT, cli, codes, message, quick, timings, value, venv

import envmeter

pytestmark = pytest.mark.extended


def test_pgx_plays_legal_moves_of_real_games():
    """Random tic-tac-toe lasts 7.63 moves. An illegal move would cut it short."""
    report = quick("pgx:tic_tac_toe", "native", envs=64, steps=64_000, python=venv("jax"))
    (timing,) = timings(report, "native")
    assert timing["steps"] / timing["episodes"] == pytest.approx(7.63, abs=0.1)
    assert "computed on each step" in message(report, "actions")


def test_seeded_play_repeats_under_a_joint_mask():
    report = envmeter.check("jumanji:Tetris-v0", only="finite,determinism", python=venv("jax"))
    assert codes(report, "error") == []
    assert value(report, "steps", "coverage") > 5 * value(report, "episodes", "coverage") > 0


def test_the_way_of_resetting_is_a_fact_of_fairness():
    code = """import contract
for full in (False, True):
    print(contract.build("playground:CartpoleBalance", {"full_reset": full}).describe().details)"""
    variables = os.environ | {"PYTHONPATH": f"{ROOT}/src:{ROOT}/tests"}
    lines = subprocess.check_output(
        [venv("jax"), "-c", code], env=variables, text=True
    ).splitlines()
    assert "'reset': 'from a cache'" in lines[-2]
    assert "'reset': 'computed on each step'" in lines[-1]


def test_diff_plays_the_same_legal_moves_on_both_sides():
    report = envmeter.diff("pgx:tic_tac_toe", "pgx:tic_tac_toe", episodes=6, python=venv("jax"))
    assert codes(report)[0] == "identical"
    assert value(report, "steps", "coverage") >= 5 * 6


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


def test_the_loop_for_a_gpu_scans_and_takes_the_same_steps():
    code = """import contract, jax
played = []
for backend in ("cpu", "gpu"):
    adapter = contract.build("gymnax:CartPole-v1", envs=4)
    adapter.size, jax.default_backend = 4, lambda: backend
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    played.append([adapter.advance(calls)[:3] for calls in (3, 64, 300)])
    program = jax.make_jaxpr(adapter._roll_all)(adapter._carry, adapter._ring, 0, 1)
    assert ("length=32" in str(program)) == (backend == "gpu")
assert played[0] == played[1], played"""
    variables = os.environ | {"PYTHONPATH": f"{ROOT}/src:{ROOT}/tests"}
    assert subprocess.run([venv("jax"), "-c", code], env=variables).returncode == 0
