"""A simulator that holds all its rows in arrays, with faults that only a batch can have."""

import os
from pathlib import Path

import numpy as np
from gymnasium import Env, spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv, utils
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
        if self.fault == "next row":
            self.wind[1:][rows[:-1] & ~rows[1:]] /= 2
        if self.fault == "new wind":
            self.wind[:] = self.np_random.uniform(-0.02, 0.02, self.num_envs)

    def _observe(self):
        return np.stack([self.place, self.wind], axis=1)


class Noisy(Boats):
    """Sound: each boat's noise comes from the generator that all resets draw from too."""

    def __init__(self, num_envs=8, noise="coin"):
        super().__init__(num_envs)
        self.noise = noise

    def reset(self, *, seed=None, options=None):
        generator, self.gust = np.random.default_rng(seed), 0.0
        self.draw = lambda count: generator.uniform(-0.3, 0.3, count)
        return super().reset(seed=seed)

    def step(self, actions):
        self.place += self.draw(self.num_envs) / 20 if self.noise == "out of reach" else self.gust
        observation, reward, *rest = super().step(actions)
        if self.noise == "drawn ahead":
            self.gust = self.np_random.normal(0, 0.01, self.num_envs)
        chance = {"coin": 0.5, "rare": 0.1}.get(self.noise, 0)
        return observation, reward + (self.np_random.random(self.num_envs) < chance), *rest

    def _launch(self, rows):
        if self.noise == "out of reach":
            self.place[rows], self.age[rows] = self.draw(rows.sum()), 0
        else:
            super()._launch(rows)


class Level(Env):
    """Only the level of seed 0 pays, and `info` tells of success on the last of three steps."""

    observation_space, action_space = spaces.Box(0, 1, (1,), np.float64), spaces.Discrete(2)

    def __init__(self, fault=None):
        self.fault, self.level = fault, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=self.level if self.fault == "again" and seed is None else seed)
        self.level, self.age = self.level if seed is None else seed, 0
        self.place = self.np_random.random(1)
        return self.place.copy(), {"success": 0.0}

    def step(self, action):
        if self.fault == "strict" and action != (self.place[0] > 0.5):
            raise ValueError("an illegal move")
        if self.fault == "fragile" and action == 1 and self.place[0] > 0.9:
            raise RuntimeError("it broke")
        self.age += 1
        info = {"success": float(self.age == 3 and action == 1)}
        return self.place.copy(), float(action * (self.level == 0)), self.age == 3, False, info


def levels(num_envs=4, fault=None, mode="NextStep"):
    return SyncVectorEnv([lambda: Level(fault)] * num_envs, autoreset_mode=AutoresetMode(mode))


def legal_move(observation):
    return (np.asarray(observation)[..., 0] > 0.5).astype(int)


def single(num_envs=1):
    assert num_envs == 1
    return Level()


def shared_statistics(num_envs=8):
    return NormalizeReward(Boats(num_envs))


class AsSimulator(GymnasiumVector):
    """An adapter that treats a vector as Isaac Lab's does."""

    is_simulator = True
