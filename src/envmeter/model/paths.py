"""Paths as users write them, and the temporary folder that all processes of a run share."""

import os
import sys
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model.machine import MEGABYTE

SCRATCH = "ENVMETER_SCRATCH"
WRITABLE = "ENVMETER_WRITABLE"
"""The user's variable that lists the paths of their project which an environment may change."""

_LIBRARIES = (f"{sys.prefix}/lib", f"{sys.base_prefix}/lib")

File = str | os.PathLike[str]


def expanded(file: File) -> Path:
    """Expand a leading `~`. Unlike `Path.expanduser`, this does not raise for an unknown user."""
    return Path(os.path.expanduser(file))  # noqa: PTH111


def scratch() -> Path:
    """Return the run's temporary folder, which is removed however the run ends."""
    return Path(os.environ[SCRATCH])


def is_installed(file: str) -> bool:
    """Return whether a file belongs to Python or to an installed package."""
    return is_in_package(file) or file.startswith(_LIBRARIES)


def is_in_package(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file


def is_venv(folder: Path) -> bool:
    """Return whether a folder holds an interpreter's packages, which are not the user's files."""
    return any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))  # noqa: PTH110


def read_bytes(path: Path, what: str, limit_mb: int) -> bytes:
    """Read a user's file, unless it is too large; `what` names it in errors."""
    limit = limit_mb * MEGABYTE
    try:
        too_large = path.stat().st_size > limit
        with path.open("rb") as file:
            data = b"" if too_large else file.read(limit + 1)  # A pipe has no size.
    except OSError as error:
        raise UsageError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    except ValueError:  # A null byte.
        raise UsageError(f"{str(path)!r:.60} cannot be the name of a {what}.") from None
    if too_large or len(data) > limit:
        raise UsageError(f"The {what} {path} is larger than the limit of {limit_mb} MB.")
    return data
