"""Environments with one fault each."""

import collections
import ctypes
import fcntl
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np

from envs.known import Dialogue, Walk

IMPORTED_IN = os.getpid()


def misbehave(how):
    print("last words")
    if how == "raise":
        raise RuntimeError("boom")
    if how == "exit":
        os._exit(7)
    if how == "sys.exit":
        sys.exit(7)
    if how == "segfault":
        ctypes.string_at(0)
    if how == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(600)


class Breaks(Walk):
    """Goes wrong in one phase; with `company`, only from that instance of its process on."""

    built = 0

    def __init__(self, how, phase="step", at=500, company=1):
        super().__init__()
        Breaks.built += 1
        self.how, self.phase, self.at = how, phase * (Breaks.built >= company), at
        self.reach("init")

    def reach(self, phase):
        if phase == self.phase:
            misbehave(self.how)

    def reset(self, *, seed=None, options=None):
        self.reach("reset")
        return super().reset(seed=seed)

    def step(self, action):
        if self.total == self.at:
            self.reach("step")
        return super().step(action)

    def close(self):
        self.reach("close")


class BreaksInChild(Breaks):
    def __init__(self, how):
        super().__init__(how, "step" if os.getpid() != os.getpgrp() else "never")


class BreaksInFirstChild(Breaks):
    """Children that crash at the same moment garble each other's stacks."""

    def __init__(self, how):
        is_first = multiprocessing.current_process().name.endswith("-0")
        super().__init__(how, "step" if is_first else "never")


class SharedPosition(Walk):
    position = [0.0]

    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        self.position[0] = self.place
        return result

    def step(self, action):
        self.place = self.position[0]
        result = super().step(action)
        self.position[0] = self.place
        return result


class SharedFile(Walk):
    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        Path("position").write_text(str(self.place))
        return result

    def reward(self, action):
        return float(Path("position").read_text() or 0)


class MerelyRandom(Walk):
    def __init__(self, chance=1.0):
        super().__init__()
        self.chance = chance

    def reward(self, action):
        return random.random() if random.random() < self.chance else 0.0


class SharedDialogue(Dialogue):
    shared = [0]

    def reset(self, topic=0):
        self.shared[0] = topic

    def step(self, words):
        time.sleep(0.0002)
        return self.shared[0]


class Lonely(Walk):
    alive = False

    def __init__(self):
        if Lonely.alive:
            raise RuntimeError("only one simulator a process")
        Lonely.alive = True
        super().__init__()

    def close(self):
        Lonely.alive = False


class TakesLock(Walk):
    def __init__(self, number=0):
        super().__init__()
        self.file = Path(f"lock{number}").open("w")  # noqa: SIM115
        fcntl.flock(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def close(self):
        self.file.close()


def with_own_lock(worker_index):
    return TakesLock(worker_index)


class DiesInFork(Walk):
    def step(self, action):
        if os.getpid() != IMPORTED_IN:
            os.abort()
        return super().step(action)


class ForgetsHelper(Walk):
    """Its helper leaves the process group, and it keeps shared memory too."""

    def __init__(self, step_ms=0):
        from multiprocessing.shared_memory import SharedMemory

        super().__init__(step_ms=step_ms)
        helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
        self.memory = SharedMemory(create=True, size=4096)
        with Path("started").open("a") as file:
            file.write(f"{os.getpid()} {helper.pid} {self.memory.name}\n")


class Chatty(Walk):
    def step(self, action):
        print("x" * 10_000)
        return super().step(action)


class Hostile(Walk):
    TEXT = "=1+1 <script>alert(1)</script> [bold]x[/bold] \x1b[2J | ``` *a* привет"

    def step(self, action):
        raise RuntimeError(self.TEXT + os.environ.get("MY_API_TOKEN", ""))


class Needs(Walk):
    def __init__(self, **anything):
        super().__init__()
        self.ballast = np.zeros(1)


class IgnoresSeed(Walk):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=random.getrandbits(30))


class FixedSeed(Walk):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=42)


class OwnGenerator(Walk):
    """Every worker draws the same sequence of episodes."""

    def __init__(self):
        super().__init__()
        self.np_random = np.random.default_rng(0)

    def reset(self, *, seed=None, options=None):
        return super().reset()


class Stale(Walk):
    def reward(self, action):
        return float(self.total if self.age == 3 else 0)


class NoisyAction(Walk):
    def reward(self, action):
        return random.random() if action == 2 else 0.0


class NotANumber(Walk):
    def __init__(self):
        super().__init__(length=50)

    def reward(self, action):
        return float("nan") if self.age == 37 else 0.0


class Escapes(Walk):
    def __init__(self):
        super().__init__()
        self.observation_space = gymnasium.spaces.Box(-100, np.float32([100, 3]))


class Aliased(Walk):
    def __init__(self):
        super().__init__()
        self.array = np.zeros(2, np.float32)

    def observe(self):
        self.array[:] = super().observe()
        return self.array


class Hoards(Walk):
    def __init__(self, most=None):
        super().__init__()
        self.kept = collections.deque(maxlen=most)

    def reset(self, *, seed=None, options=None):
        self.kept.append(b"x" * 256 * 1024 + os.urandom(1))
        return super().reset(seed=seed)


class KeepsFiles(Walk):
    def reset(self, *, seed=None, options=None):
        os.open(os.devnull, os.O_RDONLY)
        return super().reset(seed=seed)


