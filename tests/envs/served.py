"""A real OpenEnv environment, and its server: `python -m envs.served PORT SESSIONS`."""

import os
import sys
from typing import Literal

from pydantic import Field

from envmeter.demos.serving import env_server


class Say(env_server.Action):
    word: Literal["yes", "no"]
    times: int = Field(ge=1, le=3)


class Heard(env_server.Observation):
    total: int = 0


class Counter(env_server.Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    state = env_server.State()

    def reset(self, seed=None, episode_id=None, trouble=None):
        self.age, self.total, self.trouble = 0, 0, trouble
        return Heard()

    def step(self, action: Say):
        if self.trouble == "fatal":
            os._exit(1)
        self.age += 1
        self.total += action.times
        return Heard(total=self.total, reward=action.times, done=self.age == 5)


if __name__ == "__main__":
    import uvicorn

    app = env_server.create_fastapi_app(Counter, Say, Heard, max_concurrent_envs=int(sys.argv[2]))
    uvicorn.run(
        app,
        host="127.0.0.1",
        port=int(sys.argv[1]),
        log_level="error",
        ws_ping_interval=0.5,
        ws_ping_timeout=4,
    )
