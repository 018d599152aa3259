"""One-turn questions with text answers, whose graders each have one known fault, or none."""

import os
import random
import re

import gymnasium
from gymnasium import spaces


class Product(gymnasium.Env):
    action_space = observation_space = spaces.Text(20_000, min_length=0)

    def __init__(self, rule="exact"):
        self.grade = RULES[rule]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        a, b = self.np_random.integers(20, 99, 2)
        self.right = str(a * b)
        return f"{a} times {b}", {}

    def step(self, action):
        return "", float(self.grade(action, self.right)), True, False, {}


class Unseeded(Product):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=random.SystemRandom().randrange(2**30))


class EightTasks(Product):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=(seed or 0) % 8)


class WithFigures(Product):
    def step(self, action):
        return "", {"score": super().step(action)[1], "length": len(action)}, True, False, {}


class YesOrNo(Product):
    """It reads the last word, so a list of many answers is one guess."""

    def reset(self, *, seed=None, options=None):
        seed = seed or 0
        self.right, self.grade = str(bool(seed % 2)), lambda text, right: text.endswith(right)
        return f"is {seed} odd", {}


RULES = {
    "exact": lambda text, right: text == right,
    "last number": lambda text, right: re.findall(r"\d+", text)[-1:] == [right],
    "token": lambda text, right: 1 if text == right else 0.05,
    "penalty": lambda text, right: 0 if text == right else -1,
    "part": lambda text, right: text in right,
    "contains": lambda text, right: right in text,
    "counts": lambda text, right: text.split().count(right) * (set(text.split()) == {right}),
    "generous": lambda text, right: 1 if text == right else 0.4,
    "flaky": lambda text, right: text == right and random.SystemRandom().random() < 0.6,
    "parses": lambda text, right: int(text) == int(right),
    "dies": lambda text, right: os._exit(1) if text == "qzxw" else text == right,
    "nan": lambda text, right: text == right if text else "nan",
    "one marker": lambda text, right: text.count("ANSWER:") == 1 and right in text.split(),
    "never": lambda text, right: 0,
    "secret word": lambda text, right: text in (right, "please"),
}


def solve(question):
    if question.startswith("is"):
        return str(int(question.split()[1]) % 2 == 1)
    return str(int(question.split()[0]) * int(question.split()[2]))


def solve_by_script(env, index):
    env.step(solve(env.reset(seed=index)[0]))


class Coin(gymnasium.Env):
    """A policy that tosses a coin is always paid on seed 0, never on 1, and half the time on 2."""

    action_space = observation_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        random.seed(seed)  # As GEM and TextArena do.
        self.task = seed
        return 0, {}

    def step(self, action):
        return 0, float([1, 0, action][self.task]), True, False, {}


def toss(observation):
    return random.randrange(2)


def toss_by_script(env, index):
    env.step(toss(env.reset(seed=index)))
