"""A strict stand-in for Isaac Lab, whose simulator needs an NVIDIA GPU and its assets.

It enforces the order of calls, and writes each to the file `calls`. The variable ISAAC_VERSION
chooses between the API of 3.0 and the one before it.
"""

import os
from pathlib import Path

__version__ = os.environ.get("ISAAC_VERSION", "3.0.0")
IS_3 = __version__ >= "3"
calls = []


def called(name, after=None, **details):
    assert after is None or after in calls, f"{name} before {after}"
    assert "leave" not in calls, f"{name} after the context was left"
    calls.append(name)
    with Path("calls").open("a") as file:
        print(name, details, file=file)
