"""Paths as users write them, and the temporary folder that all processes of a run share."""

import os
from pathlib import Path

SCRATCH = "ENVMETER_SCRATCH"

File = str | os.PathLike[str]


def expanded(file: File) -> Path:
    """Expand a leading `~`. Unlike `Path.expanduser`, this does not raise for an unknown user."""
    return Path(os.path.expanduser(file))  # noqa: PTH111


def scratch() -> Path:
    """The run's temporary folder, which is removed however the run ends."""
    return Path(os.environ[SCRATCH])
