"""How long does `check` take, and does it find planted faults? field/ has the real ones."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import common
import psutil
from common import ENVMETER, HERE, SUBJECTS, heading, row

import envmeter

TIMED = ("CartPole-v1", "LunarLander-v3", "Hopper-v5", "ale_py:ALE/Pong-v5")


def waiting():
    """A default `check`, with its search for skilled play."""
    heading("Environment", "Seconds")
    for target in TIMED:
        start = time.perf_counter()
        envmeter.check(target)
        row(target, f"{time.perf_counter() - start:.0f}")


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


if __name__ == "__main__":
    common.main(waiting, planted, camera)
