"""Environments that depend on what their process holds: settings, generators, and affinity."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

LEVEL, IS_CONNECTED, IMPORTED_IN = 1, False, os.getpid()
GENERATOR = np.random.default_rng(5)
GOALS = {"near": spaces.Box(0, 1, (), seed=0)}
_INFO = {}


def draw_goal():
    return GOALS["near"].sample()


class Shows(gymnasium.Env):
    """Its observation is whatever `read` returns."""

    observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float64)
    action_space = spaces.Discrete(2)

    def __init__(self, read=float):
        self.read = read

    def reset(self, *, seed=None, options=None):
        return np.full(1, float(self.read())), {}

    def step(self, action):
        return self.reset()[0], 0.0, False, False, {}


class GlobalDraws(Shows):
    def __init__(self):
        super().__init__(lambda: np.random.random() + random.random())


class ModuleDraws(Shows):
    def __init__(self):
        super().__init__(GENERATOR.random)


class Level(Shows):
    def __init__(self):
        super().__init__(lambda: LEVEL)


class Connects(Shows):
    """It shows 1 if it is alone in its process, and if this process has made the connection."""

    alive, connection = 0, None

    def __init__(self):
        global IS_CONNECTED
        if not IS_CONNECTED:
            Connects.connection, IS_CONNECTED = object(), True
        Connects.alive += 1
        super().__init__(lambda: self.connection and self.alive * (os.getpid() == IMPORTED_IN))


class OneInfoForAll(Shows):
    def step(self, action):
        _INFO["row"] = self.read()
        return *super().step(action)[:4], _INFO


class Keys(Shows):
    """Each key's value is its own code point."""

    def __init__(self, keys):
        box = spaces.Box(0, 200, (1,), np.int64)
        self.observation_space = spaces.Dict([(key, box) for key in keys])
        self.action_space = spaces.Dict([(key, box) for key in keys])

    def reset(self, *, seed=None, options=None):
        return {key: np.array([ord(key)]) for key in self.observation_space}, {}

    def step(self, action):
        return action, 0.0, False, False, {}


class Cores(Shows):
    def __init__(self, own=None):
        super().__init__(lambda: len(os.sched_getaffinity(0)))
        if own:
            os.sched_setaffinity(0, own)

    def of_helper(self):
        program = "import os; print(len(os.sched_getaffinity(0)))"
        return int(subprocess.check_output([sys.executable, "-c", program]))


class SlowToClose(Shows):
    def close(self):
        time.sleep(4)
        Path(f"video-{os.getpid()}").touch()
