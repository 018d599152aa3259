"""Does every command survive being shot at?"""

import os
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import common
import histories
import psutil
from common import ENVMETER, HERE, heading, row

import envmeter
from envmeter.runner import reaper

FAULTS, AT_ONCE = 1000, 3
TRAINING = """
import gymnasium, envmeter, time
vector = envmeter.SharedVectorEnv([lambda: gymnasium.make("CartPole-v1")] * 4, workers=2)
vector.reset()
end = time.monotonic() + 5
while time.monotonic() < end: vector.step([0, 1, 0, 1])
"""
SUITE = """[[run]]
study = ["check", "startup"]
target = "CartPole-v1"
only = "seeding"
timeout = 1
"""
DOUBLES = HERE.parent / "tests/envs/training.py"
TIMED = [
    "throughput CartPole-v1 --backend async,processes --envs 2 --rounds 2 --duration 0.1",
    "throughput CartPole-v1 --backend shared --envs 4 --rounds 3 --duration 0.2",
    "compare CartPole-v1 CartPole-v1 --rounds 4 --duration 0.05",
    "diff CartPole-v1 --new-arg sutton_barto_reward=true",
    "bisect heater.py:Heater --good HEAD~2 --by behaviour",
    "startup CartPole-v1 --rounds 2",
    "profile CartPole-v1 --rounds 1 --duration 0.1",
    "check CartPole-v1 --only determinism,fork,vectors",
    "sensitivity actions CartPole-v1 --trials 600",
    "load envmeter.demos.quiz:Quiz --policy envmeter.demos.quiz:solve --sessions 2,8 --duration 1",
    "grader envmeter.demos.quiz:Quiz --policy envmeter.demos.quiz:solve --tasks 0,1,2,3",
    "audit CartPole-v1 --budget 6",
    f"boost {DOUBLES}:PaysItsAction --trainer {DOUBLES}:Arithmetic --at 1 --repeats 40",
]
COMMANDS = [
    *(f"{each} --timeout 1" for each in TIMED),
    "run suite.toml",
    f"watch --seconds 4 -- {sys.executable} -c {shlex.quote(TRAINING)}",
]
COUNTS = ("Runs", "Faults injected", "Stuck runs", "Tracebacks", "Survivors", "Unreadable records")


def faults():
    """1,000 kills and hangs at random moments, of envmeter or of any process below it. Target: no
    stuck run, survivor, leftover shared memory or unreadable record."""
    totals, shared = Counter(), set(Path("/dev/shm").iterdir())
    histories.make(2)
    Path("suite.toml").write_text(SUITE)

    def keep_running(seed):
        rng = random.Random(seed)
        for command in cycle(rng.sample(COMMANDS, len(COMMANDS))):
            if totals["Faults injected"] >= FAULTS:
                return
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run(["cp", "-r", ".", folder], check=True)
                totals.update(counts := _one_run(rng, command, Path(folder)))
            if any(counts[name] for name in COUNTS[2:]):
                print(command, dict(counts), file=sys.stderr)

    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(keep_running, range(AT_ONCE)))
    heading(*COUNTS, "Files left in /dev/shm")
    row(*(totals[name] for name in COUNTS), len(set(Path("/dev/shm").iterdir()) - shared))


def _one_run(rng, command, folder):
    (temporary := folder / "tmp").mkdir()
    counts, is_watch = Counter(Runs=1), command.startswith("watch")
    process = psutil.Popen(
        [*ENVMETER, *shlex.split(command)],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(temporary), "FAULT_RUN": folder.name},
        stdout=subprocess.DEVNULL,
        stderr=(folder / "errors").open("w"),
    )
    time.sleep(rng.uniform(0.8, 3))
    for _ in range(8):
        time.sleep(rng.uniform(0, 0.6))
        if process.poll() is None:
            counts["Faults injected"] += _strike(rng, process, is_watch)
    try:
        process.wait(120)
    except psutil.TimeoutExpired:
        counts["Stuck runs"] += 1
        process.kill()
    deadline = time.monotonic() + 30  # A watched command is the user's, and may run to its end.
    while (left := _remains(folder)) and time.monotonic() < deadline:
        time.sleep(0.1)
    counts["Survivors"] += len(left)
    errors = (folder / "errors").read_text()
    counts["Tracebacks"] += "Traceback" in errors and (not is_watch or "/cli/" in errors)
    for record in folder.glob(".envmeter/*.jsonl"):
        try:
            envmeter.report(record)
        except envmeter.UsageError:
            counts["Unreadable records"] += 1
    if any(counts[name] for name in COUNTS[2:]):
        print(errors[-2000:], left, file=sys.stderr)
    return counts


def _strike(rng, process, is_watch):
    """At envmeter itself, or at one of its workers or their children. Stopping one is a hang."""
    with suppress(psutil.Error):
        marks = (reaper.MARK, "ENVMETER_WATCH_TARGET")
        below = [p for p in process.children(recursive=True) if p.environ().keys() & marks]
        if below and rng.random() < 0.85:
            hangs = [] if is_watch else [signal.SIGSTOP]
            rng.choice(below).send_signal(rng.choice([signal.SIGKILL, signal.SIGSEGV, *hangs]))
            return 1
        if below:
            process.send_signal(rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
            with suppress(psutil.TimeoutExpired):
                process.wait(10)
            return 1
    return 0


def _remains(folder):
    marked = (p for p in psutil.process_iter(["environ"]) if p.info["environ"])
    processes = [p for p in marked if p.info["environ"].get("FAULT_RUN") == folder.name]
    return [*processes, *(folder / "tmp").iterdir()]


if __name__ == "__main__":
    common.main(faults)
