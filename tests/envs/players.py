"""Environments and actors for the tests of who plays, and of what counts as evidence."""

import collections
import os
import random
import threading
import time
from dataclasses import dataclass

import gymnasium
import numpy as np
from gymnasium import spaces

import envmeter

LENGTH = 5
ONLY_ZERO = [0]
DIRECTIONS = [0, 1]


class Drift(gymnasium.Env):
    """A sound environment, which draws a random number in every step."""

    observation_space = spaces.Box(-1, 1, (2,), np.float32)
    action_space = spaces.Discrete(2)

    def __init__(self, length=LENGTH, step_s=0.0):
        self.length, self.step_s = length, step_s

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age = 0
        return self.observe(), {}

    def step(self, action):
        time.sleep(self.step_s) if self.step_s else None
        self.age += 1
        return self.observe(), float(action), False, self.age >= self.length, {}

    def observe(self):
        return self.np_random.uniform(-1, 1, 2).astype(np.float32)


def drifts(num_envs=3):
    return gymnasium.vector.SyncVectorEnv([Drift] * num_envs)


class Slotted:
    __slots__ = ("level",)

    def __init__(self, level):
        self.level = level


def picture(level):
    from PIL import Image

    return Image.new("L", (4, 4), level)


def table(level):
    import pandas

    return pandas.DataFrame({"name": ["tank"], "level": [level]})


HOLDERS = {
    "image": picture,
    "set": lambda level: {level, "full"},
    "deque": lambda level: collections.deque([level]),
    "slots": Slotted,
    "table": table,
    "lock": lambda level: threading.Lock(),
}


class Gauge(Drift):
    """Shows a level in an unusual holder. Without a level, it shows one that no seed fixes."""

    observation_space = None

    def __init__(self, holder, level=None):
        super().__init__()
        self.holder, self.level = HOLDERS[holder], level

    def observe(self):
        return {"gauge": self.holder(os.urandom(1)[0] if self.level is None else self.level)}


class Scaled(Drift):
    def observe(self):
        return super().observe() / 2


class Mirrored(Drift):
    """Has the same distribution, since its observations are symmetric around zero."""

    def observe(self):
        return -super().observe()


class Wider(Drift):
    observation_space = spaces.Box(np.float32([-1, -1]), np.float32([1, 9]))


class IgnoresItsSeed(Drift):
    def observe(self):
        return np.float32([random.SystemRandom().uniform(-1, 1) for _ in range(2)])


class SeedsItselfOnce(Drift):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=None if hasattr(self, "age") else 12345)


class Storms(Drift):
    """One episode in 15 has a storm, which ends it at once if `sinks`."""

    def __init__(self, sinks=False, **settings):
        super().__init__(**settings)
        self.sinks = sinks

    def reset(self, **arguments):
        first = super().reset(**arguments)
        self.has_storm = self.np_random.random() < 1 / 15
        return first

    def step(self, action):
        observation, reward, _, truncated, info = super().step(action)
        return observation, reward, self.sinks and self.has_storm, truncated, info


class Rounded(Drift):
    """Has long episodes, and maybe rounding errors. From seed 20 on, `change` alters them."""

    observation_space = spaces.Box(-2, 2, (2,), np.float64)

    def __init__(self, error=0.0, change=None):
        super().__init__()
        self.error, self.change = error, change

    def reset(self, *, seed=None, options=None):
        self.is_late = (seed or 0) % 50 >= 20
        self.length = 100 if self.is_late and self.change == "length" else 200
        return super().reset(seed=seed)

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward - (self.is_late and self.change == "reward"), *rest

    def observe(self):
        return super().observe().astype(np.float64) * (1 + self.error)


class Counter(Drift):
    """Shows a large whole number, and the level that its reset was given."""

    observation_space = spaces.Discrete(2**62)

    def __init__(self, start=2**60, in_numpy=False):
        super().__init__()
        self.start = np.int64(start) if in_numpy else start

    def reset(self, *, seed=None, options=None):
        self.level = (options or {}).get("level", 0)
        return super().reset(seed=seed)

    def observe(self):
        return self.start + self.level


class Timed:
    """A plain object that returns Gymnasium's five values."""

    def __init__(self, truncates=False):
        self.truncates = truncates

    def reset(self, seed=None):
        return 0, {}

    def step(self, action):
        return 1, 1.0, not self.truncates, self.truncates, {}


