"""Environments whose cost is known, for the benchmarks."""

import random
import time
import timeit
from pathlib import Path

import gymnasium
import numpy as np


class Free(gymnasium.Env):
    """A step that does nothing, so that all of its measured time is the harness's."""

    observation_space = gymnasium.spaces.Box(-1, 1, (4,))
    action_space = gymnasium.spaces.Discrete(2)
    result = (np.zeros(4, np.float32), 0.0, False, False, {})

    def reset(self, *, seed=None, options=None):
        return self.result[0], {}

    def step(self, action):
        return self.result


class Exact(Free):
    """A step that takes exactly so long by the wall clock, however fast the machine is now."""

    def __init__(self, ms=1.0):
        self.seconds = ms / 1000

    def step(self, action):
        end = time.perf_counter() + self.seconds
        while time.perf_counter() < end:
            pass
        return self.result


class Planted(Exact):
    """Episodes of 1,000 steps of 0.2 ms, of which those in one tenth take `times` as long."""

    def __init__(self, tenth=0, times=1.0):
        self.tenth, self.times = tenth, times

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.result[0], {}

    def step(self, action):
        self.seconds = 0.0002 * (self.times if self.steps // 100 == self.tenth else 1)
        self.steps += 1
        return *super().step(action)[:3], self.steps == 1000, {}


class Paced(Planted):
    """A control loop of 200 Hz, which catches up after a delay."""

    due = None

    def step(self, action):
        now = time.perf_counter()
        self.due = (self.due or now) + 0.005
        time.sleep(max(self.due - now, 0))
        self.steps += 1
        return *self.result[:3], self.steps == 100, {}


class Busy(Free):
    """A fixed amount of Python arithmetic a step."""

    def step(self, action):
        sum(each * each for each in range(5000))
        return self.result


class PurePython(Free):
    """Python arithmetic for about `us` microseconds a step, in episodes of 200 steps."""

    def __init__(self, us=200):
        self.terms = round(us * 1e-6 / _seconds_a_term())

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.result[0], {}

    def step(self, action):
        _arithmetic(self.terms)
        self.steps += 1
        return self.result[0], float(action), False, self.steps == 200, {}


class Uneven(PurePython):
    """The same work on average, but each step's is drawn from a log-normal with a sigma of 1."""

    def __init__(self):
        super().__init__()
        self._usual, self._random = self.terms, random.Random()

    def step(self, action):
        self.terms = round(self._usual * self._random.lognormvariate(-0.5, 1))
        return super().step(action)


def _arithmetic(terms):
    return sum(each * each % 7 for each in range(terms))


def _seconds_a_term():
    """Timed once and kept in a file, so that every process of a benchmark does the same work."""
    file = Path("seconds-a-term")
    if not file.exists():
        file.write_text(str(min(timeit.repeat(lambda: _arithmetic(3000), number=10)) / 30_000))
    return float(file.read_text())


class Slowed(gymnasium.Wrapper):
    """CartPole with more CPU work: on a `share` of its steps, it steps a spare CartPole too.

    Both sides of a comparison have the wrapper, and step the spare now and then. So neither the
    wrapper's own cost, nor that of a second CartPole in the caches, is part of the difference.
    """

    def __init__(self, share=0.0):
        super().__init__(gymnasium.make("CartPole-v1"))
        self.share, self.owed = share, 0.0
        self.spare = gymnasium.make("CartPole-v1")
        self.spare.reset(seed=0)

    def step(self, action):
        self.owed += 0.02 + self.share
        if self.owed >= 1:
            self.owed -= 1
            if self.spare.step(action)[2]:
                self.spare.reset()
        return self.env.step(action)


def sb3_cartpoles(num_envs):
    from stable_baselines3.common.env_util import make_vec_env

    return make_vec_env("CartPole-v1", num_envs)


def torch_walkers(num_envs):
    import torch

    class Walkers(gymnasium.vector.VectorEnv):
        def __init__(self):
            self.metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
            self.num_envs = num_envs
            self.single_action_space = self.single_observation_space = gymnasium.spaces.Box(
                -1, 1, (4,)
            )
            self.action_space = gymnasium.spaces.Box(-1, 1, (num_envs, 4))

        def reset(self, *, seed=None, options=None):
            self.place = torch.zeros(num_envs, 4)
            return self.place, {}

        def step(self, actions):
            distance = (self.place + actions).norm(dim=1)
            ended = distance > 5
            self.place = torch.where(ended[:, None], 0.0, self.place + actions)
            return self.place, distance, ended, torch.zeros_like(ended), {}

    return Walkers()


class Light(gymnasium.Wrapper):
    ms = 0.005

    def step(self, action):
        end = time.perf_counter() + self.ms / 1000
        while time.perf_counter() < end:
            pass
        return self.env.step(action)


class Heavy(Light):
    ms = 0.015


def layered():
    """Steps of 30, 15 and 5 microseconds, so short that the timers' own cost matters."""
    return Light(Heavy(Exact(0.03)))


class Camera(Free):
    observation_space = gymnasium.spaces.Box(0, 255, (1000, 1000, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        gymnasium.Env.reset(self, seed=seed)
        self.steps = -1
        return self.step(0)[0], {}

    def step(self, action):
        self.steps += 1
        image = np.full((1000, 1000, 3), self.np_random.integers(256), np.uint8)
        return image, float(action), False, self.steps == 1000, {}


def torchrl_cartpole():
    from torchrl.envs import GymEnv

    return GymEnv("CartPole-v1")


def torchrl_cartpoles(num_envs):
    from torchrl.envs import SerialEnv

    return SerialEnv(num_envs, torchrl_cartpole)
