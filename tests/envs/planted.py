"""One environment that can hold any fault of the data, at any step of episodes of any length."""

import os
import random
import threading

import gymnasium
import numpy as np
from gymnasium import spaces

# Each fault, with the finding that names it and the checks that look for it.
FAULTS = {
    "nan": ("non-finite", "finite"),
    "escape": ("out-of-space", "spaces"),
    "none": ("bad-reward", "rewards"),
    "mutate": ("mutated-action", "actions"),
    "alias": ("aliased-observation", "aliasing"),
    "noise": ("nondeterministic", "determinism"),
    "carry": ("stale-reset", "reset"),
    "reseed": ("global-seed", "globals"),
    "share": ("interference", "isolation"),
    "hoard": ("memory-leak", "memory"),
    "open": ("descriptor-leak", "descriptors"),
    "thread": ("thread-leak", "threads"),
}


class Planted(gymnasium.Env):
    """With `sound`, it does the harmless twin of its fault at the same step."""

    observation_space = action_space = spaces.Box(-1, 1, (2,), np.float32)
    common = [0.0]

    def __init__(self, fault, length=20, at=None, sound=False):
        self.fault, self.length, self.at, self.sound = fault, length, at or length, sound
        self.bonus, self.kept = 0.0, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.last = 0, self.observe()
        self.owed, self.bonus = 0.0 if self.sound else self.bonus, 0.0
        self.own = [0.0] if self.sound else self.common
        self.own[0] = float(self.last[0])
        return self.last, {}

    def step(self, action):
        self.steps += 1
        self.now, self.reward, self.owed = self.observe(), float(action[0]) + self.owed, 0.0
        if self.steps == self.at:
            getattr(self, f"_{self.fault}")(action)
        self.last = self.now
        return self.now, self.reward, False, self.steps == self.length, {}

    def observe(self):
        return self.np_random.random(2, np.float32)

    def _nan(self, action):
        self.reward = 1e30 if self.sound else float("nan")

    def _escape(self, action):
        self.now[1] = 1 if self.sound else 1.5

    def _none(self, action):
        self.reward = np.float32(0) if self.sound else None

    def _mutate(self, action):
        np.multiply(action, 0.5, out=None if self.sound else action)

    def _alias(self, action):
        self.now = np.negative(self.last, out=None if self.sound else self.last)

    def _noise(self, action):
        self.reward = (self.np_random if self.sound else random).random()

    def _carry(self, action):
        self.bonus = 5.0

    def _reseed(self, action):
        (np.random.RandomState if self.sound else np.random.seed)(3)

    def _share(self, action):
        self.reward = self.own[0]

    def _hoard(self, action):
        self._keep(os.urandom(1) * 10**6)

    def _open(self, action):
        self._keep(open(os.devnull))  # noqa: PTH123, SIM115

    def _thread(self, action):
        thread = threading.Thread(target=(done := threading.Event()).wait, daemon=True)
        thread.start()
        if self.sound:
            done.set()
            thread.join()

    def _keep(self, thing):
        self.kept = [thing] if self.sound else [*self.kept, thing]
