"""Does `watch` split a run truly, cost it nothing, and predict what a change brings?"""

import json
import re
import subprocess
import sys
from pathlib import Path
from timeit import timeit

import common
import trainings
from common import ENVMETER, HERE, heading, row

import envmeter
from envmeter import stats

TRAIN = [sys.executable, str(HERE / "trainings.py")]
FIGURES = re.compile(r"\{.*\}|\[[\d., ]+\]|[\d.]+")
KNOWN = """
import json, sys, time, gymnasium as gym
step_us, reset_us, act_us, learn_us, every, envs, with_torch = json.loads(sys.argv[1])
spent = dict.fromkeys(["env_step", "env_reset", "acting", "learning"], 0.0)

def spend(phase, us):
    start = time.perf_counter()
    while time.perf_counter() < start + us / 1e6: pass
    if phase == "learning" and with_torch: optimiser.step()
    spent[phase] += time.perf_counter() - start

class Env(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)
    def reset(self, **_):
        spend("env_reset", reset_us); self.age = 0
        return 0, {}
    def step(self, action):
        spend("env_step", step_us); self.age += 1
        return 0, 0.0, False, self.age == 50, {}

if with_torch:
    import torch
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 0.1)
env = gym.vector.SyncVectorEnv([Env] * envs, autoreset_mode="SameStep") if envs > 1 else Env()
env.reset()
for number in range(1, 2001):
    spend("acting", act_us)
    if env.step([0] * envs if envs > 1 else 0)[3] is True: env.reset()
    if number % every == 0: spend("learning", learn_us)
json.dump(spent, open("spent.json", "w"))
"""
CALLS = """
import time, gymnasium as gym
class Env(gym.Env):
    def step(self, action): pass
step, best = gym.Wrapper(gym.Wrapper(Env())).step if {wrapped} else Env().step, 1.0
for _ in range(50):
    start = time.perf_counter()
    for _ in range(10_000): step(0)
    best = min(best, time.perf_counter() - start)
print(best * 100)
"""
IDLE = """
import gymnasium as gym, resource, time
class Env(gym.Env):
    def step(self, action): pass
env, start, marks = Env(), time.time(), []
for part in (1, 2, 3):
    while time.time() < start + 10 * part: env.step(0)
    marks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
print(marks)
"""


def watched(command):
    """Return the line of figures that the command printed, and the report."""
    words = [*ENVMETER, "watch", "--json", "--", *command]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    figures = next((each for each in done.stderr.splitlines() if FIGURES.fullmatch(each)), None)
    return figures, envmeter.report(json.loads(done.stdout)["record"])


def shares():
    """Scripts that time their own phases, without the start. Target: each share within 3 points."""
    heading("Loop", "Environment", "Resets", "Acting", "Learning", "Largest error, points")
    Path("known.py").write_text(KNOWN)
    for name, costs in (
        ("On-policy", (1000, 5000, 300, 100_000, 200, 1, True)),
        ("On-policy, a vector of 4", (200, 1000, 500, 300_000, 200, 4, True)),
        ("Off-policy", (300, 2000, 1000, 1500, 1, 1, True)),
        ("On-policy, without PyTorch", (500, 2000, 500, 200_000, 200, 1, False)),
    ):
        _, report = watched([sys.executable, "known.py", json.dumps(costs)])
        true, seen = json.loads(Path("spent.json").read_text()), report.rows("phases")[1:]
        ours = {each["phase"]: each["seconds"] / sum(x["seconds"] for x in seen) for each in seen}
        pairs = [(each / sum(true.values()), ours[phase]) for phase, each in true.items()]
        error = 100 * max(abs(a - b) for a, b in pairs)
        row(name, *(f"{b:.1%} of {a:.1%}" for a, b in pairs), f"{error:.1f}")


