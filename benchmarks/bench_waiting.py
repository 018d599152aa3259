"""How long does one wait for an answer, beside the release of commit 35e7631? They take turns."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import median

import common
from bench_compare import SLOWED, share_for
from common import ENVMETER, HERE, heading, row

RELEASE = "35e7631"
SIDES = (RELEASE, "now")


@cache
def _source(side):
    if side != RELEASE:
        return HERE.parent / "src"
    archive = subprocess.check_output(["git", "-C", HERE.parent, "archive", RELEASE, "src"])
    folder = Path(RELEASE).absolute()
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder / "src"


def _run(side, *words):
    """Return the seconds of a whole command, and what it printed. No run profits from another."""
    variables = os.environ | {"PYTHONPATH": str(_source(side))}
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        done = subprocess.run([*ENVMETER, *words], env=variables, cwd=folder, capture_output=True)
        assert done.returncode == 0, done
        return time.perf_counter() - start, done.stdout


def _in_turns(count, words_of):
    """Return each side's seconds, and each side's output, over so many pairs of runs."""
    runs = {side: [] for side in SIDES}
    for number in range(count):
        for side in SIDES[:: 1 if number % 2 else -1]:
            runs[side].append(_run(side, *words_of(number)))
    seconds = [[took for took, _ in runs[side]] for side in SIDES]
    return seconds, [[printed for _, printed in runs[side]] for side in SIDES]


def _times(seconds, digits=1):
    return *(f"{median(side):.{digits}f}" for side in seconds), common.ratio(*seconds, 2)


def _margins(outputs, metric):
    """Return the margins of a metric in each row that has one, by the row's case."""
    margins = defaultdict(list)
    for report in map(json.loads, outputs):
        for rates in report["tables"]["rates"]:
            figure = rates["metrics"].get(metric)
            if figure and figure["high"] != figure["low"]:
                case = tuple(rates["case"].values())
                margins[case].append((figure["high"] - figure["low"]) / 2 / figure["value"])
    return margins


def _like_margins(outputs, metric):
    """Each side's median margin, over the cases that both sides time and give an interval for."""
    sides = [_margins(side, metric) for side in outputs]
    shared = sides[0].keys() & sides[1].keys()
    return [f"±{median(median(side[case]) for case in shared):.0%}" for side in sides]


def help_text():
    """`envmeter --help`. Target: 0.15 s."""
    heading(f"{RELEASE}, s", "Now, s", "Ratio")
    row(*_times(_in_turns(20, lambda _: ["--help"])[0], 2))


def sweeps():
    """A default `throughput`. Target: half the time, with intervals no wider."""
    margins = (f"{name}, {side}" for name in ("Rates", "Speedups") for side in SIDES)
    heading("Environment", f"{RELEASE}, s", "Now, s", "Ratio", *margins)
    for target, count in (("CartPole-v1", 5), ("Pendulum-v1", 3)):
        seconds, outputs = _in_turns(count, lambda _, name=target: ["throughput", name, "--json"])
        rates, speedups = (_like_margins(outputs, name) for name in ("steps_per_s", "speedup"))
        row(target, *_times(seconds), *rates, *speedups)


def audits():
    """A default `audit`, with no policy from an earlier one. Target: no longer than before."""
    heading("Environment", f"{RELEASE}, s", "Now, s", "Ratio")
    for target in ("LunarLander-v3", "Hopper-v5"):
        row(target, *_times(_in_turns(3, lambda _, name=target: ["audit", name])[0]))


def _comparison(share, seed):
    return ["compare", SLOWED, "--new-arg", f"share={share}", "--seed", str(seed), "--json"]


def slowdown():
    """`compare` of a 5% slowdown. Target: caught 20 times in 20, in 0.6 of the time."""
    heading(f"{RELEASE}, s", "Now, s", "Ratio", f"Caught, {RELEASE}", "Caught, now")
    seconds, outputs = _in_turns(20, lambda seed: _comparison(share_for(5), seed))
    verdicts = ([json.loads(text)["findings"][0]["code"] for text in side] for side in outputs)
    row(*_times(seconds), *(f"{side.count('slower')} of 20" for side in verdicts))


def false_alarms():
    """100 whole runs of `compare` on identical sides. Targets: at most 5, and 90 that hold 1."""
    runs = [_run("now", *_comparison(0, seed)) for seed in range(100)]
    reports = [json.loads(printed) for _, printed in runs]
    verdicts = [report["findings"][0]["code"] for report in reports]
    ratios = [report["tables"]["comparison"][0]["metrics"]["ratio"] for report in reports]
    holding = sum(ratio["low"] <= 1 <= ratio["high"] for ratio in ratios)
    heading("False alarms", "`same`", "Intervals that hold 1", "Median, s")
    alarms = verdicts.count("slower") + verdicts.count("faster")
    row(alarms, verdicts.count("same"), holding, f"{median(took for took, _ in runs):.1f}")


if __name__ == "__main__":
    common.main(help_text, sweeps, audits, slowdown, false_alarms)
