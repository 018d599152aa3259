"""Golden files: one side's play, cut down to a size that is fit to commit, and read back."""

from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from pathlib import Path

import numpy as np

from envmeter.engine.equivalence import matrices
from envmeter.engine.equivalence.probe import Extent
from envmeter.engine.equivalence.results import (
    Matrix,
    Recording,
    Repeatability,
    Summaries,
    Track,
)
from envmeter.engine.equivalence.sample import Moments, Sample
from envmeter.errors import UsageError
from envmeter.model import Record, decode, encode, store
from envmeter.model.codec import DecodeError
from envmeter.studies.diff.options import Options

PROBE = "golden"
TRACK_BYTES, ROW_BYTES, MOMENT_BYTES = 100_000, 25_000, 35_000
"""With the list of episodes and the header, these keep the file under 200 kB."""
MOST_EPISODES, USUAL_MOVES = 100, 5000
PAIRED_EPISODES = 128


@dataclass(frozen=True)
class StoredSample:
    first_episodes: Summaries
    episodes: int
    moments: Matrix
    step_limit: int


@dataclass(frozen=True)
class Golden:
    recording: Recording
    repeatability: Repeatability
    sample: StoredSample | None


def made_of(
    recording: Recording, repeatability: Repeatability, sample: Sample, step_limit: int
) -> Golden:
    stored = _stored(sample, step_limit) if sample.rows >= 2 else None
    return Golden(_shrunk(recording), repeatability, stored)


class GoldenSide:
    is_stored, episode_s = True, 0.0
    playbook: str | None = None

    def __init__(self, path: Path) -> None:
        self.path, record = path, store.read(path)
        self._golden = golden = _golden_of(record)
        self.options = Options.from_settings(record.header.settings)
        self.most_episodes: float = golden.sample.episodes if golden.sample else 0
        self.step_limit = golden.sample.step_limit if golden.sample else None

    def record(self, extent: Extent) -> Recording:
        recording = self._golden.recording
        return replace(recording, episodes=recording.episodes[: extent.most_episodes])

    def follow(self, first: Recording, seconds: float, playbook: str | None) -> Recording:
        return self._golden.recording

    def warm(self) -> None:
        """There is nothing to start."""

    def repeatability(self, own: Recording, seconds: float) -> Repeatability:
        return self._golden.repeatability

    def sample(self, episodes: int, step_limit: int, seconds: float) -> Sample:
        if (stored := self._golden.sample) is None:
            return Sample()
        moments = Moments(*matrices.unpack(stored.moments))
        return Sample([stored.first_episodes], moments, stored.episodes)


def _golden_of(record: Record) -> Golden:
    trials = [each for each in record.of(PROBE) if each.data]
    if not trials:
        raise UsageError(
            f"{record.path} is no golden file. Make one from a single side: "
            "envmeter diff TARGET -o golden.jsonl"
        )
    try:
        _check(golden := decode(Golden, trials[0].data))
    except (DecodeError, ValueError) as error:
        raise UsageError(
            f"The golden file {record.path} is damaged: {error}. Make it again."
        ) from None
    return golden


def _check(golden: Golden) -> None:
    """Raise `ValueError` unless its parts fit together."""
    episodes, tracks = golden.recording.episodes, golden.recording.tracks.values()
    steps = [each.steps for each in episodes]
    fits = bool(tracks and steps) and min(steps) >= 0 and sum(steps) <= matrices.MOST_VALUES
    for track in tracks:
        sizes, values = matrices.unpack(track.sizes), matrices.unpack(track.values)
        fits &= sizes.shape == (len(values), 1) and values.size > 0
        fits &= bool(np.isfinite(sizes).all())
    if sample := golden.sample:
        rows = sample.first_episodes
        shape = len(rows.steps), sum(rows.widths)
        fits &= matrices.unpack(rows.values).shape == shape and shape[0] >= 2
        fits &= matrices.unpack(sample.moments).shape == (len(Moments._fields), shape[1])
        fits &= [len(each) for each in rows.blocks] == [2] * len(rows.widths)
    if not fits:
        raise ValueError("its parts do not fit together")


def _shrunk(recording: Recording) -> Recording:
    """Keep the first episodes, and halve the largest track until all fit."""
    ends = accumulate(each.steps + 1 for each in recording.episodes[:MOST_EPISODES])
    count = max(len(list(takewhile(lambda end: end <= USUAL_MOVES, ends))), 10)
    episodes = recording.episodes[:count]
    moves = sum(each.steps + 1 for each in episodes)
    tracks = {name: _first_moves(each, moves) for name, each in recording.tracks.items()}
    while sum(map(_bytes, tracks.values())) > TRACK_BYTES:
        larger = [name for name, each in tracks.items() if each.values.rows > 1]
        if not larger:
            raise UsageError(f"Its {len(tracks):,} fields are too many for a golden file.")
        name = max(larger, key=lambda each: _bytes(tracks[each]))
        tracks[name] = _halved(tracks[name])
    return replace(recording, episodes=episodes, tracks=tracks)


def _halved(track: Track) -> Track:
    """Fewer columns still show every move, so they go first."""
    if track.values.columns == 1:
        return _first_moves(track, track.values.rows // 2)
    return replace(track, values=matrices.pack(matrices.halved(matrices.unpack(track.values))))


def _first_moves(track: Track, moves: int) -> Track:
    sizes, values = (matrices.pack(matrices.unpack(m)[:moves]) for m in (track.sizes, track.values))
    return replace(track, sizes=sizes, values=values)


def _bytes(value: object) -> int:
    return len(store.line(encode(value)))


def _stored(sample: Sample, step_limit: int) -> StoredSample | None:
    """Keep the moments of all episodes, and as many of the first as fit, to compare in pairs."""
    (summaries,) = sample.parts
    values = matrices.unpack(summaries.values)
    moments = matrices.pack(_rounded(np.array(Moments.of(values))))
    rows = min(PAIRED_EPISODES, len(values))
    while True:
        lists = {name: getattr(summaries, name)[:rows] for name in ("steps", "ended", "paid")}
        first = replace(summaries, values=matrices.pack(_rounded(values[:rows])), **lists)
        if _bytes(first) <= ROW_BYTES or rows == 2:
            break
        rows = max(rows * 3 // 4, 2)
    fits = _bytes(first) + _bytes(moments) <= ROW_BYTES + MOMENT_BYTES
    return StoredSample(first, len(values), moments, step_limit) if fits else None


def _rounded(values: matrices.Floats) -> matrices.Floats:
    """Zero the last 29 bits, which leaves the precision of 32 bits and takes half the room."""
    return (np.ascontiguousarray(values).view(np.int64) >> 29 << 29).view(np.float64)
