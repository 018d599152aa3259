"""Are `watch`'s predictions right on other libraries, and does `--try` keep its word?"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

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
    """
    heading("Script", "Predicted", "Measured", "Predicted / measured")
    for name, words in SCRIPTS.items():
        report = envmeter.watch(training(words))
        variables = os.environ | {"BLOCK_TIMES": "blocks.json"}
        subprocess.run(training(words), env=variables, check=True, capture_output=True)
        starts = json.loads(Path("blocks.json").read_text())[1:]
        seconds = [end - start for start, end in pairwise(starts)]
        halved, whole = seconds[0:-1:2], seconds[1::2]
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


def trials_quiet():
    """What `--try` picks, in three pairs of full runs. Target: within 15%, and never a loss."""
    heading("Script", "Picked", "Stated", "In full runs")
    for words in TRIED:
        report = envmeter.watch(training(words), try_=True)
        picked = [f.case for f in report.findings if f.message.startswith("Measured")]
        if not picked:
            row(" ".join(words), "none", "", "")
            continue
        stated, change = (
            value(report, "trials", "training_speedup", **picked[0]),
            picked[0]["change"],
        )
        changed = (words, THREAD_LIMITS)
        if change != ONE_THREAD:
            changed = ([*words, f"vector={SB3_VECTORS[change.split()[0]]}"], {})
        after, before = zip(
            *[(_seconds(*changed), _seconds(words, {})) for _ in range(3)], strict=True
        )
        estimate = common.interval((stated.value, stated.low, stated.high), 2)
        row(" ".join(words), change, estimate, common.ratio(after, before, 2))


def trials_busy():
    """The same, beside one busy process."""
    with _busy():
        trials_quiet()


def _seconds(words, variables):
    printed = subprocess.check_output(training(words), env=os.environ | variables, text=True)
    return json.loads(next(line for line in printed.splitlines() if line[:1] == "{"))["seconds"]


@contextmanager
def _busy():
    process = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        yield
    finally:
        process.kill()


if __name__ == "__main__":
    common.main(delays, trials_quiet, trials_busy)
