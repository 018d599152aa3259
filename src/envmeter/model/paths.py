"""The type of a path that a user gives, and its expansion."""

import os
from pathlib import Path

File = str | os.PathLike[str]


def expanded(file: File) -> Path:
    """Expand a leading `~`. Unlike `Path.expanduser`, this does not raise for an unknown user."""
    return Path(os.path.expanduser(file))  # noqa: PTH111
