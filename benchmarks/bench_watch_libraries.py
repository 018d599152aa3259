"""Are `watch`'s predictions right on other libraries, and does `--try` keep its word?"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import common
from common import HERE, LOOPBACK_ONLY, VENVS, heading, row, value

import envmeter
from envmeter import stats
from envmeter.studies.watch.trials.changes import ONE_THREAD, THREAD_LIMITS

TWICE_AS_FAST = {"change": "environment twice as fast"}
COSTLY = ["turns=20000", "updates=28"]
SCRIPTS = {
    "Stable-Baselines3": ["sb3_ppo", "envs=4", "horizon=512", *COSTLY],
    "rl_zoo3": ["zoo_a2c", *COSTLY],
    "Tianshou": ["tianshou_a2c", *COSTLY],
    "skrl": ["skrl_a2c", *COSTLY],
    "TorchRL": ["torchrl_collector", "frames=512", "turns=40000", "batches=20"],
    "RLlib": ["rllib_ppo", *COSTLY],
}
TRIED = [
    ["plain_ppo", "threads=0", "updates=60"],
    ["sb3_sac", "threads=0", "steps=1000"],
    ["sb3_ppo", "envs=4", "horizon=512", "turns=60000", "updates=20"],
    ["sb3_ppo", "envs=4", "horizon=512", "vector=SubprocVecEnv", "updates=50"],
    ["skrl_a2c", "threads=0", "updates=60"],
    ["torchrl_collector", "threads=0", "batches=60"],
]
SB3_VECTORS = {"sync": "DummyVecEnv", "async": "SubprocVecEnv", "shared": "SharedVecEnv"}


def training(words):
    python, path = sys.executable, next((VENVS / "trainers").glob("lib/*/site-packages"))
    if words[0] == "rllib_ppo":
        python, path = VENVS / "rllib/bin/python", HERE.parent / "src"
    with_path = ["sh", "-c", 'PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$0" exec "$@"', path]
    return list(map(str, [*LOOPBACK_ONLY, *with_path, python, HERE / "trainings.py", *words]))


def delays():
    """What `watch` predicts for an environment twice as fast. Target: within 10%.

    For the truth, an unwatched training halves the cost of its steps in every other block of them.
    The warm-up in its first block counts on both sides, as it does in the watched run.
    """
    heading("Script", "Predicted", "Measured", "Predicted / measured")
    for name, words in SCRIPTS.items():
        report = envmeter.watch(training(words))
        variables = os.environ | {"BLOCK_TIMES": "blocks.json"}
        subprocess.run(training(words), env=variables, check=True, capture_output=True)
        starts = json.loads(Path("blocks.json").read_text())
        first, *seconds = (end - start for start, end in pairwise(starts))
        halved, whole = seconds[0:-1:2], seconds[1::2]
        warm_up_s = (first - fmean(whole)) / len(starts)  # Each block's share of it.
        halved, whole = ([block + warm_up_s for block in side] for side in (halved, whole))
        _row_of_prediction(name, report, stats.paired_ratio(halved, whole))
    for loop in ("batches", "pool"):
        command = [sys.executable, str(HERE / "rollouts.py"), loop]
        report = envmeter.watch([*command, "200"])
        halved, whole = (
            [float(subprocess.check_output([*command, ms])) for _ in range(2)]
            for ms in ("100", "200")
        )
        _row_of_prediction(f"Agents: {loop}", report, stats.paired_ratio(halved, whole))


def _row_of_prediction(name, report, measured):
    predicted = value(report, "gains", "training_speedup", **TWICE_AS_FAST).value
    row(name, f"{predicted:.2f}", common.interval(measured, 2), f"{predicted / measured.value:.2f}")


def trials_quiet(scripts=TRIED):
    """What `--try` picks, in a full run. Target: within 15%, and never a loss."""
    heading("Script", "Picked", "Stated", "In a full run", "Stated / that")
    for words in scripts:
        report = envmeter.watch(training(words), try_=True)
        picked = [f.case for f in report.findings if f.message.startswith("Measured")]
        if not picked:
            row(" ".join(words), "none", "", "", "")
            continue
        stated, change = (
            value(report, "trials", "training_speedup", **picked[0]),
            picked[0]["change"],
        )
        changed = (words, THREAD_LIMITS)
        if change != ONE_THREAD:
            changed = ([*words, f"vector={SB3_VECTORS[change.split()[0]]}"], {})
        before, after = _seconds_in_turns((words, {}), changed)
        estimate = common.interval((stated.value, stated.low, stated.high), 2)
        gain = before / after
        row(" ".join(words), change, estimate, f"{gain:.2f}", f"{stated.value / gain:.2f}")


def trials_busy():
    """The same, beside one busy process. Some are then far slower, so all are half as long."""
    lengths = (words[-1].partition("=") for words in TRIED)
    halves = [f"{name}={int(length) // 2}" for name, _, length in lengths]
    with _busy():
        trials_quiet([[*words[:-1], half] for words, half in zip(TRIED, halves, strict=True)])


def _seconds_in_turns(*runs):
    """Train each to its end, in turns of 0.25 s. Return the time that each one's training ran."""
    turns = {}
    for words, variables in runs:
        options = {"env": os.environ | variables, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen(training(words), start_new_session=True, **options)
        os.killpg(process.pid, signal.SIGSTOP)
        turns[process] = []
    while running := [process for process in turns if process.poll() is None]:
        for process in running:
            os.killpg(process.pid, signal.SIGCONT)
            start = time.perf_counter()
            time.sleep(0.25)
            os.killpg(process.pid, signal.SIGSTOP)
            turns[process].append((start, time.perf_counter()))
    for process, own in turns.items():
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        times = json.loads(next(line for line in process.stdout if line[:1] == "{"))
        yield sum(
            max(min(end, times["ended"]) - max(start, times["began"]), 0) for start, end in own
        )


@contextmanager
def _busy():
    process = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        yield
    finally:
        process.kill()


if __name__ == "__main__":
    common.main(delays, trials_quiet, trials_busy)
