"""Do we agree with the scripts of Isaac Lab and CompilerGym? All run with loopback only.

CompilerGym's scripts are not in its wheel. Set COMPILER_GYM_EXAMPLES to the folder `examples` of
a checkout of its release 0.2.5.
"""

import csv
import json
import os
import runpy
import subprocess
import time
from pathlib import Path

import common
from common import ENVMETER, LOOPBACK_ONLY, VENVS, heading, interval, ratio, row

from envmeter import stats

ISAAC, COMPILER_GYM = (VENVS / name / "bin/python" for name in ("isaac", "compilergym"))
THEIRS = [ISAAC, "-m", "isaaclab", "benchmark"]
TASK = ["--task", "Isaac-Cartpole", "--num_envs", "64", "--device", "cpu"]
ROUNDS, STEPS = 6, 600
REWARD = "IrInstructionCountO3"


def _at_once(commands, number):
    """Run two commands at the same time, on a core each. They swap cores from round to round."""
    running = [
        subprocess.Popen(
            [*LOOPBACK_ONLY, "taskset", "-c", str(common.cpu_for(number + place)), *command],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for place, command in enumerate(commands)
    ]
    assert [process.wait() for process in running] == [0, 0]


def _read(folder):
    (file,) = Path(folder).glob("*.json")
    return json.loads(file.read_text())


def isaac_rate():
    """Isaac-Cartpole with 64 rows, beside `isaaclab benchmark runtime`. Target: within 5%."""
    theirs, ours = [], []
    for number in range(ROUNDS):
        own = [*THEIRS, "runtime", *TASK, f"--num_steps={STEPS}", f"--output_path=rate{number}"]
        options = ["--envs=64", "--env-arg=device=cpu", "--rounds=1", f"--steps={64 * STEPS}"]
        command = [*ENVMETER, "throughput", "Isaac-Cartpole", *options, f"--python={ISAAC}"]
        _at_once([own, [*command, "-o", "rate.json"]], number)
        theirs.append(64 / _read(f"rate{number}")["runtime"]["iteration_time_s"]["mean"])
        (rate,) = json.loads(Path("rate.json").read_text())["tables"]["rates"]
        ours.append(rate["metrics"]["steps_per_s"]["value"])
    heading("Its own, steps/s", "envmeter over that")
    row(f"{stats.geometric_mean(theirs).value:,.0f}", ratio(theirs, ours))


def isaac_startup():
    """The files of `--benchmark_formatter`, and of `isaaclab benchmark startup`. Target: 10%."""
    phases = {"theirs": [], "ours": []}
    for number in range(ROUNDS):
        ours = [*ENVMETER, "startup", "--rounds=1", f"--python={ISAAC}"]
        # Our profiled start comes last, so theirs comes straight after it, on the same core.
        for side, command in (("ours", ours), ("theirs", [*THEIRS, "startup"])):
            flags = [*TASK, "--benchmark_formatter=schema", f"--output_path={side}{number}"]
            pinned = ["taskset", "-c", str(common.cpu_for(number)), *command, *flags]
            common.seconds_of([*LOOPBACK_ONLY, *pinned])
            phases[side].append(_read(f"{side}{number}")["phases"])
    heading("Phase", "Its own, s", "envmeter over that")
    for name in phases["theirs"][0]:
        theirs, ours = ([run[name]["total_time_s"] for run in runs] for runs in phases.values())
        row(name, f"{stats.geometric_mean(theirs).value:.3g}", ratio(theirs, ours, 2))


def compiler_gym():
    """Its two scripts and ours, with the same flags, on crc32. Target: a tenth of their time."""
    if "COMPILER_GYM_EXAMPLES" not in os.environ:
        print("Not measured: COMPILER_GYM_EXAMPLES is not set.")
        return
    heading("Flags", "Its script, s", "envmeter, s", "Rows", "Its mean", "Ours")
    for mode, script, flags in (
        ("actions", "action", "--action=-mem2reg,-gvn,-inline --num_action_sensitivity_trials=100"),
        ("actions", "action", "--num_action_sensitivity_trials=3"),
        ("tasks", "benchmark", "--num_benchmark_sensitivity_trials=100"),
    ):
        own = [COMPILER_GYM, "-m", f"sensitivity_analysis.{script}_sensitivity_analysis"]
        ours = [*ENVMETER, "sensitivity", mode, f"--python={COMPILER_GYM}"]
        (their_s, theirs), (our_s, rewards) = (_rewards(each, flags) for each in (own, ours))
        assert theirs.keys() == rewards.keys()
        if len(theirs) > 3:
            theirs, rewards = ({"all": sum(side.values(), [])} for side in (theirs, rewards))  # noqa: RUF017
        for name in theirs:
            means = (interval(stats.mean(side[name]), 2) for side in (theirs, rewards))
            row(f"`{flags}`", f"{their_s:.0f}", f"{our_s:.1f}", name, *means)


def _rewards(command, flags):
    """Return a command's seconds, and the rewards of each line of its file."""
    folder = Path(f"out{time.monotonic_ns()}").resolve()
    usual = f"--env=llvm-v0 --reward={REWARD} --benchmark=cbench-v1/crc32 --nproc=2"
    examples = f"PYTHONPATH={os.environ['COMPILER_GYM_EXAMPLES']}"
    words = [*command, *usual.split(), *flags.split(), f"--output_dir={folder}"]
    seconds = common.seconds_of([*LOOPBACK_ONLY, "env", examples, *words])
    (file,) = (file for file in folder.glob("*.csv") if "runtimes" not in file.name)
    lines = csv.reader(file.read_text().splitlines())
    return seconds, {name: list(map(float, filter(None, values))) for name, *values in lines}


if __name__ == "__main__":
    os.environ |= runpy.run_path(common.HERE.parent / "tests/simulators/offline.py")["VARIABLES"]
    common.main(isaac_rate, isaac_startup, compiler_gym)
