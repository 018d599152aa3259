"""Is the shared vector as fast as the cores allow, and does it leave nothing behind?"""

import os
import random
import signal
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from subprocess import DEVNULL, PIPE, check_output

import common
import gymnasium
import numpy as np
import psutil
import subjects
from common import SUBJECTS, heading, interval, ratio, row

import envmeter
from envmeter import stats

SIZE, KILLS = 16, 500
TRAINER = """
import gymnasium, envmeter, sys
gymnasium.make("Ant-v5").close()  # Importing MuJoCo can swallow Ctrl-C, with or without envmeter.
print("ready", flush=True)
envs = envmeter.SharedVectorEnv([lambda: gymnasium.make("Ant-v5")] * 6, 3, context=sys.argv[1])
envs.reset()
while True:
    envs.step(envs.action_space.sample())
"""
STARTER = """
import sys, time
from pkgutil import resolve_name
from stable_baselines3.common.env_util import make_vec_env
if __name__ == "__main__":
    start = time.perf_counter()
    envs = make_vec_env("LunarLander-v3", int(sys.argv[2]), vec_env_cls=resolve_name(sys.argv[1]))
    envs.reset()
    print(time.perf_counter() - start)
    envs.close()
"""


def speed():
    """`shared` x16 over the other backends, in one sweep. Target: 0.9 of the ceiling, for steps
    of 200 µs or more."""
    heading("Environment", "Over `SyncVectorEnv`", "Over `AsyncVectorEnv`", "Of the ceiling")
    for target in ("CartPole-v1", "LunarLander-v3", f"{SUBJECTS}:PurePython", "Ant-v5"):
        cases = [("shared", 2, SIZE), ("sync", 1, SIZE), ("async", 1, SIZE)]
        shared, *others = common.interleaved(target, [*cases, ("processes", 2, SIZE // 2)], 6, 0.6)
        row(target.rpartition(":")[2], *(ratio(each, shared, 2) for each in others))


def sb3():
    """`SharedVecEnv` of 16 over Stable-Baselines3's vectors, in turns. Target: 1.4 over
    `DummyVecEnv` on LunarLander."""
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


def _calls_a_second(vector, batches, seconds=0.15, model_s=0.0):
    start = time.perf_counter()
    for calls, batch in enumerate(cycle(batches)):
        if (elapsed := time.perf_counter() - start) > seconds:
            return calls / elapsed
        vector.step(batch)
        if model_s:
            time.sleep(model_s)
    return None


def peers():
    """Batches of 16 over `SyncVectorEnv`'s, in turns. Target: no peer for Python is ahead."""
    sys.path += map(str, (common.VENVS / "puffer").glob("lib/*/site-packages"))
    heading("Step", "Model", "Shared", "Two in turns", "PufferLib", "Its pool", "EnvPool")
    for name in ("CartPole-v1", "LunarLander-v3", "PurePython", "Uneven"):
        with ExitStack() as stack:
            vectors = {
                label: stack.enter_context(_paused(make)) for label, make in _peers(name).items()
            }
            batches = np.random.default_rng(0).integers(2, size=(251, SIZE), dtype=np.int32)
            for model_ms in (0, 1):
                turn = partial(_turn, batches=batches, model_s=model_ms / 1000)
                turns = [[turn(*each) for each in vectors.values()] for _ in range(11)]
                rates = dict(zip(vectors, zip(*turns[1:], strict=True), strict=True))
                rates["puffer"] = max(rates["puffer serial"], rates["puffer lockstep"], key=sum)
                shown = map(rates.get, ("shared", "in turns", "puffer", "puffer pool", "envpool"))
                cells = (ratio(rates["sync"], each, 2) if each else "" for each in shown)
                row(name, f"{model_ms} ms" if model_ms else "none", *cells)


def _peers(name):
    """What makes each vector. PufferLib's pool holds 32, and returns the first 16 that are done."""
    import envpool
    from pufferlib import emulation, vector

    env_fn = getattr(subjects, name, partial(gymnasium.make, name))
    puffer = partial(vector.make, lambda: emulation.GymnasiumPufferEnv(env_fn()), num_envs=SIZE)
    cores = len(os.sched_getaffinity(0))
    spread = partial(puffer, backend=vector.Multiprocessing, num_workers=cores, overwork=True)
    makers = {
        "sync": partial(gymnasium.vector.SyncVectorEnv, [env_fn] * SIZE),
        "shared": partial(envmeter.SharedVectorEnv, [env_fn] * SIZE),
        "in turns": partial(_TwoInTurns, [env_fn] * SIZE),
        "puffer serial": partial(puffer, backend=vector.Serial),
        "puffer lockstep": spread,
        "puffer pool": partial(spread, num_envs=2 * SIZE, batch_size=SIZE),
    }
    if name in envpool.list_all_envs():
        makers["envpool"] = partial(envpool.make_gymnasium, name, num_envs=SIZE)
    return makers


class _TwoInTurns:
    """Our answer to a pool of 32: one vector steps while the model is busy with the other."""

    def __init__(self, env_fns):
        self._vectors = [envmeter.SharedVectorEnv(env_fns) for _ in range(2)]

    def reset(self):
        for vector in self._vectors:
            vector.reset()
        vector.step_async(vector.action_space.sample())

    def step(self, actions):
        self._vectors[0].step_async(actions)
        self._vectors.reverse()
        return self._vectors[0].step_wait()

    def close(self):
        for vector in self._vectors:
            vector.close()


@contextmanager
def _paused(make):
    """Yield a vector and its processes. They run only in their turn, since PufferLib's spin."""
    others = set(psutil.Process().children())
    with closing(make()) as vector:
        vector.reset()
        processes = set(psutil.Process().children()) - others
        _signal(processes, signal.SIGSTOP)
        try:
            yield vector, processes
        finally:
            _signal(processes, signal.SIGCONT)


def _turn(vector, processes, **settings):
    _signal(processes, signal.SIGCONT)
    _calls_a_second(vector, seconds=0.02, **settings)  # A pool may have a batch waiting.
    rate = _calls_a_second(vector, **settings)
    _signal(processes, signal.SIGSTOP)
    return rate


def _signal(processes, number):
    for process in processes:
        process.send_signal(number)


def start():
    """From the constructor to the first reset, in new trainers. Target: no slower than Subproc."""
    heading("Environments", "`SharedVecEnv`, s", "`SubprocVecEnv`, s", "Ratio")
    Path("starter.py").write_text(STARTER)
    for size in (2, SIZE):
        kinds = "envmeter:SharedVecEnv", "stable_baselines3.common.vec_env:SubprocVecEnv"
        commands = [[sys.executable, "starter.py", kind, str(size)] for kind in kinds]
        turns = [[float(check_output(each)) for each in commands] for _ in range(4)]
        ours, theirs = zip(*turns, strict=True)
        means = (f"{stats.geometric_mean(each)[0]:.2f}" for each in (ours, theirs))
        row(size, *means, ratio(theirs, ours, 2))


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
    for _ in range(KILLS):
        command = [sys.executable, "-c", TRAINER, rng.choice(["fork", "spawn"])]
        trainer = psutil.Popen(command, stdout=PIPE, stderr=DEVNULL, start_new_session=True)
        trainer.stdout.readline()
        while not trainer.children():
            time.sleep(0.001)
        time.sleep(rng.choice([0.05, 1.0]) * rng.random())
        victim = rng.choice(["trainer", "child", "group"])
        if victim == "group":
            os.killpg(trainer.pid, signal.SIGINT)
        elif victim == "child":
            rng.choice(trainer.children()).kill()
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
    row(KILLS, hung, left, len(set(Path("/dev/shm").iterdir()) - before))


def _in_session(session):
    found = []
    for each in psutil.process_iter(["status"]):
        with suppress(OSError):
            if os.getsid(each.pid) == session and each.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(each)
    return found


if __name__ == "__main__":
    common.main(speed, sb3, peers, start, training, memory, kills)
