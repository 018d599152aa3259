"""Environments for the vectors: one that uses all that a vector carries, and some that fail."""

import os
import random
import signal
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

INFOS = ("none", "numbers", "mixed", "sparse", "rich", "reused")


class Varied(gymnasium.Env):
    """Its data follows from its seed and its actions, and `log` holds every action as it came."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}
    render_mode = "rgb_array"

    def __init__(self, observation_space, action_space, longest=5, infos="none"):
        self.observation_space, self.action_space = observation_space, action_space
        self.longest, self.infos = longest, infos
        self.log, self.steps, self.gain = [], 0, 1.0
        self._reused = {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self._length = 0, self.np_random.integers(1, self.longest + 1)
        info = self._info()
        return self._observe(), {**info, **options} if options else info

    def step(self, action):
        self.log.append(action)
        self.steps += 1
        ends, cut = self.steps >= self._length, self.np_random.random() < 0.5
        reward = self.gain * self.np_random.normal()
        return self._observe(), reward, ends and not cut, bool(ends and cut), self._info()

    def render(self):
        return np.full((4, 4, 3), self.steps, np.uint8)

    def scaled(self, value, by=1):
        return self.gain * value * by

    def _observe(self):
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        return self.observation_space.sample()

    def _info(self):
        draw = self.np_random.random()
        if self.infos == "numbers":
            return {"x": draw, "n": self.steps, "ok": draw > 0.5, "small": np.float32(draw)}
        if self.infos == "mixed":  # The first environment's type decides that of the batch.
            return {
                "x": draw if draw > 0.2 else 1,
                "flag": np.bool_(draw > 0.5) if draw > 0.8 else 2,
            }
        if self.infos == "sparse":
            return {"x": draw} if draw > 0.3 else {}
        if self.infos == "rich":
            return {
                "text": f"{draw}",
                "array": np.full(2, draw),
                "inner": {"x": draw},
                "none": None,
            }
        if self.infos == "reused":
            self._reused.update(x=draw, n=self.steps)
            return self._reused
        return {}


class Unpicklable(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


class Troubled(gymnasium.Env):
    """Does what `trouble` names, in its constructor, its step or its close."""

    observation_space = spaces.Box(0, np.inf, (1,), np.float64)
    action_space = spaces.Discrete(2)

    def __init__(self, trouble=None, closed_in=None):
        self.trouble, self.closed_in, self.steps = trouble, closed_in, 0
        if trouble == "constructor":
            raise LookupError("no such level")

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.zeros(1), {}

    def step(self, action):
        trouble, self.trouble = self.trouble, None
        self.steps += 1
        if trouble == "raise":
            self.break_down()
        if trouble == "unpicklable":
            raise Unpicklable("this", "that")
        if trouble == "exit":
            os._exit(7)
        if trouble == "crash with a child" and os.fork() == 0:
            time.sleep(5)  # It holds the channel open.
            os._exit(0)
        if trouble in ("crash", "crash with a child"):
            os.kill(os.getpid(), signal.SIGKILL)
        if trouble == "interrupt":
            os.kill(os.getppid(), signal.SIGINT)
            time.sleep(0.3)
        if trouble == "hang":
            print("stuck", flush=True)
            time.sleep(600)
        return np.full(1, float(self.steps)), 0.0, False, False, {}

    def break_down(self):
        raise ZeroDivisionError("the wheel came off")

    def pid(self):
        return os.getpid()

    def global_draws(self):
        return random.random(), np.random.random()

    def close(self):
        if self.closed_in:
            Path(self.closed_in, f"{os.getpid()}-{id(self)}").touch()
        if self.trouble == "close":
            raise OSError("the simulator is gone")
