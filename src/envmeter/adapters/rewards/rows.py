"""Gives any row of a dataset by its number, in memory that does not grow with the dataset."""

import hashlib
import os
import pickle
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path

from envmeter.adapters.rewards.columns import Row
from envmeter.adapters.rewards.files import rows_of
from envmeter.errors import UsageError
from envmeter.model import scratch

_OFFSET = struct.Struct("<Q")


class Rows:
    """The first worker of a run copies the rows into its temporary folder, with an index."""

    def __init__(self, path: str, heartbeat: Callable[[], None]) -> None:
        self._folder = scratch() / f"dataset-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"
        if not self._folder.exists():
            _copy(Path(path), self._folder, heartbeat)
        self._count = (self._folder / "index").stat().st_size // _OFFSET.size - 1
        self._last = -1, b""
        if not self._count:
            raise UsageError(f"The dataset {path} has no rows.")

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> Row:
        """Return a new copy of a row, so that a function which changes it spoils no later call."""
        if self._last[0] != number:
            offsets = self._read("index", number * _OFFSET.size, 2 * _OFFSET.size)
            (start,), (end,) = _OFFSET.iter_unpack(offsets)
            self._last = number, self._read("rows", start, end - start)
        row: Row = pickle.loads(self._last[1])
        return row

    def _read(self, name: str, start: int, size: int) -> bytes:
        with (self._folder / name).open("rb", buffering=0) as file:
            return os.pread(file.fileno(), size, start)


def _copy(dataset: Path, folder: Path, heartbeat: Callable[[], None]) -> None:
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    with (draft / "rows").open("wb") as rows, (draft / "index").open("wb") as index:
        index.write(_OFFSET.pack(0))
        for row in rows_of(dataset):
            rows.write(pickle.dumps(row, protocol=4))
            index.write(_OFFSET.pack(rows.tell()))
            heartbeat()
    try:
        draft.rename(folder)
    except OSError:
        if not folder.exists():  # Otherwise another worker was quicker.
            raise
