"""Compares a replay with the checksums of an earlier play, which another process may have made."""

import pickle
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from envmeter.engine.replay import traces
from envmeter.engine.replay.play import Move
from envmeter.engine.replay.traces import Evidence, Place, Print

Variant = Literal["plain", "other seed", "all seeded", "beside another", "as stored"]


@dataclass(frozen=True)
class Replay:
    """One way to play the checks' episodes, with the file of checksums to write or to match."""

    file: str
    moves: int
    seconds: float
    variant: Variant = "plain"


@dataclass(frozen=True)
class Comparison:
    mismatch: Evidence | None = None
    finished: bool = True
    """False if the time ran out first."""
    explained: bool = False
    """Whether the mismatch already says all, and has no values to look up."""


def compare(moves: Iterator[Move], replay: Replay) -> Comparison:
    """Stop at the first mismatch, and write its values beside the checksums."""
    prints: list[Print] = read(replay.file)[: replay.moves]
    deadline = time.perf_counter() + replay.seconds
    for number, (expected, move) in enumerate(zip(prints, moves, strict=False)):
        if text := traces.differing_field(expected, traces.fingerprint(move)):
            write(f"{replay.file}.differs", traces.values(move))
            return Comparison(Evidence(Place.of(move), text, number))
        if time.perf_counter() > deadline:
            return Comparison(finished=number + 1 == len(prints))
    return Comparison()


def until(seconds: float, moves: Iterator[Move]) -> Iterator[Move]:
    deadline = time.perf_counter() + seconds
    for move in moves:
        yield move
        if time.perf_counter() > deadline:
            return


def read(file: str) -> Any:
    """Read a file of this run's private folder."""
    return pickle.loads(Path(file).read_bytes())


def write(file: str, value: Any) -> None:
    Path(file).write_bytes(pickle.dumps(value))
