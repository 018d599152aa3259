"""A sound environment, from which the faulty ones of this folder derive."""

import gymnasium as gym
import numpy as np


class PointMass(gym.Env):
    """Steer a point to a goal. A subclass adds one fault, which `fixed=True` takes away."""

    step_limit = 50
    goal_radius = 0.1
    ends_on_success = True

    def __init__(self, fixed=False):
        self.fixed = fixed
        self.observation_space = gym.spaces.Box(-1, 1, (4,), np.float32)
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)
        self.position, self.goal = np.zeros(2), np.zeros(2)
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.place(self.np_random)
        return self.observe(), {}

    def step(self, action):
        self.move(action)
        self.steps += 1
        success = self.distance() < self.goal_radius
        terminated = success and self.ends_on_success
        truncated = self.steps >= self.step_limit and not terminated
        return self.observe(), self.reward(), terminated, truncated, {"is_success": success}

    def place(self, generator):
        """Draw a start and a goal that are well apart."""
        self.position, self.goal = generator.uniform(-0.8, 0.8, (2, 2))
        while self.distance() < 0.4:
            self.goal = generator.uniform(-0.8, 0.8, 2)

    def move(self, action):
        self.position = np.clip(self.position + 0.1 * np.clip(action, -1, 1), -1, 1)

    def distance(self):
        return float(np.linalg.norm(self.goal - self.position))

    def reward(self):
        return -self.distance()

    def observe(self):
        return np.concatenate([self.position, self.goal], dtype=np.float32)
