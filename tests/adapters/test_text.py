"""GEM, TextArena, reasoning-gym and verifiers, each on the real library."""

import subprocess
from pathlib import Path

import pytest
from helpers import LOOPBACK_ONLY, ROOT, cli, codes, message, quick, saved, timings, value, venv

import envmeter

pytestmark = pytest.mark.extended


@pytest.mark.parametrize(
    ("target", "steps", "arguments"),
    [
        ("gem:game:GuessTheNumber-v0-easy", {10}, {"max_turns": 1}),
        ("gem:rg:chain_sum", {10}, {}),
        ("reasoning_gym:chain_sum", {10}, {}),
        ("textarena:TicTacToe-v0", range(50, 91), {}),
    ],
)
def test_steps_and_episodes_are_counted(target, steps, arguments):
    (timing,) = timings(quick(target, episodes=10, env_arg=arguments, python=venv("text")), "loop")
    assert (timing["episodes"], timing["error_replies"]) == (10, 0)
    assert timing["steps"] in steps


def test_textarenas_invalid_moves_are_no_steps():
    Path("junk.jsonl").write_text('{"actions": ["junk", "junk"]}')
    report = quick("textarena:GuessTheNumber-v0", trajectories="junk.jsonl", python=venv("text"))
    assert "called the move invalid" in message(report, "failed")


@pytest.mark.parametrize("target", ["textarena:TicTacToe-v0", "gem:game:Mastermind-v0-easy"])
def test_seeded_play_repeats(target):
    report = envmeter.check(target, only="determinism", python=venv("text"))
    assert codes(report, "error") == []
    assert value(report, "episodes", "coverage") > 1


@pytest.mark.parametrize(
    ("name", "errors"),
    [
        ("game_of_life_halting", {"free-reward"}),
        ("prime_factorization", {"grader-crash"}),
        ("chain_sum", set()),
    ],
)
def test_the_grader_finds_reasoning_gyms_known_faults(name, errors):
    report = envmeter.grader(f"reasoning_gym:{name}", tasks=range(6), python=venv("text"))
    assert set(codes(report, "error")) == errors
    assert value(report, "reward", answer="right") == 1


@pytest.mark.parametrize(
    "target", ["gem:math:GSM8K", "gem:game:Wordle-v0-easy", "textarena:Hangman-v0"]
)
def test_a_task_that_would_download_is_not_built(target):
    done = cli("throughput", target, "--python", venv("text"), under=LOOPBACK_ONLY)
    assert (done.returncode, "contacts nothing" in done.stderr) == (2, True)


def test_verifiers_tasks_are_scored_and_its_saved_traces_replayed():
    python, taskset = venv("verifiers"), ROOT / "tests/envs/sums_taskset.py"
    Path("traces.jsonl").write_bytes(subprocess.check_output([*LOOPBACK_ONLY, python, taskset]))
    Path("sums.py").write_text(taskset.read_text())
    words = ["verifiers:sums", "--trajectories", "traces.jsonl", "--python", python, "--json"]
    graded = saved(cli("grader", *words, under=LOOPBACK_ONLY))
    assert value(graded, "reward", answer="right") == 1
    assert "digit before" in message(graded, "free-reward")
    assert "passes_tests" in message(graded, "partial")
    tasks = saved(cli("sensitivity", "tasks", *words, "--workers", 1, under=LOOPBACK_ONLY))
    assert [(each["reward"], each["flat_groups"]) for each in tasks.rows()] == [(0.5, 0)] * 6
