"""Async environments that use no library, and scripts for them."""

import asyncio
from dataclasses import dataclass


@dataclass
class Seen:
    turn: int
    reward: float = 0.0
    done: bool = False


class Connected:
    """It starts a task when it is built, which has to live on the loop of every later call."""

    def __init__(self):
        self.asked, self.told = asyncio.Queue(), asyncio.Queue()
        self.task = asyncio.get_running_loop().create_task(self.serve())

    async def serve(self):
        while True:
            self.told.put_nowait(await self.asked.get())

    async def reset(self, seed=None):
        self.turn = 0
        return Seen(0)

    async def step(self, action):
        assert asyncio.get_running_loop() is self.task.get_loop()
        self.asked.put_nowait(action)
        self.turn += 1
        return Seen(self.turn, float(await self.told.get()), done=self.turn == 5)

    async def close(self):
        self.task.cancel()


async def made_later():
    await asyncio.sleep(0)
    return Connected()


async def policy(observation):
    await asyncio.sleep(0)
    return observation.turn % 2


async def script(env, index):
    seen = await env.reset(seed=index)
    while not seen.done:
        seen = await env.step(await policy(seen))


def runs_its_own_loop(env, index):
    asyncio.run(script(env, index))


def forgets_the_step(env, index):
    env.reset()
    env.step(1)


async def forgets_the_model(env, index):
    policy(await env.reset())
    await env.step(1)
