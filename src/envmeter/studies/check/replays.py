"""Compares a replay with the fingerprints of an earlier play, perhaps of another process."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from envmeter.model.clocks import Deadline
from envmeter.play import recording
from envmeter.play.differences import Evidence, Place, compared_values
from envmeter.play.episodes import TimeStep

Variant = Literal["plain", "other seed", "beside another", "as stored"]


@dataclass(frozen=True)
class Replay:
    """One way to play the checks' episodes, with the file of fingerprints to write or to match."""

    file: str
    length: int
    """The number of resets and steps."""
    seconds: float
    variant: Variant = "plain"


@dataclass(frozen=True)
class ReplayResult:
    mismatch: Evidence | None = None
    finished: bool = True
    """False if the time ran out first."""
    explained: bool = False
    """Whether the mismatch already says all, and has no values to look up."""


def compare(timesteps: Iterator[TimeStep], replay: Replay) -> ReplayResult:
    """Stop at the first mismatch, and write its values beside the fingerprints."""
    fingerprints: list[recording.Fingerprint] = recording.load(replay.file)[: replay.length]
    deadline = Deadline(replay.seconds)
    for position, (expected, timestep) in enumerate(zip(fingerprints, timesteps, strict=False)):
        if text := recording.differing_part(expected, recording.fingerprint(timestep)):
            recording.save(f"{replay.file}.differs", compared_values(timestep))
            return ReplayResult(Evidence(Place.of(timestep), text, position))
        if deadline.has_passed:
            return ReplayResult(finished=position + 1 == len(fingerprints))
    return ReplayResult()
