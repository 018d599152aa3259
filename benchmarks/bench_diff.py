"""Does `diff` find what changed and spare what did not, and does `bisect` find the commit?"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median

import carts
import common
import histories
from common import ENVMETER, HERE, VENVS, heading, row

import envmeter

CART = f"{HERE}/carts.py:Cart"
VERDICTS = ("different", "identical", "close", "equivalent", "inconclusive")


def verdict(wind, **new):
    report = envmeter.diff(CART, CART, env_arg={"wind": wind}, new_arg=new)
    assert report.findings[0].code in VERDICTS, report
    return report.findings[0].code


def planted():
    """Forty changes to a cart and pole. In every other one, each step draws a gust of wind.
    Targets: 38 found with the same generator, and 30 with another."""
    heading("Generator", "Found", "Missed")
    changes = [(f"{k}: {n}", x) for k, group in carts.CHANGES.items() for n, x in group.items()]
    for name, source in (("the same", "usual"), ("another", "python")):
        found = {
            label: verdict(wind, source=source, **change)
            for (label, change), wind in zip(changes, cycle((0, 3)), strict=False)
        }
        missed = [f"{label} (`{each}`)" for label, each in found.items() if each != "different"]
        row(name, f"{len(found) - len(missed)} of {len(found)}", "; ".join(missed))


def faithful():
    """Twenty rewrites with other generators, precisions and types. Target: none different."""
    heading(*(f"`{each}`" for each in VERDICTS))
    same = [(wind, "usual", style) for wind, style in product((0, 3), carts.STYLES[1:])]
    other = islice(zip(cycle((0, 3)), cycle(carts.SOURCES[1:]), cycle(carts.STYLES)), 12)
    found = Counter(verdict(w, source=source, style=style) for w, source, style in (*same, *other))
    row(*(found[each] for each in VERDICTS))


def ports():
    """Real ports and versions against their originals."""
    heading("Base", "New", "Verdict", "Evidence", "Seconds")
    jax = {"new_python": VENVS / "jax/bin/python"}
    tasks = ("CartPole-v1", "Pendulum-v1", "MountainCar-v0", "Acrobot-v1")
    pairs = [
        ("HalfCheetah-v4", "HalfCheetah-v5", {}),
        ("InvertedPendulum-v4", "InvertedPendulum-v5", {}),
        ("CartPole-v1", "CartPole-v1", {"new_backend": "native", "envs": 4}),
        *((each, f"envpool:{each}", {}) for each in (*tasks, "FrozenLake-v1", "Blackjack-v1")),
        *((each, f"envpool:{each}", {}) for each in ("LunarLander-v3", "InvertedPendulum-v5")),
        *((each, f"gymnax:{each}", jax) for each in tasks),
    ]
    for base, new, options in pairs:
        start = time.perf_counter()
        first = envmeter.diff(base, new, **options).findings[0]
        evidence = "; ".join(first.message.split("\n")[1:3])
        name = f"{new}, native" if "envs" in options else new
        row(base, name, f"`{first.code}`", evidence, f"{time.perf_counter() - start:.0f}")


def confirmed():
    """What a plain script sees where `ports` found a difference."""
    subprocess.run([sys.executable, HERE / "plain_ports.py"], check=True)


def waiting():
    """The whole command, on a classic-control pair with the same generator. Target: under 3 s."""
    heading("Sides", "Median, s")
    for new in ("sutton_barto_reward=false", "sutton_barto_reward=true"):
        command = [*ENVMETER, "diff", "CartPole-v1", "--new-arg", new]
        times = [common.seconds_of(command, check=False) for _ in range(7)]
        row("different" if new.endswith("true") else "identical", f"{median(times):.1f}")


def bisect():
    """64 commits, of which one or none slows a step by 5%. Targets: 9 of 10 found within 60 s, with
    the guilty function first; no culprit in 9 of the 10 that have none."""
    heading("History", "Right", "With the function", "Mean ratio", "Median, s", "Longest, s")
    extra, home = histories.extra_for(0.05), Path.cwd()
    for name, slowed in (("one slowdown", True), ("none", False)):
        right, named, ratios, times = 0, 0, [], []
        for seed in range(10):
            guilty = random.Random(seed).randint(1, 64) if slowed else None
            os.chdir(tempfile.mkdtemp(dir=home))
            ids, start = histories.make(64, guilty, extra), time.perf_counter()
            report = envmeter.bisect("heater.py:Heater", good=ids[0], seed=seed)
            times.append(time.perf_counter() - start)
            culprits = [each.case["commit"] for each in report.findings if each.code == "culprit"]
            right += culprits == ([ids[guilty]] if slowed else [])
            causes = (each.case or {} for each in report.findings if each.code == "cause")
            named += any(each.get("function", "").endswith("comfort") for each in causes)
            ratios.append(report.tables["commits"][0].metrics["ratio"].value)
        figures = f"{sum(ratios) / 10:.3f}", f"{median(times):.0f}", f"{max(times):.0f}"
        row(name, f"{right} of 10", f"{named} of 10" if slowed else "", *figures)


if __name__ == "__main__":
    common.main(planted, faithful, ports, confirmed, waiting, bisect)
