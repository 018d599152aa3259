"""A simulator that holds all its rows in arrays, with faults that only a batch can have."""

import os
from pathlib import Path

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv, utils
from gymnasium.wrappers.vector import NormalizeReward

from envmeter.adapters.gymnasium.vector import GymnasiumVector


class Boats(VectorEnv):
    """Each boat drifts in the wind, and is steered. Its episode ends at a shore or in time."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(self, num_envs=8, fault=None, gusts=0.0, push=0.2, log=None):
        self.num_envs, self.fault, self.gusts, self.push = num_envs, fault, gusts, push
        self.single_observation_space = spaces.Box(-5, 5, (2,), np.float64)
        self.single_action_space = spaces.Discrete(3)
        self.observation_space = utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = utils.batch_space(self.single_action_space, num_envs)
        if log:
            with Path(log).open("a") as file:
                print(os.getpid(), file=file)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.wind, self.age = np.zeros((3, self.num_envs))
        self._launch(np.ones(self.num_envs, bool))
        return self._observe(), {}

    def step(self, actions):
        steering = np.asarray(actions) - 1.0
        self.place += self.push * steering + self.wind
        self.place += self.gusts * self.np_random.normal(size=self.num_envs)
        if self.fault == "wake":
            self.place += 0.05 * steering.mean()
        if self.fault == "nan":
            self.place[-1] = np.nan if self.age[-1] == 3 else self.place[-1]
        self.age += 1
        landed, late, info = np.abs(self.place) > 1, self.age >= 20, {}
        if (ended := landed | late).any():
            final = np.full(self.num_envs, None, object)
            for row in ended.nonzero()[0]:
                final[row] = self._observe()[row]
            info = {} if self.fault == "no final" else {"final_obs": final, "_final_obs": ended}
            self._launch(ended)
        return self._observe(), steering, landed, late & ~landed, info

    def _launch(self, rows):
        count = 1 if self.fault == "twins" else rows.sum()
        self.place[rows], self.age[rows] = self.np_random.uniform(-0.3, 0.3, count), 0
        self.wind[rows] = self.np_random.uniform(-0.02, 0.02, count)
        if self.fault == "calm":
            self.wind[~rows] /= 2

    def _observe(self):
        return np.stack([self.place, self.wind], axis=1)


def shared_statistics(num_envs=8):
    return NormalizeReward(Boats(num_envs))


class AsSimulator(GymnasiumVector):
    """An adapter that treats a vector as Isaac Lab's does."""

    is_simulator = True
