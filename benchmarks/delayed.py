"""An environment with a known delay in each phase. It imports nothing that would add to them."""

import time
from contextlib import contextmanager

DELAYS_MS = {
    "python_imports": 150,
    "task_config": 60,
    "app_launch": 200,
    "env_creation": 120,
    "first_reset": 80,
    "first_step": 40,
    "close": 100,
}


def guilty(phase):
    end = time.perf_counter() + DELAYS_MS[phase] / 1000
    while time.perf_counter() < end:
        for _ in range(200):
            pass


guilty("python_imports")


def config():
    guilty("task_config")


@contextmanager
def launch():
    guilty("app_launch")
    yield


class Space:
    def sample(self):
        return 0


class Delayed:
    action_space = Space()

    def __init__(self):
        guilty("env_creation")

    def reset(self, seed=None):
        guilty("first_reset")
        return 0, {}

    def step(self, action):
        guilty("first_step")
        return 0, 0.0, False, False, {}

    def close(self):
        guilty("close")
