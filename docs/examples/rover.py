"""The walk-through's environment, with both of its faults mended."""

import gymnasium
import numpy as np


class Rover(gymnasium.Env):
    """Drive along a line to a goal."""

    observation_space = gymnasium.spaces.Box(-1, 1, (2,))
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.goal, self.age = 0.0, self.np_random.uniform(-1, 1), 0
        return self.observe(), {}

    def step(self, action):
        self.age += 1
        self.position = min(max(self.position + 0.05 * (int(action) - 1), -1.0), 1.0)
        distance = abs(self.goal - self.position)
        has_arrived = distance < 0.05
        reward = -distance
        return self.observe(), reward, has_arrived, self.age >= 50, {"is_success": has_arrived}

    def observe(self):
        return np.array([self.position, self.goal], np.float32)
