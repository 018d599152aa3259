"""How fast is `sensitivity`, and what does trying all actions from the same states save?"""

import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import harmonic_mean, median

import common
import gymnasium
import psutil
from common import ENVMETER, heading, ratio, row

import envmeter

DEMO = "envmeter.demos.compiler:Compiler"


def naive_rate(target, trials):
    """A new environment for each trial, in a pool of two threads."""

    def trial(number):
        env = gymnasium.make(target)
        env.reset()
        for _ in range(random.randint(0, 25) + 1):
            if any(env.step(env.action_space.sample())[2:4]):
                break
        env.close()

    trial(0)
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(trial, range(trials)))
    return trials / (time.perf_counter() - start)


def speed():
    """Trials a second, with all of envmeter's start-up inside. Targets: 2.5x and 5x."""
    heading(
        "Environment", "Trials an action", "New environment each, a second", "envmeter over that"
    )
    for target, trials, naive_trials in (
        ("LunarLander-v3", 3000, 2000),
        ("ale_py:ALE/Pong-v5", 100, 15),
    ):
        theirs, ours = [], []
        for seed in range(6):
            before = naive_rate(target, naive_trials)
            start = time.perf_counter()
            report = envmeter.sensitivity("actions", target, trials=trials, workers=2, seed=seed)
            done = sum(each.metrics["trials"].value for each in report.tables["actions"])
            ours.append(done / (time.perf_counter() - start))
            theirs.append(harmonic_mean([before, naive_rate(target, naive_trials)]))
        row(target, trials, f"{median(theirs):,.0f}", ratio(theirs, ours, 1))


def pairing():
    """How many times the trials an unpaired design needs for the same intervals."""
    heading("Environment", "For the median action", "For all actions together")
    for target in ("LunarLander-v3", "HalfCheetah-v5", DEMO):
        rows = [r.metrics for r in envmeter.sensitivity("actions", target).tables["actions"]]
        count, spreads = len(rows), [(m["reward"].high - m["reward"].low) ** 2 for m in rows]
        unpaired = [own * (1 - 2 / count) + sum(spreads) / count**2 for own in spreads]
        paired = [(m["effect"].high - m["effect"].low) ** 2 for m in rows]
        middle = median(u / p for u, p in zip(unpaired, paired, strict=True))
        row(target, f"{middle:.1f}", f"{sum(unpaired) / sum(paired):.1f}")


def growth():
    """The compiler demo. Targets: 2 minutes by default; at most 11x for 10x; under 300 MB."""
    heading("Trials", "Seconds", "Largest process, MB", "Ranked first")
    for trials in (100, 1000):
        command = [*ENVMETER, "sensitivity", "actions", DEMO, f"--trials={trials}", "-o", "a.jsonl"]
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, common.largest_process(process))
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        first = envmeter.report("a.jsonl").tables["actions"][0].case["action"]
        row(trials, f"{seconds:.1f}", f"{peak / 2**20:.0f}", f"`{first}`")


if __name__ == "__main__":
    common.main(speed, pairing, growth)
