"""Sound environments whose counts and costs are known by construction."""

import gc
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import gymnasium
import numpy as np
from gymnasium import spaces


class Walk(gymnasium.Env):
    """Episodes of `length` steps of a seeded random walk."""

    def __init__(self, length=5, step_ms=0, reset_ms=0, close_ms=0, frame_skip=1):
        self.observation_space = spaces.Box(-1e6, 1e6, (2,))
        self.action_space = spaces.Discrete(3)
        self.length, self.frame_skip = length, frame_skip
        self.step_ms, self.reset_ms, self.close_ms = step_ms, reset_ms, close_ms
        self.age = self.total = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        wait(self.reset_ms)
        self.age, self.place = 0, self.np_random.random()
        return self.observe(), {}

    def step(self, action):
        wait(self.step_ms)
        self.age += 1
        self.total += 1
        self.place += int(action) - 1 + self.np_random.random()
        return self.observe(), self.reward(action), self.age >= self.length, False, {}

    def observe(self):
        return np.array([self.place, self.age], np.float32)

    def reward(self, action):
        return float(action)

    def close(self):
        wait(self.close_ms)


def wait(ms):
    if ms:
        time.sleep(ms / 1000)


class SlowResets(Walk):
    def __init__(self):
        super().__init__(step_ms=1, reset_ms=200)

    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        self.length = self.np_random.integers(20, 80)
        return result


class Compiles(Walk):
    def step(self, action):
        wait(1000 if self.total < 2 else 1)
        return super().step(action)


class Threaded(Walk):
    """Like a matrix product with more BLAS threads than cores."""

    def __init__(self):
        from concurrent.futures import ThreadPoolExecutor

        super().__init__()
        self.count = len(os.sched_getaffinity(0)) + 2
        self.pools = [ThreadPoolExecutor(1) for _ in range(self.count)]
        self.matrix = np.ones((120, 120), np.int64)

    def step(self, action):
        for done in [pool.submit(np.matmul, self.matrix, self.matrix) for pool in self.pools]:
            done.result()
        return super().step(action)


class Team(Walk):
    """Its reward has an entry for each of two agents."""

    def reward(self, action):
        return [0.0, 1.0]


class Locked(Walk):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


class Parent(Walk):
    """Starts a process of its own, which a daemon may not."""

    def __init__(self):
        super().__init__()
        child = multiprocessing.get_context("fork").Process(target=int)
        child.start()
        child.join()


class Masked(Walk):
    """Nine actions, of which two are legal; `where` says where the mask is."""

    def __init__(self, where):
        super().__init__(length=7)
        self.where, self.action_space = where, spaces.Discrete(9)
        if where == "observation":
            mask = spaces.MultiBinary(9)
            self.observation_space = spaces.Dict(x=self.observation_space, action_mask=mask)
        if where == "method":
            self.action_masks = self.legal

    def legal(self):
        return np.isin(np.arange(9), [self.age % 9, (self.age + 4) % 9]).astype(np.int8)

    def observe(self):
        plain = super().observe()
        return {"x": plain, "action_mask": self.legal()} if self.where == "observation" else plain

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0], self.info()

    def step(self, action):
        assert self.legal()[action], f"illegal action {action}"
        return *super().step(action)[:4], self.info()

    def info(self):
        return {
            "info": {"action_mask": self.legal()},
            "list": {"action_mask": [*self.legal()]},
        }.get(self.where, {})


class MaskedParts(Walk):
    """A MultiDiscrete action with one flat mask, as sb3-contrib has it."""

    def __init__(self):
        super().__init__()
        self.action_space = spaces.MultiDiscrete([2, 3])

    def action_masks(self):
        return np.array([False, True, True, False, True])

    def step(self, action):
        assert action[0] == 1
        assert action[1] != 1
        return super().step(action[1])


class Nested(Walk):
    def __init__(self):
        super().__init__()
        parts = spaces.Tuple([spaces.Box(-1, 1, (2,)), spaces.MultiBinary(3)])
        self.action_space = spaces.Dict(go=spaces.Discrete(3), parts=parts, say=spaces.Text(4))

    def step(self, action):
        assert self.action_space.contains(action)
        return super().step(action["go"])


