"""Golden files: one side's play, cut down to a size that is fit to commit, and read back."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from envmeter.engine.equivalence import matrices
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.episode_data import is_part_of
from envmeter.engine.equivalence.results import (
    REWARD,
    TERMINATED,
    TRUNCATED,
    Matrix,
    Recording,
    Repeatability,
    Summaries,
    Track,
)
from envmeter.engine.equivalence.sample import Moments, Sample
from envmeter.errors import UsageError
from envmeter.model import Record, decode, encode, store
from envmeter.model.codec import OMIT_DEFAULT, DecodeError
from envmeter.options.types import MOST_WORKERS
from envmeter.play.search.policy import PolicyFile
from envmeter.studies.diff.options import Options

PROBE = "golden"
TRACK_BYTES, ROW_BYTES, MOMENT_BYTES = 100_000, 25_000, 35_000
POLICY_BYTES, SKILLED_TRACK_BYTES = 6000, 10_000
"""With the list of episodes and the header, these keep the file under 200 kB."""
MOST_EPISODES = 100
USUAL_TIMESTEPS, EPISODES_WITH_VALUES = 5000, 10
"""It holds observations and actions for the larger of these. Later ones are only in the digests."""
PAIRED_EPISODES = 128


@dataclass(frozen=True)
class StoredSample:
    first_episodes: Summaries
    episodes: int
    moments: Matrix
    step_limit: int


@dataclass(frozen=True)
class StoredSkill:
    """A searched policy, and its episodes."""

    policy: PolicyFile
    recording: Recording


@dataclass(frozen=True)
class Golden:
    recording: Recording
    repeatability: Repeatability
    sample: StoredSample | None
    is_enough: bool = True
    """False if the budget ran out before it had the least evidence."""
    skilled: StoredSkill | None = field(default=None, metadata=OMIT_DEFAULT)


def stored_skill(policy: Path, recording: Recording) -> StoredSkill | None:
    """Return what a golden file keeps of skilled play, unless the policy is too large for it."""
    if policy.stat().st_size > POLICY_BYTES:
        return None
    return StoredSkill(PolicyFile.read(policy), _shrunk(recording, SKILLED_TRACK_BYTES))


def made_of(
    recording: Recording, repeatability: Repeatability, sample: Sample, step_limit: int, least: int
) -> Golden:
    stored = _stored(sample, step_limit) if sample.rows >= 2 else None
    whole = sum(episode.ended for episode in recording.episodes)
    has_whole_log = whole > 0 and len(recording.episodes) == recording.logged_episodes
    return Golden(
        _shrunk(recording, TRACK_BYTES), repeatability, stored, whole >= least or has_whole_log
    )


class GoldenSide:
    """A golden file, as one side of a comparison."""

    is_stored, most_slots, building_s = True, MOST_WORKERS, 0.0

    def __init__(self, path: Path) -> None:
        self.path, record = path, store.read(path)
        self._golden = golden = _golden_of(record)
        self.options = Options.from_settings(record.header.settings)
        self.is_enough, self.plain_only = golden.is_enough, golden.recording.plain_only
        self.sample = Sample()
        self.step_limit: int | None = None
        if stored := golden.sample:
            moments = Moments(*matrices.unpack(stored.moments))
            self.sample = Sample([stored.first_episodes], moments, stored.episodes)
            self.step_limit = stored.step_limit
        self.most_sampled: float = self.sample.episodes
        self.episodes = max(len(golden.recording.episodes), self.sample.episodes)

    def write_policy(self, path: Path) -> str | None:
        """Write its searched policy into a file, and return that, if it has one."""
        if self._golden.skilled is None:
            return None
        path.write_text(self._golden.skilled.policy.text())
        return str(path)

    def record(self, batch: Batch) -> tuple[Recording, Batch]:
        skilled = self._golden.skilled if batch.policy else None
        recording = skilled.recording if skilled else self._golden.recording
        return replace(recording, episodes=recording.episodes[: batch.most], seconds=0.0), batch

    def follow(self, batch: Batch, first: Recording) -> Recording:
        recording = self._golden.recording
        return replace(recording, episodes=recording.episodes[: len(first.episodes)])

    def repeatability(self, batch: Batch, own: Recording) -> Repeatability:
        return self._golden.repeatability

    def summarise(self, batch: Batch, step_limit: int) -> None:
        """Do nothing: all its episodes are in its sample already."""


def _golden_of(record: Record) -> Golden:
    trials = [trial for trial in record.of(PROBE) if trial.data]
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
    fits = _is_whole(golden.recording)
    fits &= golden.skilled is None or _is_whole(golden.skilled.recording)
    if sample := golden.sample:
        rows = sample.first_episodes
        shape = len(rows.steps), sum(rows.widths)
        fits &= matrices.unpack(rows.values).shape == shape and shape[0] >= 2
        fits &= matrices.unpack(sample.moments).shape == (len(Moments._fields), shape[1])
        fits &= [len(block) for block in rows.blocks] == [2] * len(rows.widths)
        fits &= all(0 < len(layout.used) <= layout.size for layout in rows.layouts.values())
    if not fits:
        raise ValueError("its parts do not fit together")


def _is_whole(recording: Recording) -> bool:
    steps, tracks = [episode.steps for episode in recording.episodes], recording.tracks.values()
    fits = bool(tracks and steps) and min(steps) >= 0 and sum(steps) <= matrices.MOST_VALUES
    for track in tracks:
        sizes, values = matrices.unpack(track.sizes), matrices.unpack(track.values)
        fits &= sizes.shape == (len(values), 1) and values.size > 0
        fits &= bool(np.isfinite(sizes).all())
    return fits


def _shrunk(recording: Recording, most_bytes: int) -> Recording:
    """Keep the first episodes with the values of their first steps. Halve tracks until all fit."""
    episodes = recording.episodes[:MOST_EPISODES]
    lengths = [episode.steps + 1 for episode in episodes]
    timesteps = min(sum(lengths), max(USUAL_TIMESTEPS, sum(lengths[:EPISODES_WITH_VALUES])))
    tracks = {
        name: _first_timesteps(track, timesteps if _is_large(name) else sum(lengths))
        for name, track in recording.tracks.items()
    }
    while sum(map(_bytes, tracks.values())) > most_bytes:
        larger = [name for name, track in tracks.items() if track.values.rows > 1]
        if not larger:
            raise UsageError(f"Its {len(tracks):,} fields are too many for a golden file.")
        name = max(larger, key=lambda name: _bytes(tracks[name]))
        tracks[name] = _halved(tracks[name])
    return replace(recording, episodes=episodes, tracks=tracks)


def _is_large(name: str) -> bool:
    """Return whether a field is cut short. Rewards and flags take little room, and say most."""
    return not any(is_part_of(name, root) for root in (REWARD, TERMINATED, TRUNCATED))


def _halved(track: Track) -> Track:
    """Halve a track's size. Columns are merged first, since that keeps every time step."""
    if track.values.columns == 1:
        return _first_timesteps(track, track.values.rows // 2)
    return replace(track, values=matrices.pack(matrices.halved(matrices.unpack(track.values))))


def _first_timesteps(track: Track, count: int) -> Track:
    sizes, values = (matrices.pack(matrices.unpack(m)[:count]) for m in (track.sizes, track.values))
    return replace(track, sizes=sizes, values=values)


def _bytes(value: object) -> int:
    return len(store.line(encode(value)))


def _stored(sample: Sample, step_limit: int) -> StoredSample | None:
    """Keep the moments of all episodes, and as many of the first as fit, to compare in pairs."""
    summaries = sample.joined()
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
