"""An environment and a trainer whose gains are known by construction."""

import json
import math
import os
import random
import signal
import time
from pathlib import Path

import gymnasium
import numpy as np

import envmeter


class PaysItsAction(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Box(-1e9, 1e9, (1,))

    def __init__(self, ends=True):
        self.ends = ends

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        reward = float(action[0]) + self.np_random.normal()
        return np.zeros(1, np.float32), reward, self.ends, False, {}


class Offset(gymnasium.Env):
    """Its observations are far from zero, so a policy without its statistics is a different one."""

    observation_space = gymnasium.spaces.Dict(x=gymnasium.spaces.Box(0, 200, (1,)))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, fails_in_samplers=False, step_s=0):
        self.step_s = step_s
        self.fails = fails_in_samplers and os.getpid() != os.getpgrp()

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.normal(100, 1, 1).astype(np.float32)
        return {"x": self.x}, {}

    def step(self, action):
        time.sleep(self.step_s)
        if self.fails:
            raise OSError("the simulator is gone")
        return {"x": self.x}, float(action == (self.x[0] > 100)), True, False, {}


def pictured(**arguments):
    picture = gymnasium.spaces.Box(0, 255, (40, 40, 3), np.uint8)
    space = gymnasium.spaces.Dict(picture=picture, **Offset.observation_space)
    return gymnasium.wrappers.TransformObservation(
        Offset(**arguments), lambda seen: seen | {"picture": picture.high}, space
    )


class Arithmetic(envmeter.Trainer):
    """Its one weight is its action. Doubling the samples adds `data`, and the updates `updates`.

    The part from data fades by half with each round that the weight has behind it.
    """

    minibatch, epochs = 64, 2

    def restore(self, checkpoint, seed):
        self.weight, self.age = json.loads(checkpoint.read_text()) if checkpoint else (0.0, 0)

    def start(self, workers, envs, seed):
        self.workers, self.envs = workers, envs
        self.tell("start")
        if workers > 1 and Path(self.arguments.get("fails_while", "/no/file")).exists():
            raise OSError("not now")
        if self.arguments.get("dies_with") == workers:
            os.kill(os.getpid(), signal.SIGSEGV)

    def sample(self, steps):
        self.samples = self.workers * self.envs * steps
        prints = [self.fingerprint()] * self.workers
        if self.arguments.get("stale") and self.workers > 1:
            prints[-1] = "random weights"
        return envmeter.Rollout(self.samples, prints)

    def learn(self, minibatch, epochs):
        updates = epochs * math.ceil(self.samples / minibatch)
        given = {"data": 1.0, "updates": 0.0, "noise": 0.0, "step": 1.0} | self.arguments
        self.weight += given["data"] * math.log2(self.samples / 128) / 2**self.age
        self.weight += given["updates"] * math.log2(updates / 4) + given["step"]
        self.weight += given["noise"] * random.Random(random.random() + self.samples).gauss(0, 1)
        self.age += 1
        return updates

    def act(self, observations):
        return [[self.weight]] * len(observations)

    def fingerprint(self):
        return repr(self.weight)

    def save(self, stem):
        (path := stem.with_suffix(".json")).write_text(json.dumps([self.weight, self.age]))
        return path

    def stop(self):
        self.tell("stop")

    def signals(self):
        return 1.0 + self.age, 100.0

    def tell(self, word):
        if log := self.arguments.get("log"):
            with Path(log).open("a") as file:
                print(word, file=file)
