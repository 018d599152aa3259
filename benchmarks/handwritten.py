"""The loop that a careful engineer would write for each library. Nothing here uses envmeter.

`python handwritten.py LOOP ARGUMENT...` reads call counts, and answers each with steps and seconds.
Each loop is a generator that is sent a count, and yields the steps that it took.
"""

import sys
import time
from itertools import cycle, islice

import numpy as np


def ring(sample, length=1009):
    return cycle([sample() for _ in range(length)])


def build(target):
    import gymnasium

    if target.startswith("subjects:"):
        import subjects

        return getattr(subjects, target.partition(":")[2])()
    return gymnasium.make(target)


def single(target):
    env = build(target)
    env.reset(seed=0)
    actions, step, reset, calls = ring(env.action_space.sample), env.step, env.reset, 0
    while True:
        calls = yield calls
        for action in islice(actions, calls):
            _, _, terminated, truncated, _ = step(action)
            if terminated or truncated:
                reset()


def benchmark_step(target):
    """Gymnasium's own helper runs for a time, and reports a rate."""
    from gymnasium.utils.performance import benchmark_step

    env = build(target)
    steps = 0
    while True:
        yield steps
        start = time.perf_counter()
        steps = benchmark_step(env, target_duration=0.02) * (time.perf_counter() - start)


def vector(target, size):
    import gymnasium

    env = gymnasium.make_vec(target, int(size))
    env.reset(seed=0)
    actions, step, steps = ring(env.action_space.sample, 251), env.step, 0
    while True:
        calls = yield steps
        steps = calls * env.num_envs
        for action in islice(actions, calls):
            _, _, terminated, truncated, _ = step(action)
            steps -= np.count_nonzero(terminated | truncated)  # Its next call only resets.


def envpool(task, size, batch):
    import envpool

    env = envpool.make_gymnasium(task, num_envs=int(size), batch_size=int(batch))
    actions = ring(lambda: np.array([env.action_space.sample() for _ in range(int(batch))]), 31)
    env.async_reset()
    send, recv, steps = env.send, env.recv, 0
    # The pool is left idle between turns, or it would work during the other side's.
    idle = [recv()[4]["env_id"] for _ in range(int(size) // int(batch))]
    while True:
        calls = yield steps
        for ids in idle:
            send(next(actions), ids)
        steps = 0
        for action in islice(actions, calls):
            info = recv()[4]
            send(action, info["env_id"])
            steps += np.count_nonzero(info["elapsed_step"])
        last = [recv()[4] for _ in idle]
        steps += sum(np.count_nonzero(info["elapsed_step"]) for info in last)
        idle = [info["env_id"] for info in last]


def torchrl(size):
    import subjects
    import torch

    torch.set_grad_enabled(False)
    size = int(size)
    env = subjects.torchrl_cartpoles(size) if size > 1 else subjects.torchrl_cartpole()
    actions, current, calls = ring(env.full_action_spec.rand, 251), env.reset(), 0
    while True:
        calls = yield calls * size
        for action in islice(actions, calls):
            _, current = env.step_and_maybe_reset(current.update(action))


def gem():
    import gem

    env, calls = gem.make("game:GuessTheNumber-v0-easy"), 0
    while True:
        calls = yield calls
        for _ in range(calls):
            text, _, terminated, truncated, info = env.step(env.sample_random_action())
            if terminated or truncated:
                text, info = env.reset()
            _ = f"{text}\n{info['suffix']}"


def reasoning_gym():
    import reasoning_gym

    dataset, calls = reasoning_gym.create_dataset("chain_sum", seed=0), 0
    indices = cycle(range(len(dataset)))
    while True:
        calls = yield calls
        for index in islice(indices, calls):
            entry = dataset[index]
            dataset.score_answer(entry["answer"], entry)


def sb3():
    import subjects

    env = subjects.sb3_cartpoles(8)
    env.reset()
    actions, calls = ring(lambda: np.random.randint(2, size=8), 251), 0
    while True:
        calls = yield calls * 8
        for action in islice(actions, calls):
            env.step(action)


def torch():
    import subjects
    import torch

    env = subjects.torch_walkers(64)
    env.reset()
    actions, calls = ring(lambda: torch.as_tensor(env.action_space.sample()), 251), 0
    while True:
        calls = yield calls * 64
        ended = []
        for action in islice(actions, calls):
            _, _, terminated, truncated, _ = env.step(action)
            ended.append(terminated | truncated)
        torch.stack(ended).sum()


def aec():
    import random

    from pettingzoo.classic import tictactoe_v3

    env, calls = tictactoe_v3.env(), 0
    env.reset(seed=0)
    while True:
        calls = left = yield calls
        while left:
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                    continue
                env.step(random.choice(observation["action_mask"].nonzero()[0].tolist()))
                if not (left := left - 1):
                    break
            else:
                env.reset()


def parallel():
    from pettingzoo.classic import rps_v2

    env, calls = rps_v2.parallel_env(), 0
    env.reset(seed=0)
    actions = ring(lambda: {agent: env.action_space(agent).sample() for agent in env.agents})
    while True:
        calls = yield calls
        for action in islice(actions, calls):
            env.step(action)
            if not env.agents:
                env.reset()


def dm_control(domain, task):
    from dm_control import suite

    env, calls = suite.load(domain, task), 0
    spec = env.action_spec()
    actions = ring(lambda: np.random.uniform(spec.minimum, spec.maximum))
    env.reset()
    while True:
        calls = yield calls
        for action in islice(actions, calls):
            if env.step(action).last():
                env.reset()


def gym(task):
    import gym

    env, calls = gym.make(task), 0
    env.reset()
    actions, step = ring(env.action_space.sample), env.step
    while True:
        calls = yield calls
        for action in islice(actions, calls):
            if step(action)[2]:
                env.reset()


def typed(env, actions):
    env.reset()
    calls = 0
    while True:
        calls = yield calls
        for action in islice(actions, calls):
            if env.step(action).done:
                env.reset()


def openenv():
    import served

    return typed(served.Echo(), ring(lambda: served.Say(text="abc")))


def official_client(url, kind):
    """OpenEnv's asynchronous client, which is faster than its blocking wrapper."""
    import asyncio

    from openenv.core import GenericEnvClient

    kinds = ("look", "pin", "guess")
    actions = cycle([{"text": "abc"}] if kind == "echo" else [{"kind": each} for each in kinds])
    client, run, calls = (
        GenericEnvClient(base_url=url),
        asyncio.new_event_loop().run_until_complete,
        0,
    )

    async def begin():
        await client.connect()
        await client.reset()

    async def play(calls):
        for action in islice(actions, calls):
            if (await client.step(action)).done:
                await client.reset()

    run(begin())
    while True:
        calls = yield calls
        run(play(calls))


if __name__ == "__main__":
    import handwritten_jax

    loop = (vars(handwritten_jax) | globals())[sys.argv[1]](*sys.argv[2:])
    next(loop)
    for line in sys.stdin:
        count = int(line)
        start = time.perf_counter()
        steps = loop.send(count)
        print("did", steps, time.perf_counter() - start, flush=True)
