"""An OpenEnv tool environment with a plain `step`, ranges that its handler checks, and an image."""

import base64
import random
import sys
import time
import zlib
from typing import Literal

from envmeter.demos.serving import env_server

from fastmcp import FastMCP  # isort: skip
from openenv.core.env_server.mcp_environment import MCPEnvironment  # isort: skip

SIDE, TURNS = 64, 4


class Move(env_server.Action):
    kind: Literal["look", "dig"] = "look"
    heading: float = 0.0
    depth: float = 1.0


class View(env_server.Observation):
    image: str = ""
    turns_left: int = TURNS


class Treasure(MCPEnvironment):
    """Look around, then dig. A picture takes `render_ms`, during which other threads can run."""

    SUPPORTS_CONCURRENT_SESSIONS = True
    state = env_server.State()

    def __init__(self, render_ms=0):
        super().__init__(tools := FastMCP("treasure"))
        self.render_s = render_ms / 1000

        @tools.tool
        def look(heading: float) -> str:
            """Turn to a heading in degrees."""
            return self._step_impl(Move(heading=heading)).image

    def reset(self, seed=None, episode_id=None):
        self.heading, self.turns_left = random.Random(seed).uniform(0, 360), TURNS
        return self._view(0.0)

    def _step_impl(self, action: Move, timeout_s=None):
        if not (0 <= action.heading < 360 and 0.5 <= action.depth <= 5):
            raise ValueError("the heading must be in [0, 360), and the depth in [0.5, 5]")
        self.turns_left -= 1
        if action.kind == "dig":
            return View(done=True, reward=1 - abs(action.heading - self.heading) / 360)
        return self._view(action.heading)

    def _view(self, heading):
        time.sleep(self.render_s)
        pixels = random.Random(f"{self.heading} {heading}").randbytes(SIDE * SIDE * 3)
        image = base64.b64encode(zlib.compress(pixels, 1)).decode()
        return View(image=image, turns_left=self.turns_left, done=self.turns_left <= 0, reward=0.0)


def looks_and_digs(env, index):
    env.reset(seed=index)
    for heading in (90, 180):
        assert env.step(Move(heading=heading)).image
    assert env.step({"kind": "dig", "heading": 200, "depth": 2}).done


def calls_a_tool(env, index):
    env.reset(seed=index)
    seen = env.step({"type": "call_tool", "tool_name": "look", "arguments": {"heading": 90}})
    assert seen.error is None


if __name__ == "__main__":
    import uvicorn

    app = env_server.create_fastapi_app(Treasure, Move, View, 8)
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="critical")
