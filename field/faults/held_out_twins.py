"""Environments that reproduce the faults of `reports_held_out.toml`."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))  # A target is loaded by its path.
from point_mass import PointMass

UNFREED_BLOCKS = []


class LeaksOnRestart(PointMass):
    """Each restart of the game leaves a small block of memory behind."""

    def place(self, generator):
        super().place(generator)
        if not self.fixed:
            UNFREED_BLOCKS.append(bytearray(b"x" * 8000))


class KeepsPreviousFrame(PointMass):
    """The observation stacks two frames, and a reset keeps the older one."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        self.observation_space = gym.spaces.Box(-1, 1, (6,), np.float32)
        self.previous_position = None

    def place(self, generator):
        super().place(generator)
        if self.fixed or self.previous_position is None:
            self.previous_position = self.position

    def observe(self):
        frames = np.concatenate([super().observe(), self.previous_position], dtype=np.float32)
        self.previous_position = self.position
        return frames


class ReturnsVelocityView(PointMass):
    """One entry of the observation is the simulator's own velocity array."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        self.observation_space = gym.spaces.Dict(
            places=self.observation_space, velocity=gym.spaces.Box(-1, 1, (2,), np.float64)
        )
        self.velocity = np.zeros(2)

    def place(self, generator):
        super().place(generator)
        self.velocity.fill(0)

    def move(self, action):
        self.velocity += 0.5 * (np.clip(action, -1, 1) - self.velocity)
        super().move(self.velocity)

    def observe(self):
        velocity = self.velocity.copy() if self.fixed else self.velocity
        return {"places": super().observe(), "velocity": velocity}


class PenalisesEveryEnding(PointMass):
    """The only reward is -1 on the last step, whether the episode succeeded or ran out of time."""

    def reward(self):
        success = self.distance() < self.goal_radius
        if self.fixed:
            return 0.0 if success else -1.0
        return -1.0 if success or self.steps >= self.step_limit else 0.0


class TimeLimitTerminates(PointMass):
    """Running out of time is reported as a termination."""

    def step(self, action):
        observation, reward, terminated, truncated, info = super().step(action)
        if self.fixed:
            return observation, reward, terminated, truncated, info
        return observation, reward, terminated or truncated, False, info


def vector_with_live_buffer(num_envs=2, fixed=False):
    """Return a vector that hands out its own observation buffer."""
    return gym.vector.SyncVectorEnv([lambda: gym.make("CartPole-v1")] * num_envs, copy=fixed)
