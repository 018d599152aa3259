"""How often does `compare` catch a real slowdown, and how often does it cry wolf?"""

import inspect
import math
import random
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, median, stdev

import common
import histories
import pyperf
import subjects
from common import HERE, SUBJECTS, heading, row, value

import envmeter
from envmeter import stats
from envmeter.engine import reports
from envmeter.engine.timing import stopping
from envmeter.model import store

SLOWED = f"{SUBJECTS}:Slowed"
BURSTS = """
import random, time
while True:
    time.sleep(random.uniform(0.05, 0.6))
    end = time.time() + random.uniform(0.05, 0.6)
    while time.time() < end: pass
"""
COLUMNS = ("Method", "True change", "Runs", "`slower`", "`faster`", "Interval holds 1")
COLUMNS += ("Mean estimate", "Median, s", "Longest, s")
IDENTICAL_ROUNDS = 120
# `PurePython` sizes its loop by timing it, and each checkout would get a size of its own.
TIGHT = """
class Tight(PurePython):
    def __init__(self):
        self.terms = 300
"""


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
    for seed in range(runs):
        share = share_for(percent)
        with load():
            start = time.perf_counter()
            results.append(method(share, seed, **options))
            times.append(time.perf_counter() - start)
    verdicts, speeds = zip(*results, strict=True)
    holding = "-" if speeds[0].low is None else sum(not each.excludes(1) for each in speeds)
    mean = f"{fmean(each.value for each in speeds) - 1:+.1%}"
    counts = (verdicts.count("slower"), verdicts.count("faster"), holding)
    change = f"-{percent}%" if percent else "none"
    row(name, change, runs, *counts, mean, f"{median(times):.1f}", f"{max(times):.0f}")


def detection():
    """CartPole with added CPU work. Targets: 5% caught 20 times in a median of 4 s; 1% caught 9
    times in 10 s."""
    heading(*COLUMNS)
    tally("envmeter", paired, 5, 20)
    tally("envmeter, `--threshold 0.5`", paired, 1, 10, threshold=0.5)
    tally("envmeter, one core loaded in bursts", paired, 5, 5, bursts)


def alternatives():
    """The same question, asked of other methods for about 15 s."""
    heading(*COLUMNS)
    for name, method in (("one after the other", in_sequence), ("pyperf", with_pyperf)):
        for percent in (5, 0):
            tally(name, method, percent, 6)


def identical():
    """Real rounds of identical sides, replayed through the stopping rule. Targets: at most 5 false
    alarms in 100, and at least 90 intervals that hold 1.

    A hundred whole runs of each would take hours. So each subject plays one long run, whose rounds
    are independent. They are drawn at random into 1,000 runs of at most 96 rounds, about a minute.
    That takes the chance error of their mean for a real change. Swapping the sides of each round at
    random removes it, and any true bias too, which the mean ratio has to rule out.
    """
    names = "Threshold", "False alarms", "Intervals hold 1", "The same, with sides swapped"
    heading("Sides", "SD of a round", "Mean ratio", *names)
    Path("tight.py").write_text(inspect.getsource(subjects) + TIGHT)
    for words in (["init", "-q"], ["add", "tight.py"], ["commit", "-m", "One"]):
        histories.git(*words)
    for name, target, sides in (
        ("A tight Python loop, in two checkouts", "tight.py:Tight", {"against": "HEAD"}),
        ("CartPole", SLOWED, {"new_arg": {"share": 0}}),
    ):
        record = store.read(envmeter.compare(target, rounds=IDENTICAL_ROUNDS, **sides).record)
        (samples,) = reports.analyse(record).samples
        ratios = list(samples.values)
        both_ways = [*ratios, *(1 / each for each in ratios)]
        facts = f"{stdev(map(math.log, ratios)):.1%}", common.interval(stats.geometric_mean(ratios))
        for threshold in (0.03, 0.005):
            swapped = ", ".join(_error_rates(both_ways, threshold))
            row(name, *facts, f"{threshold:.1%}", *_error_rates(ratios, threshold), swapped)


def _error_rates(ratios, threshold):
    rng = random.Random(0)
    ends = [_stop(rng.choices(ratios, k=96), threshold) for _ in range(1000)]
    alarms = fmean(stats.verdict(each, threshold) in ("slower", "faster") for each in ends)
    return f"{alarms:.1%}", f"{fmean(not each.excludes(1) for each in ends):.1%}"


def _stop(ratios, threshold):
    for rounds in (each for each in stopping.VERDICT_ROUNDS if each <= len(ratios)):
        speed = stats.geometric_mean(ratios[:rounds], stopping.verdict_alpha(rounds))
        if stopping.is_decided(speed, rounds, threshold):
            break
    return speed


def planted():
    """Steps five times as slow in one tenth of each episode. Target: within 5% of the truth."""
    heading("Tenth", "True ratio", "Reported")
    for name, tenth in (("first", 0), ("middle", 5), ("last", 9)):
        sides = {"env_arg": {"tenth": tenth}, "new_arg": {"times": 5}}
        found = value(envmeter.compare(f"{SUBJECTS}:Planted", **sides), "comparison", "ratio")
        row(name, f"{1 / 1.4:.3f}", common.interval((found.value, found.low, found.high)))


def presets():
    """`envmeter compare --preset NAME`: steps a second, and frames a second where they differ."""
    backends = ("sync", "async", "envpool", "envpool-async")
    heading("Preset", "For-loop (`sync`)", "Subprocess (`async`)", "EnvPool", "EnvPool async")
    for name in ("atari", "mujoco", "box2d", "procgen"):
        report = envmeter.compare(preset=name)
        assert all(finding.code != "unfair" for finding in report.findings), report
        cells = {each.case["backend"]: _rates(each.metrics) for each in report.tables["rates"]}
        row(name, *(cells.get(backend, "-") for backend in backends))


def _rates(metrics):
    from envmeter.model.figures import rounded, with_margin

    steps, frames = metrics["steps_per_s"], metrics["frames_per_s"]
    return with_margin(steps) + ("" if frames.value == steps.value else f" ({rounded(frames)})")


if __name__ == "__main__":
    common.main(detection, identical, planted, alternatives, presets)
