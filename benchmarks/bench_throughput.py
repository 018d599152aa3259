"""Does `throughput` report the true rate, and what does it cost to run?"""

import random
import subprocess
import time
from statistics import median

import common
import psutil
from common import ENVMETER, SUBJECTS, beside, heading, interval, ratio, repeats, row, value

import envmeter
from envmeter import stats
from envmeter.engine.timing import interleaving

EXACT = f"{SUBJECTS}:Exact"


def loop():
    """The `loop` rate over that of a hand-written loop, interleaved. Target: 0.97 or more."""
    heading("Environment", "Hand-written, steps/s", "envmeter", "Gymnasium's `benchmark_step`")
    for target in ("CartPole-v1", "Pendulum-v1", "Ant-v5"):
        rivals = [["single", target], ["benchmark_step", target]]
        ours, theirs, helper = beside({"address": target}, rivals, rounds=12)
        row(target, f"{median(theirs):,.0f}", ratio(theirs, ours), ratio(theirs, helper, 2))


def harness():
    """The time of a step that does nothing. Target: under 150 ns."""
    ours, theirs = beside({"address": f"{SUBJECTS}:Free"}, [["single", "subjects:Free"]], rounds=5)
    heading("Loop", "ns a step")
    for name, rates in (("envmeter", ours), ("hand-written", theirs)):
        row(name, interval(stats.geometric_mean([1e9 / rate for rate in rates]), 0))


def known_cost():
    """A step of exactly 1 ms (target: within 3%), and two busy processes (target: 1.8x)."""
    heading("Figure", "Measured")
    for _ in repeats(1):
        exact = envmeter.throughput(EXACT, backend="loop")
        busy = envmeter.throughput(f"{SUBJECTS}:Busy", backend="processes", workers=2, rounds=10)
    for name, metric, digits in (
        ("1 ms step: steps/s", value(exact, "rates", "steps_per_s"), 1),
        ("1 ms step: `step_p50_ms`", value(exact, "rates", "step_p50_ms"), 4),
        ("Speedup of 2 processes", value(busy, "rates", "speedup", backend="processes"), 2),
    ):
        row(name, interval((metric.value, metric.low, metric.high), digits))


def slices():
    """An interleaved rate over that of an uninterrupted second. Target: within 5%."""
    heading("Environment", "Backend", "Interleaved / uninterrupted")
    for name, address, backend, workers, envs, rounds in (
        ("1 ms step", EXACT, "loop", 1, 1, 3),
        ("1 ms step", EXACT, "sync", 1, 4, 3),
        ("1 ms step", EXACT, "async", 1, 2, 16),
        ("1 ms step", EXACT, "threads", 2, 1, 10),
        ("1 ms step", EXACT, "processes", 2, 1, 10),
        ("CartPole-v1", "CartPole-v1", "loop", 1, 1, 32),
        ("CartPole-v1", "CartPole-v1", "native", 1, 64, 32),
        ("Ant-v5", "Ant-v5", "envpool", 1, 8, 10),
        ("Ant-v5", "Ant-v5", "envpool-async", 1, 12, 10),
    ):
        rates = []
        with common.groups_of(address, backend, workers, envs) as start:
            for seed in repeats(rounds):
                # Two sliced groups, so that each slice follows one of another process.
                groups = [start(seed, 1.0, alone="asked for"), start(seed, 0.5), start(seed, 0.5)]
                interleaving.interleave(groups, random.Random(seed))
                whole, *halves = map(common.rate_of, groups)
                rates.append((whole, sum(halves) / 2))
        row(name, backend, ratio(*zip(*rates, strict=True)))


def waiting():
    """Whole commands, as the median and the worst of several. Targets: 30 s, and 0.3 s for help."""
    heading("Command", "Median, s", "Worst, s")
    for words, count in (("--help", 10), ("throughput CartPole-v1", 2), ("throughput Ant-v5", 1)):
        times = [common.seconds_of([*ENVMETER, *words.split()]) for _ in repeats(count)]
        row(f"`envmeter {words}`", f"{median(times):.2f}", f"{max(times):.2f}")


def memory():
    """Peak resident memory on CartPole. Targets: parent under 200 MB, worker under 15 MB more."""
    bare = common.Rival(["single", "CartPole-v1"], 1, 0.02)
    bare.run_slice()
    bare_mb = psutil.Process(bare.pid).memory_info().rss / 2**20
    bare.close()
    heading("Measured seconds", "Parent, MB", "Worker over the bare environment, MB")
    for seconds in (2, 20):
        for _ in repeats(1):
            options = ["--backend", "loop", "--rounds", "2", "--duration", str(seconds / 2)]
            command = [*ENVMETER, "throughput", "CartPole-v1", *options, "-o", "run.jsonl"]
            process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            peak = 0
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
        worker = value(envmeter.report("run.jsonl"), "rates", "memory_mb").value
        row(seconds, f"{peak / 2**20:.1f}", f"{worker - bare_mb:.1f}")


if __name__ == "__main__":
    common.main(loop, harness, known_cost, slices, waiting, memory)
