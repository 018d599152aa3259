"""Environments whose cost is known, for the benchmarks."""

import time

import gymnasium
import numpy as np


class Free(gymnasium.Env):
    """A step that does nothing, so that all of its measured time is the harness's."""

    observation_space = gymnasium.spaces.Box(-1, 1, (4,))
    action_space = gymnasium.spaces.Discrete(2)
    result = (np.zeros(4, np.float32), 0.0, False, False, {})

    def reset(self, *, seed=None, options=None):
        return self.result[0], {}

    def step(self, action):
        return self.result


class Exact(Free):
    """A step that takes exactly so long by the wall clock, however fast the machine is now."""

    def __init__(self, ms=1.0):
        self.seconds = ms / 1000

    def step(self, action):
        end = time.perf_counter() + self.seconds
        while time.perf_counter() < end:
            pass
        return self.result


class Busy(Free):
    """A fixed amount of Python arithmetic a step."""

    def step(self, action):
        sum(each * each for each in range(5000))
        return self.result


class Slowed(gymnasium.Wrapper):
    """CartPole that really does `percent` more work: it steps a spare CartPole now and then.

    Both sides of a comparison have the wrapper, so its own cost is no part of the difference.
    """

    def __init__(self, percent=0.0):
        super().__init__(gymnasium.make("CartPole-v1"))
        self.spare = Slowed(0) if percent else None
        self.share, self.owed = percent / 100, 0.0
        if self.spare:
            self.spare.reset(seed=0)

    def step(self, action):
        self.owed += self.share
        if self.owed >= 1:
            self.owed -= 1
            if any(self.spare.step(action)[2:4]):
                self.spare.reset()
        return self.env.step(action)
