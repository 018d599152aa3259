"""An OpenEnv environment that does next to nothing, so that a client's own cost shows."""

import sys

import uvicorn
from openenv.core import env_server


class Say(env_server.Action):
    text: str


class Heard(env_server.Observation):
    text: str = ""


class Echo(env_server.Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    state = env_server.State()

    def reset(self, seed=None, episode_id=None):
        self.count = 0
        return Heard()

    def step(self, action: Say):
        self.count += 1
        return Heard(text=action.text, done=self.count == 50)


if __name__ == "__main__":
    app = env_server.create_fastapi_app(Echo, Say, Heard, max_concurrent_envs=8)
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[-1]), log_level="error")
