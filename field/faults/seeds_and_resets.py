"""Environments whose seeding or reset is wrong. `reports.toml` gives the report behind each."""

import random
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))  # A target is loaded by its path.
from point_mass import PointMass


class ReseedsFromEntropy(PointMass):
    """A reset without a seed replaces the generator with an unseeded one."""

    def reset(self, *, seed=None, options=None):
        if seed is None and not self.fixed:
            self.np_random = np.random.default_rng()
        return super().reset(seed=seed)


class IgnoresSeedZero(PointMass):
    """The seed is tested for truth, so 0 counts as no seed."""

    def reset(self, *, seed=None, options=None):
        if not seed and not self.fixed:
            seed = None
        return super().reset(seed=seed)


class ReappliesSeed(PointMass):
    """Every reset applies the last seed again."""

    last_seed = None

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.last_seed = seed
        return super().reset(seed=seed if self.fixed else self.last_seed)


class SeedsGlobalGenerator(PointMass):
    """Every reset seeds the `random` module, with a small number drawn from it if need be."""

    def reset(self, *, seed=None, options=None):
        if not self.fixed:
            if seed is None:
                seed = random.randrange(10_000)
            random.seed(seed)
        return super().reset(seed=seed)


class ScenarioFromConstructor(PointMass):
    """The constructor draws one scenario, and every reset replays it, whatever the seed."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        self.scenario = None if fixed else np.random.SeedSequence().entropy

    def place(self, generator):
        super().place(generator if self.fixed else np.random.default_rng(self.scenario))


class ResetsInsideStep(PointMass):
    """Episodes go through a list of starts. A successful step resets too, and so skips one."""

    start_count = 50
    next_start = 0

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.next_start = seed % self.start_count
        return super().reset(seed=seed)

    def place(self, generator):
        super().place(np.random.default_rng(self.next_start))
        self.next_start = (self.next_start + 1) % self.start_count

    def step(self, action):
        observation, reward, terminated, truncated, info = super().step(action)
        if terminated and not self.fixed:
            self.reset()
        return observation, reward, terminated, truncated, info


class KeepsActionHistory(PointMass):
    """The observation holds the last five actions, which survive a reset after a full episode."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        self.observation_space = gym.spaces.Box(-1, 1, (14,), np.float32)
        self.history = np.zeros(10)
        self.finished = False

    def reset(self, *, seed=None, options=None):
        if self.fixed or not self.finished:
            self.history = np.zeros(10)
        self.finished = False
        return super().reset(seed=seed)

    def step(self, action):
        self.history = np.concatenate([self.history[2:], np.clip(action, -1, 1)])
        observation, reward, terminated, truncated, info = super().step(action)
        self.finished = terminated or truncated
        return observation, reward, terminated, truncated, info

    def observe(self):
        return np.concatenate([super().observe(), self.history], dtype=np.float32)


class KeepsStepCounter(PointMass):
    """The step counter survives a reset, so later episodes run out of time at once."""

    def reset(self, *, seed=None, options=None):
        steps = self.steps
        start = super().reset(seed=seed)
        if not self.fixed:
            self.steps = steps
        return start


class StartsAtGoal(PointMass):
    """The start and the goal are drawn from the same four depots, and may be the same one."""

    depots = np.array([[-0.7, -0.7], [-0.7, 0.7], [0.7, -0.7], [0.5, 0.7]])

    def place(self, generator):
        self.position, self.goal = generator.choice(self.depots, 2, replace=not self.fixed)


class StartsFromOneLayout(PointMass):
    """A port of a random task always starts from one layout, and never uses its generator."""

    def place(self, generator):
        if self.fixed:
            super().place(generator)
        else:
            self.position, self.goal = np.array([[-0.5, 0.2], [0.6, -0.4]])
