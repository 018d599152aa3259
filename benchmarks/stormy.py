"""A river crossing in which 1 episode of 20 has a storm, with a rare change and faults to plant."""

import math
import os
import time

import gymnasium
import numpy as np

STYLES = ("usual", "lookup", "list", "NumPy's flags", "whole reward", "draws by name")
"""Ways to write the same environment, which all give the same bits."""


class Stormy(gymnasium.Env):
    """With `floods`, a storm also ends the crossing halfway. Every step draws a random current."""

    observation_space = gymnasium.spaces.Box(-1e4, 1e4, (2,))
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, floods=False, step_s=0.0, length=20, style="usual", fault=None):
        self.floods, self.step_s, self.length = floods, step_s, length
        self.style, self.fault = style, fault
        self.wear = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.has_storm = self.np_random.random() < 1 / 20
        self.position, self.age = self.draw(), 0
        return self.observe(), {}

    def step(self, action):
        if self.step_s:
            time.sleep(self.step_s)
        self.age += 1
        self.position += (-1, 0, 1)[action] if self.style == "lookup" else int(action) - 1
        self.position += self.draw()
        flags = (
            self.floods and self.has_storm and 2 * self.age >= self.length,
            self.age >= self.length,
        )
        flags = map(np.bool_ if self.style == "NumPy's flags" else bool, flags)
        return self.observe(), self.reward(), *flags, {}

    def draw(self):
        if self.style == "draws by name":
            return float(self.np_random.uniform(low=-1, high=1, size=1)[0])
        return self.np_random.uniform(-1, 1)

    def reward(self):
        is_last = self.age == self.length
        self.wear += is_last and self.fault == "stale"
        if (self.fault == "nan" and self.has_storm and is_last) or (
            self.fault == "late nan" and self.age == 900
        ):
            return math.nan
        if self.fault == "chance" and self.has_storm and is_last:
            return int.from_bytes(os.urandom(4)) / 2**32
        reward = int(abs(self.position) < 2) - self.wear
        return reward if self.style == "whole reward" else float(reward)

    def observe(self):
        escapes = self.fault == "escape" and self.age == self.length
        seen = [1e5 if escapes else self.position, self.age / self.length]
        return np.array(seen if self.style == "list" else tuple(seen), np.float32)
