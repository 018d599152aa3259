"""OpenEnv environments whose cost is known: `python served.py NAME --port PORT`."""

import asyncio
import gc
import random
import sys

import uvicorn

from envmeter.demos.serving import env_server


class Say(env_server.Action):
    text: str


class Heard(env_server.Observation):
    text: str = ""


class Echo(env_server.Environment):
    """It does next to nothing, so that a client's own cost shows."""

    SUPPORTS_CONCURRENT_SESSIONS = True
    state = env_server.State()

    def reset(self, seed=None, episode_id=None):
        self.count = 0
        return Heard()

    def step(self, action: Say):
        self.count += 1
        return Heard(text=action.text, done=self.count == 50)


class Steady(Echo):
    """Each step takes 200 ms."""

    async def step_async(self, action):
        await asyncio.sleep(self.delay_s())
        return self.step(action)

    def delay_s(self):
        return 0.2


class Tailed(Steady):
    """A step takes 50 ms, and one in twenty 500 ms."""

    def delay_s(self):
        return 0.5 if random.random() < 0.05 else 0.05


class Pooled(Steady):
    """Steps of 100 ms share a pool of 16."""

    pool = asyncio.Semaphore(16)

    async def step_async(self, action):
        async with self.pool:
            await asyncio.sleep(0.1)
        return self.step(action)


if __name__ == "__main__":
    app = env_server.create_fastapi_app(
        globals()[sys.argv[1]], Say, Heard, max_concurrent_envs=4096
    )
    gc.disable()  # Its pauses would be a delay that is not known.
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[-1]), log_level="error")
