"""Does `throughput` report the true rate, and what does it cost to run?"""

import random
import subprocess
import time
from functools import partial
from statistics import geometric_mean, median

import common
import psutil
import subjects
from common import ENVMETER, SUBJECTS, beside, heading, interval, ratio, row, value

import envmeter
from envmeter import stats
from envmeter.engine.timing import interleaving
from envmeter.engine.timing.probe import SlicePlan
from envmeter.engine.timing.windows import TimedWindow
from envmeter.model.case import label

EXACT = f"{SUBJECTS}:Exact"
WINDOW_S, PASSES = 0.1, 25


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
    exact = envmeter.throughput(EXACT, backend="loop")
    busy = envmeter.throughput(f"{SUBJECTS}:Busy", backend="processes", workers=2, rounds=10)
    for name, metric, digits in (
        ("1 ms step: steps/s", value(exact, "rates", "steps_per_s"), 1),
        ("1 ms step: `step_p50_ms`", value(exact, "rates", "step_p50_ms"), 4),
        ("Speedup of 2 processes", value(busy, "rates", "speedup", backend="processes"), 2),
    ):
        row(name, interval((metric.value, metric.low, metric.high), digits))


REAL = (("CartPole-v1", "loop", 1, 1), ("Ant-v5", "loop", 1, 1), ("Ant-v5", "envpool", 1, 8))


def slices():
    """An interleaved rate over that of windows without a pause. Target: within 3%.

    The same two processes play both ways in turns, so that their own luck cancels out.
    """
    heading("Environment", "Backend", "Interleaved / uninterrupted")
    for case in (*REAL, ("Ant-v5", "shared", 2, 8)):
        rates = []
        with common.windows_of(*case) as start:
            for seed in range(4):
                windows = [start(seed, WINDOW_S, fork=True, renew=first) for first in (True, False)]
                groups, rng = [each.groups[0] for each in windows], random.Random(seed)
                for _ in range(PASSES):
                    ways = rng.sample([_unbroken, _interleaved], 2)
                    found = {way: _rate_during(way, groups, rng) for way in ways}
                    rates.append((found[_unbroken], found[_interleaved]))
                for group in groups:
                    group.close()
        row(*case[:2], ratio(*zip(*rates, strict=True)))


def _unbroken(groups, rng):
    for group in groups:
        group.run_slice(SlicePlan(lead_in=WINDOW_S / 2, length=WINDOW_S))


def _interleaved(groups, rng):
    cpu = common.cpu_for(rng.randrange(2))
    interleaving.interleave([TimedWindow(g, g.seconds + WINDOW_S, 0, cpu) for g in groups], rng)


def _rate_during(play, groups, rng):
    counts = [len(group.slices) for group in groups]
    play(groups, rng)
    new = [s.window for group, n in zip(groups, counts, strict=True) for s in group.slices[n:]]
    return sum(each.steps for each in new) / sum(each.seconds for each in new)


def forks():
    """A forked worker's rate over a spawned one's, interleaved. Target: within 2%."""
    heading("Environment", "Backend", "Forked / spawned")
    for case in REAL:
        rates = []
        with common.windows_of(*case) as start:
            for seed in range(16):
                windows = [start(seed, 0.4), start(seed, 0.4, fork=True)]
                interleaving.interleave(windows, random.Random(seed))
                rates.append(list(map(common.rate_of, windows)))
        row(*case[:2], ratio(*zip(*rates, strict=True)))


def paced():
    """A real-time loop of 200 Hz that catches up after a delay. Target: within 5%."""
    report = envmeter.throughput(f"{SUBJECTS}:Paced", backend="sync", envs=2)
    heading("Backend", "True steps/s", "Reported")
    for backend, true in (("loop", 200), ("sync", 400)):
        row(backend, true, f"{value(report, 'rates', 'steps_per_s', backend=backend).value:.1f}")


def training():
    """PPO on the recommended setup, over PPO on the fastest one tried. Target: 0.85 or more."""
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

    subproc = partial(SubprocVecEnv, start_method="fork")
    kinds = {"loop": DummyVecEnv, "sync": DummyVecEnv, "async": subproc}
    heading("Step", "Recommended", "Fastest in PPO", "Recommended / fastest", "`loop` / fastest")
    for us in (20, 200, 2000):
        report = envmeter.throughput(f"{SUBJECTS}:PurePython", env_arg={"us": us})
        tried = [each.case for each in report.tables["rates"] if "ceiling" not in each.labels]
        env_fn = partial(subjects.PurePython, us)
        vectors = [
            kinds.get(c["backend"], envmeter.SharedVecEnv)([env_fn] * c["envs"]) for c in tried
        ]
        rates = list(map(geometric_mean, common.ppo_rates(vectors, turns=2 if us > 200 else 3)))
        chosen, best = tried.index(report.findings[0].case), rates.index(max(rates))
        shares = (f"{rates[each] / rates[best]:.2f}" for each in (chosen, 0))
        row(f"{us} µs", label(**tried[chosen]), label(**tried[best]), *shares)


def memory():
    """Peak resident memory on CartPole. Targets: parent under 200 MB, worker under 15 MB more."""
    bare = common.Rival(["single", "CartPole-v1"], 1, 0.02)
    bare.run_slice()
    bare_mb = psutil.Process(bare.pid).memory_info().rss / 2**20
    bare.close()
    heading("Measured seconds", "Parent, MB", "Worker over the bare environment, MB")
    for seconds in (2, 20):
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
    common.main(loop, harness, known_cost, slices, forks, paced, training, memory)