class SlowsDown(Walk):
    def __init__(self):
        super().__init__()
        self.bodies = []

    def reset(self, *, seed=None, options=None):
        self.bodies += [1] * 20
        return super().reset(seed=seed)

    def step(self, action):
        sum(each for each in self.bodies)
        return super().step(action)


class CopiesBadly(Walk):
    def __init__(self, pay=1.0):
        super().__init__(length=100)
        self.pay = pay

    def reward(self, action):
        return self.pay * action

    def __deepcopy__(self, memo):
        twin = CopiesBadly()
        twin.reset(seed=0)
        return twin


class Truncated(Walk):
    """Its space says whole numbers, so a vector cuts the fractions off."""

    def __init__(self):
        super().__init__()
        self.observation_space = gymnasium.spaces.Box(-1e6, 1e6, (2,), np.int64)

    def observe(self):
        return [self.place, self.age]


class BadAction(Walk):
    """Action 1 goes wrong: always, or only at one age."""

    def __init__(self, how, age=None):
        super().__init__(length=100)
        self.how, self.only_at = how, age

    def step(self, action):
        if action == 1 and self.only_at in (None, self.age):
            misbehave(self.how)
        return super().step(action)


class SharedDeck(Walk):
    deck = []

    def reset(self, *, seed=None, options=None):
        self.deck[:] = range(5)
        return super().reset(seed=seed)

    def step(self, action):
        self.deck.pop()
        return super().step(action)


class NewGeneratorEachReset(Walk):
    def reset(self, *, seed=None, options=None):
        self.dice = np.random.default_rng(seed)
        return super().reset(seed=seed)

    def reward(self, action):
        return self.dice.random()


class SetOrder(Walk):
    def reward(self, action):
        return float(list({"north", "south", "east", "west", "up", "down"}).index("north"))


class ReadsTheClock(Walk):
    def reward(self, action):
        return time.perf_counter() % 1


class OneEpisode(Walk):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=7 if seed is None else seed)


class SeedsGlobalsWhenAsked(Walk):
    def reset(self, *, seed=None, options=None):
        if seed is not None:
            random.seed(seed)
        return super().reset(seed=seed)


class TakesTurnsWithBuffers(Walk):
    def __init__(self):
        super().__init__()
        self.observation_space = gymnasium.spaces.Dict(lidar=self.observation_space)
        self.buffers = collections.deque(np.zeros(2, np.float32) for _ in range(3))

    def observe(self):
        self.buffers.rotate()
        self.buffers[0][:] = super().observe()
        return {"lidar": self.buffers[0]}


class HoardsEachStep(Walk):
    kept = []

    def reward(self, action):
        self.kept.append(os.urandom(1) * 20 * 1024)
        return 1.0


class Awkward(Walk):
    """Its data is sound, and badly suited to learning: each flaw is only advice."""

    def __init__(self):
        super().__init__(length=30)
        self.observation_space = gymnasium.spaces.Box(-1e6, 1e6, (3,))

    def observe(self):
        return np.float32([self.place, 0, 1000 * self.age])


class FlakyJudge(Walk):
    """Only an episode of nothing but 2s is paid, and then by chance."""

    def __init__(self):
        super().__init__(length=40)

    def reset(self, *, seed=None, options=None):
        self.right = True
        return super().reset(seed=seed)

    def reward(self, action):
        self.right &= action == 2
        return random.random() if self.right and self.age == self.length else 0.0


def solve(observation):
    return 2


def solve_episode(env, index):
    env.reset()
    while not env.step(2)[2]:
        pass


class LosesFinals(gymnasium.vector.SyncVectorEnv):
    def __init__(self, how="drops"):
        super().__init__(
            [lambda: gymnasium.wrappers.TimeLimit(Walk(99), 5)] * 2, autoreset_mode="SameStep"
        )
        self.how = how
        if how == "denies":
            self.metadata["autoreset_mode"] = gymnasium.vector.AutoresetMode.NEXT_STEP

    def step(self, actions):
        observations, *rest, info = super().step(actions)
        if self.how == "overwrites" and "final_obs" in info:
            info["final_obs"][:] = list(observations)
        if self.how == "nests" and "final_obs" in info:
            info["final_obs"][:] = [{"state": final} for final in info["final_obs"]]
        return observations, *rest, {} if self.how in ("drops", "denies") else info


class BreaksWhenPaused(Walk):
    """A client that gives up once its heartbeat has been stopped by a signal."""

    def __init__(self):
        super().__init__()
        self.lost = False
        signal.signal(signal.SIGCONT, lambda *_: setattr(self, "lost", True))

    def step(self, action):
        if self.lost:
            raise ConnectionError("heartbeat lost")
        return super().step(action)


class BreaksWhenForked(Walk):
    def __init__(self):
        if "boot.py" in Path(f"/proc/{os.getppid()}/cmdline").read_text():
            raise OSError("the context belongs to another process")
        super().__init__()


class OneBadOperation(Walk):
    def __init__(self):
        super().__init__(length=20)
        self.action_space = gymnasium.spaces.Dict(
            tool=gymnasium.spaces.Discrete(4), colour=gymnasium.spaces.Discrete(3)
        )

    def step(self, action):
        if action["tool"] == 3 and self.age:
            raise IndexError("nothing is selected")
        return super().step(action["colour"])
