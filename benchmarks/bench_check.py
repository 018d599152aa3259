"""What does `check` find in real environments, and in planted faults?"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import common
import psutil
from common import ENVMETER, HERE, SUBJECTS, VENVS, heading, row

import envmeter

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


def real():
    """A default `check`. Targets: under 8 s on CartPole, and under 40 s on Pong."""
    heading("Environment", "Seconds", "Steps", "Episodes", "Errors", "Warnings")
    for entry in REAL:
        venv, _, target = entry.rpartition(" ")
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


if __name__ == "__main__":
    common.main(real, planted, camera)
