"""Paths as users write them."""

import os
from pathlib import Path

File = str | os.PathLike[str]


def expanded(file: File) -> Path:
    """With a leading `~` replaced. Path's own method raises for an unknown user."""
    return Path(os.path.expanduser(file))  # noqa: PTH111
