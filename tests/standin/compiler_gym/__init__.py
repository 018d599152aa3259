"""A stand-in for CompilerGym 0.2.5, which downloads its compiler and its programs.

It has the real signatures, and reports a crash of the compiler as the real one does.
"""

from itertools import count
from types import SimpleNamespace

import gym
import gymnasium

REWARDS = {"IrInstructionCount": 1, "IrInstructionCountO3": 10}
PASSES = ["-adce", "-gvn", "-sroa"]


class LlvmEnv(gym.Env):
    """A pass pays its index times the length of the program's name. `-gvn` crashes on `fragile`."""

    benchmark = reward_space = None

    def __init__(self, observation_space=None):
        self.action_space = gymnasium.spaces.Discrete(len(PASSES))
        self.action_space.names = PASSES
        self.reward = SimpleNamespace(spaces=REWARDS)
        self.datasets = SimpleNamespace(benchmark_uris=self._endless_uris)

    def reset(self, *args, **kwargs):
        return self._reset(*args, **kwargs)

    def _reset(self, benchmark=None, action_space=None):
        self.benchmark = benchmark or self.benchmark or "benchmark://cbench-v1/qsort"
        self.episode_reward, self._alive = 0, True

    def step(self, action):
        assert self._alive, "Must call reset() before step()"
        if PASSES[action] == "-gvn" and self.benchmark.endswith("fragile"):
            self._alive = False
            info = {"error_type": "ServiceError", "error_details": "Service exited with signal 11"}
            return None, -self.episode_reward, True, info
        if self.reward_space is None:
            return None, None, False, {}
        reward = action * len(self.benchmark.rpartition("/")[2]) * REWARDS[self.reward_space]
        self.episode_reward += reward
        return None, reward, False, {"action_had_no_effect": not reward}

    def _endless_uris(self):
        return (f"generator://csmith-v0/{number}" for number in count())


gym.register("llvm-v0", LlvmEnv)
