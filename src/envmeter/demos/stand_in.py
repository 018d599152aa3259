"""An environment with a set cost per step, for timing vectors without the real environment."""

import time
from typing import Any

import gymnasium
import numpy as np


class StandIn(gymnasium.Env):
    """Each step runs `turns` empty loop iterations, sleeps `sleep_s`, and returns `size` bytes."""

    def __init__(self, turns: int = 0, sleep_s: float = 0.0, size: int = 16) -> None:
        self.observation_space = gymnasium.spaces.Box(0, 255, (size,), np.uint8)
        self.action_space = gymnasium.spaces.Discrete(2)
        self._turns, self._sleep_s, self._size = turns, sleep_s, size

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return np.zeros(self._size, np.uint8), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        for _ in range(self._turns):
            pass
        if self._sleep_s:
            time.sleep(self._sleep_s)
        return np.zeros(self._size, np.uint8), 0.0, False, False, {}
