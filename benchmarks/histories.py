"""Git histories of one environment, in which chosen commits slow it down."""

import subprocess
import time
from pathlib import Path

SOURCE = """
import gymnasium
import numpy as np

VERSION = {version}


class Heater(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-99, 99, (2,))
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.heat, self.age = self.np_random.uniform(-1, 1), 0
        return self.observe(), {{}}

    def step(self, action):
        self.age += 1
        self.conduct(int(action) - 1)
        return self.observe(), self.comfort(), False, self.age >= 100, {{}}

    def conduct(self, push):
        for _ in range({conduct}):
            self.heat += 0.0001 * push

    def comfort(self):
        total = 0.0
        for _ in range({comfort}):
            total += 0.0001 * self.age
        return -abs(self.heat)

    def observe(self):
        return np.array([self.heat, self.age / 100], np.float32)
"""
CONDUCT, COMFORT = 800, 200


def git(*words):
    who = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    return subprocess.check_output(["git", *who, *words], text=True).strip()


def make(commits, guilty=None, extra=0):
    """Return the ids of a first commit and `commits` more. From `guilty` on, it is slower."""
    git("init", "-q")
    ids = []
    for number in range(commits + 1):
        comfort = COMFORT + (extra if guilty and number >= guilty else 0)
        Path("heater.py").write_text(
            SOURCE.format(version=number, conduct=CONDUCT, comfort=comfort)
        )
        git("add", "heater.py")
        git("commit", "-qm", f"Version {number}")
        ids.append(git("rev-parse", "HEAD"))
    return ids


def extra_for(share):
    """The further turns of the loop in `comfort` that take `share` off the rate."""
    envs, seconds = [], [0.0, 0.0]
    for comfort in (COMFORT, COMFORT + 100):
        exec(SOURCE.format(version=0, conduct=CONDUCT, comfort=comfort), names := {})
        envs.append(names["Heater"]())
    for turn in range(600):
        start = time.perf_counter()
        envs[turn % 2].reset(seed=0)
        for _ in range(100):
            envs[turn % 2].step(2)
        seconds[turn % 2] += time.perf_counter() - start
    return round(100 * (share / (1 - share)) / (seconds[1] / seconds[0] - 1))
