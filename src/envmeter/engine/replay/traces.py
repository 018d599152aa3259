"""Compares play move by move: by checksums, and in full to show a difference."""

import math
from dataclasses import dataclass
from typing import Any

from envmeter.engine.replay.play import Move
from envmeter.engine.replay.values import checksum, learned_from, leaves

FIELDS = ("the observation", "the reward", "the end of the episode")

Print = tuple[int, ...]
"""A checksum for each of the `FIELDS` of a move."""


@dataclass(frozen=True)
class Place:
    seed: int
    episode: int
    step: int
    action: str

    @classmethod
    def of(cls, move: Move) -> "Place":
        return cls(move.seed, move.episode, move.step, short(move.action))

    def __str__(self) -> str:
        where = f"step {self.step} (action {self.action})" if self.step else "the reset"
        episode = f"unseeded episode {self.episode} after " if self.episode else ""
        return f"at {where} of {episode}seed {self.seed}"


@dataclass(frozen=True)
class Evidence:
    """A place in seeded play, and what is wrong there."""

    place: Place
    text: str
    move: int = 0
    """The number of moves before it."""

    def __str__(self) -> str:
        return f"{self.text} {self.place}"


def fingerprint(move: Move) -> Print:
    seen = move.outcome
    flags = move.flags or (seen.terminated, seen.truncated)
    return checksum(seen.observation), checksum(seen.reward), checksum(flags)


def values(move: Move) -> dict[str, Any]:
    """Every array and number of a move, by its path. They are not copied."""
    fields = learned_from(move.outcome)
    if move.flags:
        fields["terminated"], fields["truncated"] = move.flags
    return {name + path: leaf for name, value in fields.items() for path, leaf in leaves(value)}


def differing_field(one: Print, other: Print) -> str | None:
    names = (name for name, a, b in zip(FIELDS, one, other, strict=True) if a != b)
    return next((f"{name} differs" for name in names), None)


def difference(one: dict[str, Any], other: dict[str, Any]) -> str | None:
    """Describe the first value in which two moves differ."""
    found = (_difference(path, one.get(path), other.get(path)) for path in one | other)
    return next(filter(None, found), None)


def non_finite(values: dict[str, Any]) -> str | None:
    for path, leaf in values.items():
        if isinstance(leaf, float) and not math.isfinite(leaf):
            return f"{path} is {leaf}"
        real = getattr(getattr(leaf, "dtype", None), "kind", "") == "f"
        if real and (index := _first((leaf != leaf) | (abs(leaf) == math.inf))) is not None:
            return f"{path}{list(index) or ''} is {leaf[index]}"
    return None


def why_outside(space: Any, value: Any, path: str = "observation") -> str:
    parts = getattr(space, "spaces", None)
    if isinstance(parts, dict) and isinstance(value, dict) and parts.keys() != value.keys():
        return f"{path} has the keys {list(value)}, and its space {list(parts)},"
    if parts is not None and isinstance(value, dict | tuple | list) and len(parts) == len(value):
        for key in parts if isinstance(parts, dict) else range(len(parts)):
            if not parts[key].contains(value[key]):
                return why_outside(parts[key], value[key], f"{path}[{key!r}]")
    if hasattr(space, "low") and hasattr(value, "dtype"):
        if value.shape != tuple(space.shape):
            return f"{path} has the shape {value.shape}, and its space {tuple(space.shape)}"
        if (index := _first(~((value >= space.low) & (value <= space.high)))) is not None:
            bounds = (space.low, space.high)
            low, high = (each[index] if getattr(each, "ndim", 0) else each for each in bounds)
            return f"{path}{list(index) or ''} is {value[index]:g}, outside [{low:g}, {high:g}],"
        return f"{path} is {value.dtype}, and its space {space.dtype},"
    return f"{path} is {short(value)}, which {short(space)} does not hold,"


def short(value: Any) -> str:
    text = " ".join(repr(value.tolist() if hasattr(value, "tolist") else value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def _difference(path: str, a: Any, b: Any) -> str | None:
    if not (hasattr(a, "dtype") or hasattr(b, "dtype")):
        return None if a == b or (a != a and b != b) else f"{path} is {short(a)} against {short(b)}"
    import numpy as np

    a, b = np.asarray(a), np.asarray(b)
    if a.shape != b.shape:
        return f"{path} has the shape {a.shape} against {b.shape}"
    if (index := _first((a != b) & ~((a != a) & (b != b)))) is None:
        return None
    return f"{path}{list(index) or ''} is {a[index]!s} against {b[index]!s}"


def _first(flags: Any) -> tuple[int, ...] | None:
    import numpy as np

    return tuple(map(int, np.argwhere(flags)[0])) if np.any(flags) else None
