"""Carries a shard's infos to the parent, as one table where that is faster than pickling them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

Info = dict[Any, Any]
Entries = list[tuple[int, Info]]
"""Pairs of an environment's index and an info, in the order in which they are to be merged."""


class Table(NamedTuple):
    """An info of numbers for each environment of a shard, all with the same keys and types."""

    columns: tuple[tuple[str, type], ...]
    data: bytes

    def entries(self, indices: range) -> Iterator[tuple[int, Info]]:
        rows = np.frombuffer(self.data, _row_type(self.columns))
        for index, row in zip(indices, rows, strict=True):
            yield index, {key: kind(row[key]) for key, kind in self.columns}


def packed(entries: Entries, indices: range) -> Table | Entries:
    if len(entries) != len(indices):
        return entries
    first = entries[0][1]
    keys, kinds = tuple(first), tuple(map(type, first.values()))
    columns = tuple(zip(keys, kinds, strict=True))
    if (row_type := _row_type(columns)) is None:
        return entries
    rows = []
    for index, (owner, info) in zip(indices, entries, strict=True):
        row = tuple(info.values())
        if owner != index or tuple(info) != keys or tuple(map(type, row)) != kinds:
            return entries
        rows.append(row)
    return Table(columns, np.array(rows, row_type).tobytes())


def joined(parts: list[Table | Entries | None], size: int) -> Info | None:
    """Return Gymnasium's batched info if all shards sent tables with the same columns."""
    tables = [part for part in parts if isinstance(part, Table)]
    if len(tables) < len(parts) or any(each.columns != tables[0].columns for each in tables):
        return None
    rows = np.frombuffer(b"".join(each.data for each in tables), _row_type(tables[0].columns))
    batched, mask = {}, np.ones(size, np.bool_)
    for key, _ in tables[0].columns:
        batched[key], batched[f"_{key}"] = rows[key].copy(), mask.copy()
    return batched


def snapshot(value: Any) -> Any:
    """Copy what Gymnasium's vectors copy at once, since an environment may reuse its info."""
    if isinstance(value, dict):
        return {key: snapshot(each) for key, each in value.items()}
    return value.copy() if isinstance(value, np.ndarray) else value


@lru_cache(maxsize=64)
def _row_type(columns: tuple[tuple[Any, type], ...]) -> Any:
    """Return the dtype of a row, or None if Gymnasium would batch a column in another way."""
    for key, kind in columns:
        if type(key) is not str or key in ("", "final_obs") or key.startswith("_"):
            return None
        if kind not in (int, float, bool) and not issubclass(kind, np.integer | np.inexact):
            return None
    return np.dtype(list(columns))