class OldStyle:
    """Four values from `step`, and a two-element observation that looks like a pair."""

    action_space = spaces.Discrete(2)

    def reset(self):
        self.age = 0
        return (0.0, 1.0)

    def step(self, action):
        self.age += 1
        return (0.0, 1.0), 0.0, self.age == 5, {}


class OldStyleWithSeed(OldStyle):
    def reset(self, seed=None):
        return super().reset()


def vector(num_envs=3, mode="NextStep", length=5):
    return gymnasium.vector.SyncVectorEnv([lambda: Walk(length)] * num_envs, autoreset_mode=mode)


def three():
    return vector(3)


class Dialogue:
    """No known API: typed actions, and a result of its own kind."""

    def reset(self, topic=0):
        self.topic = topic
        self.step("hello")  # An inner call, which is no step of the script's.

    def step(self, words):
        time.sleep(0.0002)
        return self.topic


def converse(env, index):
    env.reset(index)
    for words in ("one", "two", "three"):
        assert env.step(words) == index, "another conversation leaked into this one"


def note_index(env, index):
    converse(env, index)
    with open(os.environ["INDEX_FILE"], "a") as file:  # noqa: PTH123
        file.write(f"{index}\n")


def slow_policy(observation):
    wait(5)
    return np.zeros(len(observation), int) if observation.ndim == 2 else 0


class FixedMaze(Walk):
    """Nothing in play is random; the generator only laid the maze out. Observations are lists."""

    def __init__(self, worker_index=0):
        super().__init__()
        self.rng = np.random.default_rng(0)
        self.tasks, self.place = self.rng.random(3), worker_index

    def actions(self, state):
        return [0, 1, 2]

    def reset(self, *, seed=None, options=None):
        self.age = 0
        return [self.place, 0.0], {}

    def step(self, action):
        self.age += 1
        return [self.place, float(self.age)], 0.0, self.age == 5, False, {}


class LateCost(Walk):
    """Episodes of 100 steps of 1 ms, the last ten of which take `late` ms."""

    def __init__(self, late=1):
        super().__init__(length=100)
        self.late = late

    def reward(self, action):
        wait(self.late if self.age > 90 else 1)
        return 0.0


class Paced(Walk):
    """A control loop of 50 Hz, which catches up after a delay."""

    due = None

    def reward(self, action):
        now = time.perf_counter()
        self.due = (self.due or now) + 0.02
        time.sleep(max(self.due - now, 0))
        return 0.0


class Sandbox(Walk):
    def reward(self, action):
        subprocess.run([sys.executable, "-I", "-S", "-c", "sum(range(10**6))"], check=True)
        return 0.0


class Collects(Walk):
    def __init__(self):
        super().__init__()
        self.heap = [[number] for number in range(50_000)]

    def reward(self, action):
        gc.collect()
        return 0.0


class TwoObjectives(Walk):
    def reward(self, action):
        return np.float32([action == 1, -2 * (action == 2)])


class SeededAtBirth:
    """The old API, seeded only by its constructor, with look-alike spaces: as in Crafter."""

    action_space = SimpleNamespace(n=2)
    observation_space = SimpleNamespace(low=0, high=1, shape=(3,))

    def __init__(self, seed=None):
        self.dice = np.random.default_rng(seed)

    def reset(self):
        self.age = 0
        return self.dice.random(3)

    def step(self, action):
        self.age += 1
        return self.dice.random(3), 1.0, self.age == 5, {}


def never_seeded():
    return SeededAtBirth()


class UsesForkServer(Walk):
    def __init__(self):
        super().__init__()
        child = multiprocessing.get_context("forkserver").Process(target=int)
        child.start()
        child.join()


class HalfPorted(Walk):
    """It follows Gymnasium, but keeps a parameter of the old Gym. Its info changes its type."""

    def reset(self, seed=None, return_info=True, options=None):
        return super().reset(seed=seed)

    def step(self, action):
        return *super().step(action)[:4], {"found": [1, 2] if self.np_random.integers(2) else 0}


class Unseedable:
    """It steps as Gymnasium does, but its reset takes no seed."""

    action_space = observation_space = spaces.Discrete(2)

    def reset(self):
        self.age = 0
        return 0, {}

    def step(self, action):
        self.age += 1
        return 0, 1.0, self.age == 5, False, {}
