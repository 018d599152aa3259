"""Loads OpenEnv's server with its telemetry off, and serves a demo on loopback."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

from envmeter.model.telemetry import TELEMETRY_OFF

# OpenEnv's dependencies read these when they are imported.
for name, value in TELEMETRY_OFF.items():
    os.environ.setdefault(name, value)

# Block the import of Gradio, which takes three seconds. OpenEnv needs it only for its web page,
# which the demos do not serve.
_MODULES: dict[str, Any] = sys.modules
_MODULES.setdefault("gradio", None)
from openenv.core import env_server as env_server  # noqa: E402

if _MODULES["gradio"] is None:
    del _MODULES["gradio"]


def parser(game: str, sessions: int) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=f"Serve {game} on 127.0.0.1.")
    made.add_argument("--port", type=int, default=8000)
    made.add_argument("--sessions", type=int, default=sessions, help="the most at one time")
    return made


def serve(make: Callable[[], Any], action: type, observation: type, given: Any) -> None:
    """Serve the environments that `make` builds. `given` holds the arguments from `parser`."""
    import uvicorn

    app = env_server.create_fastapi_app(
        make, action, observation, max_concurrent_envs=given.sessions
    )
    uvicorn.run(app, host="127.0.0.1", port=given.port, log_level="warning")
