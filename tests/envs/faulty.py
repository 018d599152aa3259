"""Environments with one fault each."""

import ctypes
import fcntl
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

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
