"""Environments whose rewards or endings are wrong. `reports.toml` gives their reports."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))  # A target is loaded by its path.
from point_mass import PointMass


class SuccessEndsIncome(PointMass):
    """Every step earns more the nearer the goal is, and success ends the episode."""

    @property
    def ends_on_success(self):
        return not self.fixed

    def reward(self):
        return 1 / (1 + 4 * self.distance())


class DroppedPuckEarnsNothing(PointMass):
    """The task is to sweep a puck off the table, but only a puck within reach earns a reward."""

    ends_on_success = False

    def dropped(self):
        return self.distance() < self.goal_radius

    def move(self, action):
        if not self.dropped():
            super().move(action)

    def reward(self):
        if self.dropped():
            return 1.0 if self.fixed else 0.0
        return 1 / (1 + 4 * self.distance())


class FreezesWhenTimerEnds(PointMass):
    """The game's clock runs out before the step limit. The player freezes, and play goes on."""

    step_limit = 300
    game_clock = 200

    def __init__(self, fixed=False):
        super().__init__(fixed)
        self.observation_space = gym.spaces.Box(-1, 1, (5,), np.float32)

    def time_left(self):
        return max(0, 1 - self.steps / self.game_clock)

    def step(self, action):
        if not self.time_left():
            self.steps += 1
            return self.observe(), 0.0, False, self.steps >= self.step_limit, {"is_success": False}
        observation, reward, terminated, truncated, info = super().step(action)
        if self.fixed and not self.time_left():
            terminated = True
        return observation, reward, terminated, truncated, info

    def reward(self):
        return float(self.distance() < self.goal_radius)

    def observe(self):
        return np.concatenate([super().observe(), [self.time_left()]], dtype=np.float32)
