"""An environment with a known delay in each phase, and wrappers of known cost."""

import time
from contextlib import contextmanager
from pathlib import Path

import gymnasium

from envs.known import Walk

DELAYS_MS = {
    "python_imports": 150,
    "task_config": 60,
    "app_launch": 200,
    "env_creation": 120,
    "first_reset": 80,
    "first_step": 40,
    "close": 100,
}


def config():
    time.sleep(DELAYS_MS["task_config"] / 1000)
    return {"gravity": 3}


@contextmanager
def launch(cfg):
    time.sleep(DELAYS_MS["app_launch"] / 1000)
    yield
    Path("left").write_text(str(cfg["gravity"]))


class Part:
    def __init__(self):
        self.ballast = b"x" * 30 * 2**20


def build_scene():
    total = 0
    for each in range(1_000_000):
        total += each


class Phased(Walk):
    startup_timings = {"scene_creation": 0.03, "absent": None}

    def __init__(self, cfg=None, scene=False):
        import envs.slow_import  # noqa: F401

        super().__init__(step_ms=DELAYS_MS["first_step"], reset_ms=DELAYS_MS["first_reset"])
        self.close_ms, self.part = DELAYS_MS["close"], Part()
        build_scene() if scene else time.sleep(DELAYS_MS["env_creation"] / 1000)


class Costly(gymnasium.Wrapper):
    def step(self, action):
        time.sleep(0.02)
        return self.env.step(action)


def wrapped():
    return gymnasium.wrappers.RecordEpisodeStatistics(Costly(Walk(step_ms=1, reset_ms=1)))
