"""Picks the data files and folders that `--resume` compares, and takes their fingerprints."""

import hashlib
import os
import stat
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from envmeter.model import MEGABYTE, digest_key
from envmeter.model.folder import FOLDER

if TYPE_CHECKING:  # Reading a record loads no runner.
    from envmeter.runner.accesses import Accesses

LARGEST_READ_MB = 32
"""A larger file is identified by its size and modification time, since reading it is slow."""
_NOT_DATA = {FOLDER.name, "__pycache__"}


class DataFiles:
    def __init__(self, accesses: "Accesses", scratch: Path) -> None:
        self._accesses, self._scratch = accesses, scratch.resolve()

    def new(self) -> list[str]:
        """List what workers have read since the last call. A listed folder ends in a slash."""
        paths = []
        for access, path in self._accesses.update():
            if path.is_relative_to(self._scratch) or _NOT_DATA.intersection(path.parts):
                continue
            is_input = path in self._accesses.inputs
            if access == "list":
                paths.append(os.path.join(path, ""))  # noqa: PTH118
            elif access in ("look", "read") and is_input and not os.path.isdir(path):  # noqa: PTH112
                paths.append(str(path))
        return paths


def fingerprint(path: str, without: Collection[Path] = ()) -> str:
    """Return a digest of a file's content, or of the names in a folder.

    The digest is keyed, since a small file may hold nothing but a password. The paths in `without`
    count as absent.
    """
    if Path(path) in without:
        return "missing"
    try:
        status = Path(path).stat()
        if path.endswith("/"):
            names = sorted(
                {entry.name for entry in Path(path).iterdir() if entry not in without} - _NOT_DATA
            )
            content = os.fsencode("/".join(names))
        elif not stat.S_ISREG(status.st_mode):
            return "no regular file"
        elif status.st_size > LARGEST_READ_MB * MEGABYTE:
            return f"{status.st_size} bytes, changed at {status.st_mtime_ns}"
        else:
            content = Path(path).read_bytes()
    except OSError:
        return "missing"
    return hashlib.blake2b(content, key=digest_key.read_key(), digest_size=8).hexdigest()