class Lottery(Drift):
    """The second action is by far the best, but hardly ever shows it."""

    def step(self, action):
        reward = 1e6 * (self.np_random.random() < 1e-6) if action else 0.1
        return self.observe(), reward, True, False, {}


class Columns(Drift):
    """Lists the columns that are still free, and objects to any other."""

    action_space = spaces.Discrete(LENGTH)

    def __init__(self, key="legal_actions", strict=True):
        super().__init__()
        self.key, self.strict = key, strict

    def reset(self, **arguments):
        self.free = list(range(LENGTH))
        return super().reset(**arguments)[0], {self.key: list(self.free)}

    def step(self, action):
        assert action in self.free or not self.strict, "an illegal move"
        self.free = [column for column in self.free if column != action]
        return *super().step(action)[:4], {self.key: list(self.free)}


@dataclass
class Turn:
    prompt: str
    reward: float = 0.0
    done: bool = False


class Riddle:
    """Takes text, and has no spaces."""

    def reset(self, seed=None):
        self.random = random.Random(seed) if seed is not None else getattr(self, "random", random)
        self.answer = str(self.random.randrange(1000, 10_000))
        return Turn(f"Say {self.answer}")

    def step(self, reply):
        return Turn("", float(reply == self.answer), done=True)


class Levels(Riddle):
    def reset(self, level, seed):
        assert (level, type(seed)) == ("hard", int)
        return super().reset(seed)


class Die:
    def __init__(self, loaded=False):
        self.loaded = loaded

    def roll(self, generator, force):
        return 6 if self.loaded and force else 1 + int(6 * generator.random())


class DiePlayer(envmeter.Player):
    def reset(self, seed):
        self.generator, self.rolls = random.Random(seed), 0
        return envmeter.Outcome(self.generator.random())

    def step(self, action):
        self.rolls += 1
        face = self.env.roll(self.generator, action)
        return face, float(face == 6), False, self.rolls == LENGTH, {}

    def action_space(self):
        return spaces.Discrete(2)


class DieAdapter(envmeter.Adapter):
    def reset(self, seed=None):
        self.generator = random.Random(seed)

    def random_actions(self, seed):
        return lambda observation, info: 0

    def advance(self, calls):
        for _ in range(calls):
            self.env.roll(self.generator, self.choose(None, None))
        return envmeter.Counts(calls, calls)

    def player(self):
        return DiePlayer(self.env)


def rock_paper_scissors():
    from pettingzoo.classic import rps_v2

    return rps_v2.parallel_env(max_cycles=LENGTH)


def rewards_the_loser():
    """The rewards of this game still sum to zero."""
    env = rock_paper_scissors()

    def step(actions, step=env.step):
        observations, rewards, *rest = step(actions)
        return observations, {agent: -reward for agent, reward in rewards.items()}, *rest

    env.step = step
    return env


def rewards_anyone():
    env = rock_paper_scissors()

    def step(actions, step=env.step):
        observations, rewards, *rest = step(actions)
        sign = random.SystemRandom().choice([-1, 1])
        return observations, {agent: sign * reward for agent, reward in rewards.items()}, *rest

    env.step = step
    return env


def toss_a_coin(observation):
    return random.SystemRandom().randrange(2)


def follow_sign(observation):
    return int(observation[0] > 0)


def oppose_sign(observation):
    return int(observation[0] <= 0)


def repeat_after(observation):
    return observation.prompt.removeprefix("Say ")


def both_play_rock(observations):
    return dict.fromkeys(observations, 0)


def play_drift(env, index):
    env.reset(seed=index)
    for _ in range(LENGTH):
        env.step(1)


def play_drifts(env, index):
    env.reset(seed=index)
    for _ in range(LENGTH):
        env.step(np.ones(env.num_envs, int))


def play_rock(env, index):
    env.reset(seed=index)
    while env.agents:
        env.step(dict.fromkeys(env.agents, 0))


def play_riddle(env, index):
    env.step(repeat_after(env.reset(seed=index)))


BOTH_AGENTS = [{"player_0": 0, "player_1": 1}, {"player_0": 2, "player_1": 2}]
REPLIES = ["1234", "no idea"]
