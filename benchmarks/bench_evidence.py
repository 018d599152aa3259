"""Do verdicts hold for a rare change, and on a busy machine?"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import common
from common import ENVMETER, HERE, heading, row
from histories import git
from stormy import STYLES

import envmeter

STORMY = f"{HERE}/stormy.py:Stormy"
STEP_S = 0.004
"""So slow that no more than the least evidence is played."""


def rare_change():
    """A change that shows in 1 episode of 20, with 20 seeds. Target: `diff` finds it 19 times."""
    heading("A step takes", "Found", "Median episodes", "Median, s")
    for step_s in (0.0, STEP_S):
        found, episodes, times = 0, [], []
        for seed in range(20):
            start = time.perf_counter()
            given = {"env_arg": {"step_s": step_s}, "new_arg": {"floods": True}}
            report = envmeter.diff(STORMY, seed=1000 * seed, **given)
            times.append(time.perf_counter() - start)
            found += report.findings[0].code == "different"
            episodes.append(common.value(report, "coverage", "episodes").value)
        row(
            f"{1000 * step_s:g} ms",
            f"{found} of 20",
            f"{median(episodes):.0f}",
            f"{median(times):.1f}",
        )


def rare_culprit():
    """32 commits, one of which makes that change. Target: `bisect` places it 9 times in 10."""
    heading("Right", "A wrong commit", "Median, s", "Longest, s")
    home, right, wrong, times = Path.cwd(), 0, 0, []
    source = (HERE / "stormy.py").read_text().replace("step_s=0.0", f"step_s={STEP_S}")
    for seed in range(10):
        os.chdir(tempfile.mkdtemp(dir=home))
        git("init", "-q")
        guilty, ids = random.Random(seed).randint(1, 32), []
        for number in range(33):
            changed = source.replace("floods=False", f"floods={number >= guilty}")
            Path("stormy.py").write_text(f"{changed}\nVERSION = {number}\n")
            git("add", "stormy.py")
            git("commit", "-qm", f"Version {number}")
            ids.append(git("rev-parse", "HEAD"))
        start = time.perf_counter()
        report = envmeter.bisect("stormy.py:Stormy", good=ids[0], by="behaviour", seed=1000 * seed)
        times.append(time.perf_counter() - start)
        culprits = [
            finding.case["commit"] for finding in report.findings if finding.code == "culprit"
        ]
        right += culprits == [ids[guilty]]
        wrong += bool(set(culprits) - {ids[guilty]})
    row(f"{right} of 10", wrong, f"{median(times):.0f}", f"{max(times):.0f}")


def rewrites():
    """20 rewrites that keep every bit, in five styles at four settings. Target: all identical."""
    heading("`identical`", "Any other verdict")
    verdicts = [
        envmeter.diff(STORMY, env_arg=setting, new_arg={"style": style}).findings[0].code
        for style in STYLES[1:]
        for setting in ({}, {"length": 200}, {"floods": True}, {"step_s": STEP_S})
    ]
    row(verdicts.count("identical"), len(verdicts) - verdicts.count("identical"))


AUDITED = {
    "CartPole-v1": ("CartPole-v1", {}),
    "FrozenLake-v1": ("FrozenLake-v1", {}),
    "LunarLander-v3": ("LunarLander-v3", {}),
    "steps of 4 ms": (STORMY, {"step_s": STEP_S}),
    "BipedalWalker-v3": ("BipedalWalker-v3", {}),
    "NaN in 1 episode of 20": (STORMY, {"fault": "nan"}),
    "NaN at step 900": (STORMY, {"fault": "late nan", "length": 1000}),
    "chance in 1 episode of 20": (STORMY, {"fault": "chance"}),
    "out of its space at the end": (STORMY, {"fault": "escape", "step_s": STEP_S}),
    "state outlives a reset": (STORMY, {"fault": "stale"}),
}


def busy_audits():
    """Ten environments, audited once alone, and then twice at once beside four busy processes.

    Target: each of the 20 gives the quiet verdict or status 3, and none a false pass."""
    heading("Environment", "Quiet", "Seconds", "Busy", "Seconds")
    quiet = {name: _audited(*subject) for name, subject in AUDITED.items()}
    for name, (target, arguments) in AUDITED.items():
        with _busy_processes(4), ThreadPoolExecutor(2) as threads:
            busy, busy_s = zip(*threads.map(_audited, [target] * 2, [arguments] * 2), strict=True)
        row(name, *quiet[name], "; ".join(busy), ", ".join(busy_s))


def _audited(target, arguments):
    """Return an audit's exit status with its errors, and its seconds."""
    start = time.perf_counter()
    flags = [f"--env-arg={name}={value}" for name, value in arguments.items()]
    done = subprocess.run([*ENVMETER, "audit", target, *flags, "--json"], capture_output=True)
    findings = json.loads(done.stdout)["findings"]
    errors = sorted({f"`{f['code']}`" for f in findings if f["severity"] == "error"})
    return " ".join([str(done.returncode), *errors]), f"{time.perf_counter() - start:.0f}"


@contextmanager
def _busy_processes(count):
    spinning = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in spinning:
            process.kill()
            process.wait()


if __name__ == "__main__":
    common.main(rare_change, rare_culprit, rewrites, busy_audits)
