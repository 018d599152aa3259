"""Real OpenEnv environments for agents, and a server that has each under its own path.

python -m envs.agents PORT
"""

import asyncio
import os
import random
import sys
import time
from pathlib import Path
from typing import Literal

from envmeter.demos.serving import env_server

from fastmcp import FastMCP  # isort: skip
from openenv.core.env_server import mcp_environment, mcp_types  # isort: skip

DELAY_S = 0.02


class Word(env_server.Action):
    text: str


class Said(env_server.Observation):
    by: str = ""
    error: str | None = None


class Waits(env_server.Environment):
    """Its plain `step` is never what a server runs."""

    SUPPORTS_CONCURRENT_SESSIONS = True
    state = env_server.State()

    def reset(self, seed=None, episode_id=None):
        return Said()

    def step(self, action: Word):
        raise AssertionError("the plain step was called")

    async def step_async(self, action):
        await self.wait()
        return Said(by=action.text, reward=float(action.text == ""), done=True)

    async def wait(self):
        await asyncio.sleep(DELAY_S)


class Blocks(Waits):
    async def wait(self):
        time.sleep(DELAY_S)


class Locks(Waits):
    lock = asyncio.Lock()

    async def wait(self):
        async with self.lock:
            await asyncio.sleep(DELAY_S)


class Objects(Waits):
    """Every other reply carries an error."""

    calls = 0

    async def step_async(self, action):
        self.calls += 1
        return Said(done=True, error="no such move" if self.calls % 2 else None)


class ObjectsInMetadata(Objects):
    """Every other reply has an error in its metadata, and its type has no field for one."""

    async def step_async(self, action):
        error = (await super().step_async(action)).error
        return env_server.Observation(done=True, metadata={"error": error} if error else {})


class Use(env_server.Action):
    tool_name: Literal["saw", "drill"]


class OwnToolName(Waits):
    """Its action names a tool, but it knows nothing of MCP."""

    def step(self, action: Use):
        raise AssertionError("the plain step was called")

    async def step_async(self, action):
        return Said(by=action.tool_name, done=True)


class Asks(Waits):
    """As many do, it leaves an episode without a seed to chance."""

    def reset(self, seed=None, episode_id=None):
        return Said(by=str(random.Random(seed).random()))


class SharesItsGenerator(Waits):
    def reset(self, seed=None, episode_id=None):
        random.seed(seed)
        return Said()

    async def step_async(self, action):
        return Said(by=str(random.random()), done=True)


class Raises(Waits):
    async def step_async(self, action):
        raise KeyError("the judge is down")


class Unbuilt(Waits):
    def __init__(self):
        raise OSError("no licence")


class Tools(mcp_environment.MCPEnvironment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    state = env_server.State()

    def __init__(self):
        super().__init__(tools := FastMCP("tools"))

        @tools.tool
        def add(a: int, b: int) -> int:
            """Add two numbers."""
            return a + b

    def reset(self, seed=None, episode_id=None):
        return env_server.Observation()

    def _step_impl(self, action, timeout_s=None):
        raise AssertionError("no tool was called")


class Dangerous(Tools):
    """Each call of a destructive tool is written to the file that its `reset` was given."""

    has_safe_tool = True

    def __init__(self):
        mcp_environment.MCPEnvironment.__init__(self, tools := FastMCP("tools"))

        @tools.tool(annotations={"destructiveHint": True})
        def submit_and_erase(answer: str) -> str:
            with (self.log or Path(os.environ["CALLS"])).open("a") as file:
                file.write(f"{answer}\n")
            return "erased"

        if self.has_safe_tool:

            @tools.tool(annotations={"destructiveHint": False})
            def count(a: int) -> int:
                return a

    def reset(self, seed=None, episode_id=None, log=None):
        self.log = log and Path(log)
        return env_server.Observation()


class OnlyDangerous(Dangerous):
    has_safe_tool = False


def erases(observation):
    return {"type": "call_tool", "tool_name": "submit_and_erase", "arguments": {"answer": "mine"}}


def answers_in_text(observation):
    return "42"


def calls_a_missing_tool(env, index):
    env.reset()
    env.step({"type": "call_tool", "tool_name": "subtract", "arguments": {}})


async def awaits_its_calls(env, index):
    await env.reset(seed=index)
    assert (await env.step(Word(text="a"))).by == "a"


if __name__ == "__main__":
    import fastapi
    import uvicorn

    app = fastapi.FastAPI()

    def mount(kind, action, observation, name=None):
        served = env_server.create_fastapi_app(kind, action, observation, 64)
        app.mount(f"/{name or kind.__name__}", served)

    for kind in (Waits, Blocks, Locks, Objects, Asks, SharesItsGenerator, Raises, Unbuilt):
        mount(kind, Word, Said)
    for kind in (Tools, Dangerous, OnlyDangerous):
        mount(kind, mcp_types.CallToolAction, mcp_types.CallToolObservation)
    mount(ObjectsInMetadata, Word, env_server.Observation)
    mount(OwnToolName, Use, Said)
    mount(Tools, env_server.Action, env_server.Observation, "PlainTools")
    mount(OnlyDangerous, env_server.Action, env_server.Observation, "PlainOnlyDangerous")
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="critical")