def cost():
    """What the hook adds to a call, and the sampler to a run. Targets: under 2 µs, and under 1%.

    Two processes differ in speed by more than 1%. So one watched PPO takes the hook off and puts it
    on again between its updates: the timers, the optimiser's hook and the sampler.
    """
    heading("Figure", "Measured")
    for name, wrapped in (("a bare environment", False), ("one in two wrappers", True)):
        command = [sys.executable, "-c", CALLS.format(wrapped=wrapped)]
        plain = min(float(subprocess.check_output(command)) for _ in range(3))
        added = min(float(watched(command)[0]) for _ in range(3)) - plain
        row(f"Added to a step of {name}, µs", f"{added:.2f}")
    for task, envs in (("CartPole-v1", 1), ("CartPole-v1", 8), ("Ant-v5", 8)):
        output, _ = watched([sys.executable, str(HERE / "hook_in_turns.py"), task, str(envs)])
        name = f"PPO's time on {envs} of {task}, watched over unwatched"
        row(name, common.ratio(*json.loads(output).values()))


def weights():
    """Seeded runs, watched and not. Target: the same final weights."""
    heading("Script", "Same weights", "Verdict")
    for words in (
        ["sb3_ppo", "updates=1"],
        ["sb3_ppo", "updates=1", "vector=SubprocVecEnv", "envs=4"],
        ["sb3_sac", "steps=200"],
        ["plain_ppo", "updates=5"],
        ["torchrl_collector"],
    ):
        output, report = watched([*TRAIN, *words])
        same = json.loads(output)["weights"] == _trained(words)["weights"]
        row(" ".join(words), "yes" if same else "NO", f"`{report.findings[0].code}`")


def predictions():
    """Stable-Baselines3 PPO, changed as `gains` says. Target: within 15% of the measured speedup.

    The prediction is from one watched run. For the truth, the changed and the unchanged trainer
    take turns, an update at a time.
    """
    heading("From", "Change", "Predicted", "Measured", "Predicted / measured")
    dummy, piped = {"turns": 40_000, "envs": 4}, {"vector": "SubprocVecEnv", "envs": 4}
    for base, changes in (
        (
            dummy,
            {
                "environment twice as fast": {"turns": 20_000},
                "shared x4": {"vector": "SharedVecEnv"},
                "async x4": {"vector": "SubprocVecEnv"},
                "sync x8": {"envs": 8},
            },
        ),
        (piped, {"sync x4": {"vector": "DummyVecEnv"}}),
        ({"envs": 1}, {"sync x8": {"envs": 8}}),
    ):
        _, report = watched([*TRAIN, *_ppo(base | {"updates": 5})])
        predicted = {each["change"]: each["training_speedup"] for each in report.rows("gains")}
        runs = [base, *(base | each for each in changes.values())]
        trainers = [trainings.sb3_ppo(**each, updates=1)[1] for each in runs]
        _, *times = [[timeit(each, number=1) for each in trainers] for _ in range(13)]
        unchanged, *changed = zip(*times, strict=True)
        for name, seconds in zip(changes, changed, strict=True):
            measured = stats.paired_ratio(seconds, unchanged)
            figures = f"{predicted[name]:.2f}", common.interval(measured, 2)
            row(" ".join(_ppo(base)[1:]), name, *figures, f"{predicted[name] / measured.value:.2f}")


def size():
    """Half a minute of steps that do nothing: some ten million. The record keeps 150 totals
    however long a run is. Targets: a record under 5 MB, and memory that does not grow."""
    output, report = watched([sys.executable, "-c", IDLE])
    heading("Steps", "Record, MB", "The trainer's MB after 10, 20 and 30 s")
    steps = report.rows("phases")[1]["calls"]
    marks = ", ".join(f"{each:.1f}" for each in json.loads(output))
    row(f"{steps:,}", f"{report.record.stat().st_size / 2**20:.2f}", marks)


def _ppo(options):
    return ["sb3_ppo", *(f"{key}={each}" for key, each in options.items())]


def _trained(words):
    return json.loads(subprocess.check_output([*TRAIN, *words]))


if __name__ == "__main__":
    common.main(shares, cost, weights, predictions, size)
