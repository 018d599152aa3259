"""Environments that mishandle observations or actions. `reports.toml` gives their reports."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))  # A target is loaded by its path.
from point_mass import PointMass


class SpaceOmitsWaypoint(PointMass):
    """The observation ends in a second waypoint, which its space does not count."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        self.observation_space = gym.spaces.Box(-1, 1, (6 if fixed else 4,), np.float32)

    def observe(self):
        return np.concatenate([super().observe(), -self.goal], dtype=np.float32)


class ObservesBeforeActing(PointMass):
    """`step` reads the state before it applies the action."""

    def step(self, action):
        before = self.observe()
        after, *rest = super().step(action)
        return (after if self.fixed else before), *rest


class TargetFieldLags(PointMass):
    """The direction to the goal is computed from the previous position. The rest is current."""

    def place(self, generator):
        super().place(generator)
        self.previous_position = self.position

    def move(self, action):
        self.previous_position = self.position
        super().move(action)

    def observe(self):
        origin = self.position if self.fixed else self.previous_position
        return np.concatenate([self.position, (self.goal - origin) / 2], dtype=np.float32)


class ReturnsLiveBoard(PointMass):
    """The observation holds the environment's own board, which the next step redraws."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        board_space = gym.spaces.Box(0, 2, (11, 11), np.int64)
        self.observation_space = gym.spaces.Dict(board=board_space, places=self.observation_space)
        self.board = np.zeros((11, 11), np.int64)

    def observe(self):
        self.board.fill(0)
        for piece, place in enumerate([self.goal, self.position], start=1):
            row, column = np.rint(5 * place + 5).astype(int)
            self.board[row, column] = piece
        board = self.board.copy() if self.fixed else self.board
        return {"board": board, "places": super().observe()}


class RenderRefreshesKinematics(PointMass):
    """The controller starts from a cached position, one substep old, which rendering refreshes."""

    def __init__(self, fixed=False, render_mode="rgb_array"):
        super().__init__(fixed)
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": 25}
        self.render_mode = render_mode

    def place(self, generator):
        super().place(generator)
        self.cached_position = self.position

    def move(self, action):
        target = np.clip(self.cached_position + 0.1 * np.clip(action, -1, 1), -1, 1)
        self.cached_position = self.position + 0.95 * (target - self.position)
        self.position = target

    def render(self):
        if not self.fixed:
            self.cached_position = self.position
        frame = np.zeros((33, 33, 3), np.uint8)
        row, column = np.rint(16 * self.position + 16).astype(int)
        frame[row, column] = 255
        return frame


class ScalesActionInPlace(PointMass):
    """`step` scales the caller's array from relative units to metres."""

    def move(self, action):
        displacement = np.array(action) if self.fixed else action
        displacement *= 0.1
        self.position = np.clip(self.position + displacement, -1, 1)


class ClearsActionObject(PointMass):
    """`step` applies a structured action, and then overwrites it with the one that does nothing."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        self.action_space = gym.spaces.Dict(push=self.action_space)

    def move(self, action):
        super().move(action["push"])
        if not self.fixed:
            action["push"] = np.zeros(2, np.float32)


class AppliesActionLate(PointMass):
    """Actions wait in a queue, into which the reset has already put one."""

    def place(self, generator):
        super().place(generator)
        self.queue = [] if self.fixed else [np.zeros(2)]

    def move(self, action):
        self.queue.append(np.array(action))
        super().move(self.queue.pop(0))


class FollowsDefaultSchedule(PointMass):
    """The simulator follows its built-in schedule, and never reads the action."""

    def move(self, action):
        scheduled = 0.3 * np.array([np.sin(self.steps / 4), np.cos(self.steps / 4)])
        super().move(action if self.fixed else scheduled)
