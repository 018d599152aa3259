"""What does `check` find in real environments, and does a run survive being shot at?"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import common
import psutil
from common import ENVMETER, HERE, SUBJECTS, VENVS, heading, repeats, row

import envmeter
from envmeter.runner import reaper

REAL = [
    *("CartPole-v1", "Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "FrozenLake-v1", "Taxi-v4"),
    *("Blackjack-v1", "LunarLander-v3", "BipedalWalker-v3", "Ant-v5", "Hopper-v5", "Reacher-v5"),
    "ale_py:ALE/Pong-v5",
    "minigrid:MiniGrid-DoorKey-8x8-v0",
    "dm_control:cheetah/run",
    "pettingzoo.classic.tictactoe_v3:env",
    "pettingzoo.classic.rps_v2:parallel_env",
    "envpool:CartPole-v1",
    "envpool:LunarLander-v3",
    "envmeter.demos.compiler:Compiler",
    "jax gymnax:CartPole-v1",
    "gym CartPole-v1",
    "gym Acrobot-v1",
    *("third highway_env:highway-fast-v0", "third highway_env:parking-v0", "third crafter:Env"),
    *("third mo_gymnasium:deep-sea-treasure-v0", "third mo_gymnasium:minecart-v0"),
    *("third mo_gymnasium:mo-mountaincar-v0", f"third {SUBJECTS}:metaworld_reach"),
]
STUDIES = [
    "throughput CartPole-v1 --backend async,processes --envs 2 --rounds 1 --duration 0.15",
    "compare CartPole-v1 CartPole-v1 --rounds 2 --duration 0.05",
    "startup CartPole-v1 --rounds 2",
    "profile CartPole-v1 --rounds 1 --duration 0.1",
    "check CartPole-v1 --only determinism,fork",
    "sensitivity actions CartPole-v1 --trials 600",
]


def real():
    """A default `check`. Targets: under 8 s on CartPole, and under 40 s on Pong."""
    heading("Environment", "Seconds", "Steps", "Episodes", "Errors", "Warnings")
    for entry in REAL:
        venv, _, target = entry.rpartition(" ")
        for _ in repeats(1):
            start = time.perf_counter()
            report = envmeter.check(target, python=VENVS / venv if venv else None)
            seconds = time.perf_counter() - start
        found = [[f.code for f in report.findings if f.severity == s] for s in ("error", "warning")]
        seen = [
            f"{m.value:,}" for r in report.tables.get("coverage", []) for m in r.metrics.values()
        ]
        name = f"`{target.removeprefix(f'{HERE}/')}`" + " (Gym 0.23)" * (venv == "gym")
        row(name, f"{seconds:.0f}", *(seen[:2] or "--"), *(", ".join(each) for each in found))


def planted():
    """Each fault at the start, middle and end of episodes of each length, and its sound twin.
    Target: every fault gets its own code, and no twin gets any."""
    sys.path.append(str(HERE.parent / "tests"))
    from envs.planted import FAULTS

    def findings(fault, length, at, sound):
        settings = {"fault": fault, "length": length, "at": at, "sound": sound}
        report = envmeter.check("envs.planted:Planted", only=FAULTS[fault][1], env_arg=settings)
        return [each.code for each in report.findings if each.severity != "info"]

    heading("Fault", "Planted", "Found, and nothing else", "Twins with a finding")
    places = [(length, at) for length in (20, 1000, 5000) for at in (1, length // 2, length)]
    with ThreadPoolExecutor(2) as threads:  # Nothing is timed here.
        for fault, (code, _) in FAULTS.items():
            jobs = [(fault, *place, sound) for sound in (False, True) for place in places]
            found = list(threads.map(findings, *zip(*jobs, strict=True)))
            faulty, twins = found[: len(places)], found[len(places) :]
            row(f"`{code}`", len(places), faulty.count([code]), sum(map(bool, twins)))


def camera():
    """Episodes of 1,000 observations of 3 MB. Target: under 1 GB."""
    process = psutil.Popen([*ENVMETER, "check", f"{SUBJECTS}:Camera"], stdout=subprocess.DEVNULL)
    peak, start = 0, time.perf_counter()
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    heading("Seconds", "All processes, MB")
    row(f"{time.perf_counter() - start:.0f}", f"{peak / 2**20:.0f}")


def faults():
    """200 kills and hangs at random moments. Target: no stuck run, survivor or bad record."""
    rng, totals = random.Random(0), Counter()
    while totals["Faults injected"] < 200:
        for _ in repeats(1):
            with tempfile.TemporaryDirectory() as folder:
                totals += _one_run(rng, Path(folder))
    names = (
        "Runs",
        "Faults injected",
        "Stuck runs",
        "Tracebacks",
        "Survivors",
        "Unreadable records",
    )
    heading(*names)
    row(*(totals[name] for name in names))


def _one_run(rng, folder):
    (temporary := folder / "tmp").mkdir()
    shared, counts = set(Path("/dev/shm").iterdir()), Counter(Runs=1)
    process = psutil.Popen(
        [*ENVMETER, *rng.choice(STUDIES).split(), "--timeout", "1"],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(temporary), "FAULT_RUN": folder.name},
        stdout=subprocess.DEVNULL,
        stderr=(folder / "errors").open("w"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    time.sleep(0.2)
    for _ in range(3):
        time.sleep(rng.uniform(0, 0.7))
        if process.poll() is None:
            counts["Faults injected"] += _strike(rng, process)
    try:
        process.wait(90)
    except psutil.TimeoutExpired:
        counts["Stuck runs"] += 1
        process.kill()
    deadline = time.monotonic() + 5
    while (left := _remains(folder, shared)) and time.monotonic() < deadline:
        time.sleep(0.05)
    counts["Survivors"] += len(left)
    counts["Tracebacks"] += "Traceback" in (folder / "errors").read_text()
    for record in folder.glob(".envmeter/*.jsonl"):
        try:
            envmeter.report(record)
        except envmeter.UsageError:
            counts["Unreadable records"] += 1
    return counts


def _strike(rng, process):
    """At envmeter itself, or at one of its workers or their children. Stopping one is a hang."""
    with suppress(psutil.Error):
        workers = [p for p in process.children(recursive=True) if reaper.MARK in p.environ()]
        if workers and rng.random() < 0.7:
            rng.choice(workers).send_signal(
                rng.choice([signal.SIGKILL, signal.SIGSEGV, signal.SIGSTOP])
            )
        else:
            process.send_signal(rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
            with suppress(psutil.TimeoutExpired):
                process.wait(10)
        return 1
    return 0


def _remains(folder, shared):
    marked = (p for p in psutil.process_iter(["environ"]) if p.info["environ"])
    processes = [p for p in marked if p.info["environ"].get("FAULT_RUN") == folder.name]
    return [*processes, *(folder / "tmp").iterdir(), *set(Path("/dev/shm").iterdir()) - shared]


if __name__ == "__main__":
    common.main(real, planted, camera, faults)
