"""Copies infos as they are returned, and sends them as a table where that is faster than pickle."""

import pickle
from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

Info = dict[Any, Any]
Entries = list[tuple[int, Info]]
"""Pairs of a row and an info. A row may have several, in the order in which they are merged."""
Columns = tuple[tuple[Any, ...], tuple[type, ...]]
"""The keys of an info, and the types of its values."""

_NUMBERS = {int, float, bool, *(np.dtype(code).type for code in "bhilqBHILQefd")}
_IMMUTABLE = frozenset({*_NUMBERS, np.bool_, str, bytes, type(None)})


def snapshot(value: Any) -> Any:
    """Copy a value at once, since an environment may reuse it, even for another instance."""
    kind = type(value)
    if kind is dict:
        if _IMMUTABLE.issuperset(map(type, value.values())):
            return value.copy()
        return {key: snapshot(part) for key, part in value.items()}
    if kind is np.ndarray and not value.dtype.hasobject:
        return value.copy()
    return value if kind in _IMMUTABLE else deepcopy(value)


class Table(NamedTuple):
    """The infos of a shard's rows, when all hold only numbers, with the same keys and types."""

    header: bytes
    """The pickled `Columns`. They seldom change, so they are pickled and unpickled only once."""
    data: bytes

    def infos(self) -> Iterator[Info]:
        (keys, kinds), row_type = _parse_header(self.header)
        rows = np.frombuffer(self.data, row_type)
        values = (
            rows[key] if issubclass(kind, np.generic) else rows[key].tolist()
            for key, kind in zip(keys, kinds, strict=True)
        )
        return (dict(zip(keys, row, strict=True)) for row in zip(*values, strict=True))


def table_of(infos: list[Info]) -> Table | None:
    """Return these infos as a table, if they hold the same kinds of number under the same keys."""
    keys, kinds = columns = tuple(infos[0]), tuple(map(type, infos[0].values()))
    if (header := _header(columns)) is None:
        return None
    rows = [tuple(info.values()) for info in infos]
    for info, row in zip(infos, rows, strict=True):
        if tuple(info) != keys or tuple(map(type, row)) != kinds:
            return None
    try:
        return Table(header, np.array(rows, _parse_header(header)[1]).tobytes())
    except OverflowError:
        return None


def joined(parts: list[Any], order: Any) -> Info | None:
    """Return Gymnasium's batched info if all shards sent tables with the same columns.

    `order` gives, for each row of the vector, its place among the rows of all tables.
    """
    first = parts[0]
    if any(type(part) is not Table or part.header != first.header for part in parts):
        return None
    (keys, _), row_type = _parse_header(first.header)
    rows = np.frombuffer(b"".join([part.data for part in parts]), row_type).take(order)
    batched, mask = {}, np.ones(len(order), np.bool_)
    for key in keys:
        batched[key], batched[f"_{key}"] = rows[key].copy(), mask.copy()
    return batched


@lru_cache(maxsize=64)
def _header(columns: Columns) -> bytes | None:
    """Return the header of a table, or None if Gymnasium would batch a column in another way."""
    keys, kinds = columns
    is_special = any(
        type(key) is not str or key[:1] in ("", "_") or "final_" in key for key in keys
    )
    if not keys or is_special or not _NUMBERS.issuperset(kinds):
        return None
    return pickle.dumps(columns)


@lru_cache(maxsize=64)
def _parse_header(header: bytes) -> tuple[Columns, Any]:
    """Return a table's columns, and the dtype of a row."""
    columns = pickle.loads(header)
    return columns, np.dtype(list(zip(*columns, strict=True)))
