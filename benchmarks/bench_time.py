"""Do `startup` and `profile` put the time where it really went?"""

import subprocess
import sys
import time
from statistics import geometric_mean, median

import common
from common import ENVMETER, HERE, SUBJECTS, heading, ratio, row, value
from delayed import DELAYS_MS

import envmeter

BARE = """
{before}
import time, gymnasium
env = gymnasium.make("Ant-v5")
env.reset(seed=0)
env.step(env.action_space.sample())
print(time.perf_counter())
"""


def phases():
    """Known delays. Target: each within 5% or 10 ms, with the guilty function first."""
    hooks = {name: f"{HERE}/delayed.py:{name}" for name in ("config", "launch")}
    report = envmeter.startup(f"{HERE}/delayed.py:Delayed", **hooks)
    heading("Phase", "True, ms", "Reported, ms", "First function")
    for phase, delay in DELAYS_MS.items():
        first = next(each for each in report.tables["functions"] if each.case["phase"] == phase)
        reported = value(report, "phases", "wall_ms", phase=phase).value
        row(phase, delay, f"{reported:.1f}", f"`{first.case['function']}`")


def total():
    """Ant-v5's start-up over that of a bare script, in turns. Targets: within 5%; a run in 10 s."""

    def script(before=""):
        start = time.perf_counter()
        said = subprocess.check_output([sys.executable, "-c", BARE.format(before=before)])
        return float(said) - start

    bare, ours, profiled = [], [], []
    for _ in range(20):
        earlier = [script(), script()]
        ours.append(value(envmeter.startup("Ant-v5", rounds=4), "phases", "wall_ms", phase="total"))
        bare.append(1000 * geometric_mean([*earlier, script(), script()]))
        profiled.append(1000 * script("import cProfile; cProfile.Profile().enable()"))
    whole = [common.seconds_of([*ENVMETER, "startup", "Ant-v5"]) for _ in range(3)]
    heading("Figure", "Measured")
    row("The bare script, ms", f"{median(bare):.0f}")
    row("`total` over the bare script", ratio(bare, [each.value for each in ours]))
    row("The script under cProfile, over the bare one", ratio(bare, profiled, 2))
    row("`envmeter startup Ant-v5`, worst of 3, s", f"{max(whole):.1f}")


def layers():
    """Layers of 5, 15 and 30 microseconds. Target: each share within 3 points."""
    report = envmeter.profile(f"{SUBJECTS}:layered")
    heading("Layer", "True share", "Reported")
    for layer, share in (("Light", 0.1), ("Heavy", 0.3), ("Exact", 0.6), ("left over", 0)):
        row(layer, f"{share:.0%}", f"{value(report, 'layers', 'share', layer=layer).value:.1%}")


if __name__ == "__main__":
    common.main(phases, total, layers)
