"""Flattens and hashes whatever environments return, without knowing their libraries."""

import dataclasses
import hashlib
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from envmeter.adapters.base import Outcome
from envmeter.adapters.base.tensors import to_host

_DEEPEST = 12


def leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield every array, number and string in a nested value, each with its path."""
    value = to_host(value)
    if value is None or isinstance(value, str | bytes | int | float):
        yield path, value
    elif getattr(value, "dtype", "O") != "O" and hasattr(value, "__array__"):
        yield path, value.__array__()
    elif depth < _DEEPEST:
        for step, part in parts(value):
            yield from leaves(part, path + step, depth + 1)


def digest(value: Any) -> str:
    hashed = hashlib.blake2b(digest_size=8)
    for path, leaf in leaves(value):
        plain = leaf.item() if getattr(leaf, "shape", None) == () else leaf
        hashed.update(path.encode(errors="replace"))
        hashed.update(plain.tobytes() if hasattr(plain, "tobytes") else ascii(plain).encode())
    return hashed.hexdigest()


def checksum(value: Any) -> int:
    """Like `digest`, but fast enough for large images. It misses a change once in 4 billion."""
    total = 0
    for path, leaf in leaves(value):
        total = zlib.crc32(path.encode(errors="replace"), total)
        if getattr(leaf, "ndim", 0):
            total = zlib.crc32(leaf.data if leaf.flags.c_contiguous else leaf.tobytes(), total)
        else:
            total = zlib.crc32(_scalar_text(leaf).encode(), total)
    return total


def learned_from(outcome: Outcome) -> dict[str, Any]:
    """Return what training sees. `info` is left out, since it often holds times and ids."""
    return {name: value for name, value in outcome._asdict().items() if name != "info"}


def parts(value: Any) -> list[tuple[str, Any]]:
    """List what a container or an object holds, each part with its step of a path."""
    if isinstance(value, Mapping):
        return sorted(((f"[{key!r}]", each) for key, each in value.items()), key=lambda p: p[0])
    if isinstance(value, list | tuple) or getattr(value, "shape", None):
        return [(f"[{index}]", each) for index, each in enumerate(value)]
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        fields = getattr(value, "__dict__", {})
    return [(f".{k}", v) for k, v in fields.items() if k != "metadata" and not k.startswith("__")]


def _scalar_text(leaf: Any) -> str:
    """A vector turns the reward 1 into 1.0, so equal numbers get the same text."""
    plain = leaf.item() if hasattr(leaf, "item") else leaf
    whole = isinstance(plain, bool) or (isinstance(plain, float) and plain.is_integer())
    return ascii(int(plain) if whole else plain)
