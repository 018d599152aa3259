"""How often does `compare` catch a real slowdown, and how often does it cry wolf?"""

import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import common
import pyperf
import subjects
from common import HERE, SUBJECTS, heading, repeats, row, value

import envmeter
from envmeter import stats

SLOWED = f"{SUBJECTS}:Slowed"
BURSTS = """
import random, time
while True:
    time.sleep(random.uniform(0.05, 0.6))
    end = time.time() + random.uniform(0.05, 0.6)
    while time.time() < end: pass
"""
COLUMNS = ("Method", "True change", "Runs", "`slower`", "`faster`", "Interval holds 1")


@cache
def share_for(percent):
    """The share of spare steps that takes `percent` off the rate, timed within one process."""
    if not percent:
        return 0.0
    env, trial = subjects.Slowed(), percent / 100
    env.reset(seed=0)
    actions = cycle([env.action_space.sample() for _ in range(1009)])
    seconds = {0.0: 0.0, trial: 0.0}
    for env.share in islice(cycle(seconds), 8000):
        start = time.perf_counter()
        for action in islice(actions, 200):
            if env.step(action)[2]:
                env.reset()
        seconds[env.share] += time.perf_counter() - start
    return trial * (percent / (100 - percent)) / (seconds[trial] / seconds[0.0] - 1)


def paired(share, seed, **options):
    report = envmeter.compare(SLOWED, new_arg={"share": share}, seed=seed, **options)
    found = value(report, "comparison", "ratio")
    return report.findings[0].code, stats.Estimate(found.value, found.low, found.high)


def in_sequence(share, seed):
    """The usual script: all of the base's processes, and then all of the new side's."""
    for name, own in (("base", 0.0), ("new", share)):
        options = {"backend": "loop", "rounds": 8, "duration": 0.35, "seed": seed}
        envmeter.throughput(SLOWED, env_arg={"share": own}, output=f"{name}.jsonl", **options)
    report = envmeter.compare("base.jsonl", "new.jsonl")
    found = value(report, "comparison", "ratio")
    return report.findings[0].code, stats.Estimate(found.value, found.low, found.high)


def with_pyperf(share, seed):
    """pyperf's own significance test, with the same 3% threshold."""
    setup = (
        f"import sys; sys.path.insert(0, {str(HERE)!r}); import subjects, itertools\n"
        "env = subjects.Slowed({}); env.reset(seed=0)\n"
        "actions = itertools.cycle([env.action_space.sample() for _ in range(1009)])"
    )
    for name, own in (("base", 0.0), ("new", share)):
        Path(f"{name}.json").unlink(missing_ok=True)
        command = ["timeit", "-p9", "-n3", "-l12000", "-s", setup.format(own), "-o", f"{name}.json"]
        _pyperf(*command, "if env.step(next(actions))[2]: env.reset()")
    speed = pyperf.Benchmark.load("base.json").mean() / pyperf.Benchmark.load("new.json").mean()
    significant = "not significant" not in _pyperf("compare_to", "base.json", "new.json").lower()
    verdict = "slower" if speed < 0.97 else "faster" if speed > 1.03 else "same"
    return verdict if significant else "same", stats.Estimate(speed)


def _pyperf(*words):
    return subprocess.check_output([sys.executable, "-m", "pyperf", *words], text=True)


@contextmanager
def bursts():
    process = subprocess.Popen([sys.executable, "-c", BURSTS])
    try:
        yield
    finally:
        process.kill()
        process.wait()


def tally(name, method, percent, runs, load=nullcontext, **options):
    results, times = [], []
    for seed in repeats(runs):
        share = share_for(percent)
        with load():
            start = time.perf_counter()
            results.append(method(share, seed, **options))
            times.append(time.perf_counter() - start)
    verdicts, speeds = zip(*results, strict=True)
    holding = "-" if speeds[0].low is None else sum(not each.excludes(1) for each in speeds)
    mean = f"{fmean(each.value for each in speeds) - 1:+.1%}"
    counts = (verdicts.count("slower"), verdicts.count("faster"), holding)
    row(name, f"-{percent}%" if percent else "none", runs, *counts, mean, f"{max(times):.0f}")


def detection():
    """Default settings on CartPole with added CPU work. Target: at most 20 s a comparison."""
    heading(*COLUMNS, "Mean estimate", "Longest, s")
    tally("envmeter", paired, 5, 20)
    tally("envmeter", paired, 0, 40)
    for percent in (5, 0):
        tally("envmeter, one core loaded in bursts", paired, percent, 10, bursts)


def alternatives():
    """The same question, asked of other methods for about as long."""
    heading(*COLUMNS, "Mean estimate", "Longest, s")
    for name, method in (("one after the other", in_sequence), ("pyperf", with_pyperf)):
        for percent in (5, 0):
            tally(name, method, percent, 6)


def smallest():
    """`--rounds 64 --threshold 0.5`. Target: 9 of 10 caught within 60 s, as near 1% as can be."""
    heading(*COLUMNS, "Mean estimate", "Longest, s")
    tally("envmeter", paired, 1, 10, rounds=64, threshold=0.5)


def presets():
    """`envmeter compare --preset NAME`: steps a second, and frames a second where they differ."""
    backends = ("sync", "async", "envpool", "envpool-async")
    heading("Preset", "For-loop (`sync`)", "Subprocess (`async`)", "EnvPool", "EnvPool async")
    for name in ("atari", "mujoco", "box2d", "procgen"):
        for _ in repeats(1):
            report = envmeter.compare(preset=name)
        assert all(finding.code != "unfair" for finding in report.findings), report
        cells = {each.case["backend"]: _rates(each.metrics) for each in report.tables["rates"]}
        row(name, *(cells.get(backend, "-") for backend in backends))


def _rates(metrics):
    from envmeter.model.figures import rounded, with_margin

    steps, frames = metrics["steps_per_s"], metrics["frames_per_s"]
    return with_margin(steps) + ("" if frames.value == steps.value else f" ({rounded(frames)})")


if __name__ == "__main__":
    common.main(detection, alternatives, smallest, presets)
