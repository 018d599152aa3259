"""Is the shared vector as fast as the cores allow, and does it leave nothing behind?"""

import os
import random
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from subprocess import DEVNULL, PIPE

import common
import gymnasium
import psutil
import subjects
from common import SUBJECTS, heading, interval, ratio, row

import envmeter
from envmeter import stats

SIZE = 16
TRAINER = """
import gymnasium, envmeter, sys
from multiprocessing.process import BaseProcess
def start_and_tell(process, start=BaseProcess.start):
    start(process)
    print(process.pid, flush=True)
BaseProcess.start = start_and_tell
gymnasium.make("Ant-v5").close()  # Importing MuJoCo can swallow Ctrl-C, with or without envmeter.
print("ready", flush=True)
envs = envmeter.SharedVectorEnv([lambda: gymnasium.make("Ant-v5")] * 6, 3, context=sys.argv[1])
envs.reset()
while True:
    envs.step(envs.action_space.sample())
"""


def speed():
    """`shared` x16 over the other backends, in one sweep. Targets: 1.6 over `sync` (1.3 on
    CartPole), 2 over `async`, and as near 0.95 of the ceiling as can be."""
    heading("Environment", "Over `SyncVectorEnv`", "Over `AsyncVectorEnv`", "Of the ceiling")
    for target in ("CartPole-v1", "LunarLander-v3", f"{SUBJECTS}:PurePython", "Ant-v5"):
        cases = [("shared", 2, SIZE), ("sync", 1, SIZE), ("async", 1, SIZE)]
        shared, *others = common.interleaved(target, [*cases, ("processes", 2, SIZE // 2)], 6, 0.6)
        row(target.rpartition(":")[2], *(ratio(each, shared, 2) for each in others))


def sb3():
    """`SharedVecEnv` of 16 over Stable-Baselines3's vectors, in turns. Target: 2 over Subproc."""
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

    heading("Environment", "Over `DummyVecEnv`", "Over `SubprocVecEnv`")
    kinds = envmeter.SharedVecEnv, DummyVecEnv, partial(SubprocVecEnv, start_method="fork")
    for name in ("CartPole-v1", "LunarLander-v3", "PurePython", "Ant-v5"):
        env_fn = getattr(subjects, name, partial(gymnasium.make, name))
        with ExitStack() as stack:
            vectors = [stack.enter_context(closing(kind([env_fn] * SIZE))) for kind in kinds]
            space = gymnasium.vector.utils.batch_space(vectors[0].action_space, SIZE)
            batches = [space.sample() for _ in range(251)]
            for vector in vectors:
                vector.reset()
            turns = [[_calls_a_second(each, batches) for each in vectors] for _ in range(11)]
        shared, *others = zip(*turns[1:], strict=True)
        row(name, *(ratio(each, shared, 2) for each in others))


def _calls_a_second(vector, batches, seconds=0.15):
    start = time.perf_counter()
    for calls, batch in enumerate(cycle(batches)):
        if (elapsed := time.perf_counter() - start) > seconds:
            return calls / elapsed
        vector.step(batch)
    return None


def training():
    """Whole PPO training on 16 of the 200 µs step, in turns. Target: 1.1 over the better vector."""
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

    kinds = envmeter.SharedVecEnv, DummyVecEnv, partial(SubprocVecEnv, start_method="fork")
    vectors = [kind([subjects.PurePython] * SIZE) for kind in kinds]
    shared, dummy, subproc = common.ppo_rates(vectors, turns=16)
    heading("`SharedVecEnv`, steps/s", "Over `DummyVecEnv`", "Over `SubprocVecEnv`")
    row(
        interval(stats.geometric_mean(shared), 0),
        ratio(dummy, shared, 2),
        ratio(subproc, shared, 2),
    )


def memory():
    """Anonymous memory of all processes over 10 million steps with infos. Target: no growth."""

    def env_fn():
        return gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make("CartPole-v1"))

    heading("Steps", "MB")
    with closing(envmeter.SharedVectorEnv([env_fn] * 50)) as vector:
        vector.reset(seed=0)
        batches = cycle([vector.action_space.sample() for _ in range(251)])
        for million in range(1, 11):
            for batch in islice(batches, 20_000):
                vector.step(batch)
            processes = [psutil.Process(), *psutil.Process().children()]
            if million in (1, 2, 5, 10):
                sizes = [each.memory_info() for each in processes]
                megabytes = sum(each.rss - each.shared for each in sizes) / 2**20
                row(f"{million} million", f"{megabytes:.2f}")


def kills():
    """A signal to the trainer, a child or the group, at a random moment. Target: nothing left."""
    rng, hung, left = random.Random(0), 0, 0
    before = set(Path("/dev/shm").iterdir())
    for _ in range(100):
        command = [sys.executable, "-c", TRAINER, rng.choice(["fork", "spawn", "forkserver"])]
        trainer = psutil.Popen(command, stdout=PIPE, stderr=DEVNULL, start_new_session=True)
        trainer.stdout.readline()
        while not trainer.children():
            time.sleep(0.001)
        time.sleep(rng.choice([0.05, 1.0]) * rng.random())
        victim = rng.choice(["trainer", "child", "group"])
        if victim == "group":
            os.killpg(trainer.pid, signal.SIGINT)
        elif victim == "child":
            # From outside, a helper of multiprocessing can look like a child of the vector.
            pids = [int(trainer.stdout.readline()) for _ in range(rng.choice([1, 2]))]
            psutil.Process(pids[-1]).kill()
        else:
            trainer.send_signal(rng.choice([signal.SIGKILL, signal.SIGTERM]))
        hung += bool(psutil.wait_procs([trainer], 20)[1])
        deadline = time.monotonic() + 10
        while (survivors := _in_session(trainer.pid)) and time.monotonic() < deadline:
            time.sleep(0.02)
        left += len(survivors)
        for each in survivors:
            each.kill()
        trainer.stdout.close()
    heading("Kills", "Hangs", "Processes left", "Files left in /dev/shm")
    row(100, hung, left, len(set(Path("/dev/shm").iterdir()) - before))


def _in_session(session):
    found = []
    for each in psutil.process_iter(["status"]):
        with suppress(OSError):
            if os.getsid(each.pid) == session and each.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(each)
    return found


if __name__ == "__main__":
    common.main(speed, sb3, training, memory, kills)
