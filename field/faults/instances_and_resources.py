"""Environments that share state or hold on to resources. `reports.toml` gives their reports."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))  # A target is loaded by its path.
from point_mass import PointMass

DEFAULT_ROBOT = SimpleNamespace(position=np.zeros(2))
PHYSICS_CLIENTS = []
UNFREED_SHAPES = []


class CopyIsRebuilt(PointMass):
    """A deep copy is built anew from the constructor's arguments, without the state."""

    def __setstate__(self, state):
        self.__init__(state["fixed"])
        if self.fixed:
            self.__dict__.update(state)


class SharesDefaultRobot(PointMass):
    """The robot is a default argument, so all instances of a process drive the same one."""

    def __init__(self, fixed=False, robot=DEFAULT_ROBOT):
        self.robot = SimpleNamespace() if fixed else robot
        super().__init__(fixed)

    @property
    def position(self):
        return self.robot.position

    @position.setter
    def position(self, value):
        self.robot.position = value


class CommandsFirstClient(PointMass):
    """The motor command names no physics client, and so goes to the first one that is open."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        if not fixed:
            PHYSICS_CLIENTS.append(self)

    def move(self, action):
        PointMass.move(self if self.fixed else PHYSICS_CLIENTS[0], action)

    def close(self):
        if self in PHYSICS_CLIENTS:
            PHYSICS_CLIENTS.remove(self)


class LeaksTrackTiles(PointMass):
    """Each reset builds 300 track tiles, whose shapes the physics library never frees."""

    def place(self, generator):
        super().place(generator)
        self.tiles = [bytearray(150) for _ in range(300)]
        if not self.fixed:
            UNFREED_SHAPES.extend(self.tiles)


class LeavesEngineRunning(PointMass):
    """The game engine is a child process that nothing stops. This one ends after two minutes."""

    def __init__(self, fixed=False):
        super().__init__(fixed)
        silent = subprocess.DEVNULL
        self.engine = subprocess.Popen(["sleep", "120"], stdin=silent, stdout=silent, stderr=silent)

    def __getstate__(self):
        return {**self.__dict__, "engine": None}  # A copy does not own the process.

    def close(self):
        if self.fixed and self.engine:
            self.engine.terminate()
            self.engine.wait()


class StopsWorkersLate(gym.vector.AsyncVectorEnv):
    """A vector whose workers end when it is garbage collected, and not when it is closed."""

    def __init__(self, num_envs=2, fixed=False):
        self.fixed = fixed
        super().__init__([partial(gym.make, "CartPole-v1")] * num_envs)

    def close(self, **arguments):
        if self.fixed:
            super().close(**arguments)

    def __del__(self):
        if hasattr(self, "_state"):
            super().close(terminate=True)


class SecondCloseFails(PointMass):
    """`close` disconnects from the physics server without asking whether it is still connected."""

    connected = True

    def close(self):
        if not self.connected and not self.fixed:
            raise ConnectionError("The physics server is not connected.")
        self.connected = False
