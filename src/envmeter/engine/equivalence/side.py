"""The runner's handle on one side of a comparison of data."""

import json
import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol, TypeVar

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.equivalence.probe import EquivalenceProbe, Extent
from envmeter.engine.equivalence.results import Recording, Repeatability, Summaries
from envmeter.engine.equivalence.sample import Sample
from envmeter.model import Case, Failure, decode
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.worker.env_probe import EnvProbe

T = TypeVar("T")
LEAST_STEP_LIMIT = 1000


class SideFailed(Exception):
    def __init__(self, case: Case, failure: Failure) -> None:
        super().__init__(failure.message)
        self.case, self.failure = case, failure


class Side(Protocol):
    """A live environment, or the golden file of one."""

    is_stored: bool
    playbook: str | None
    """The file with the actions that a policy or a script took in the first recording."""
    episode_s: float
    most_episodes: float
    step_limit: int | None
    """Where its sample cut episodes off, if it has one already."""

    def record(self, extent: Extent) -> Recording: ...

    def follow(self, first: Recording, seconds: float, playbook: str | None) -> Recording: ...

    def warm(self) -> None:
        """Start what `repeatability` will need, without waiting for it."""

    def repeatability(self, own: Recording, seconds: float) -> Repeatability: ...

    def sample(self, episodes: int, step_limit: int, seconds: float) -> Sample:
        """Return all its episodes so far, after playing on to this many if the time allows."""


def step_limit_for(*recordings: Recording) -> int:
    """Choose where a sample cuts off episodes, so that a side whose own never end takes part."""
    episodes = [each for recording in recordings for each in recording.episodes]
    if whole := [each.steps for each in episodes if each.ended]:
        return max(10 * max(whole), LEAST_STEP_LIMIT)
    return min(max(each.steps for each in episodes), LEAST_STEP_LIMIT)


class LiveSide:
    """Its worker imports at once. Only one instance of either side is ever alive."""

    is_stored, most_episodes = False, math.inf
    step_limit: int | None = None

    def __init__(
        self, context: Context, case: Case, found: Discovery, seed: int, info: Sequence[str] = ()
    ) -> None:
        self.playbook: str | None = None
        self._context, self._case, self._found = context, case, found
        self._seed, self._info = seed, list(info)
        self._file = str(context.host.folder / f"play-{os.urandom(4).hex()}")
        self._worker: LocalWorker | None = None
        self._followed: str | None = None
        self._used = False
        self._sample, self._sampling_s, self.episode_s = Sample(), 0.0, 0.0
        self.warm()

    def __enter__(self) -> "LiveSide":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def warm(self) -> None:
        if self._worker is None or self._used:
            self._stop()
            self._worker, self._used = self._context.host.launch(self._case), False
            self._imported = self._worker.send(EnvProbe.load)

    def record(self, extent: Extent) -> Recording:
        play = self._case.play
        with self._instance() as worker:
            worker.call(EquivalenceProbe.record, self._file, extent)
            if play.policy or play.scripted:
                playbook = f"{self._file}.playbook"
                kept = worker.call(EquivalenceProbe.write_playbook, playbook)
                self.playbook = self._followed = playbook if kept else None
        return self._recording()

    def follow(self, first: Recording, seconds: float, playbook: str | None) -> Recording:
        self._followed = playbook
        try:
            with self._instance() as worker:
                return self._follow(worker, first, seconds)
        except SideFailed as error:
            if not playbook or error.failure.cause != "raised":
                raise
        # The other side's actions need not be legal here, if the seeds give other episodes.
        return self.follow(first, seconds, None)

    def repeatability(self, own: Recording, seconds: float) -> Repeatability:
        self.warm()
        with self._instance() as worker:
            again = self._follow(worker, own, seconds)
            pairs = zip(own.episodes, again.episodes, strict=False)
            timed_out = again.seconds > seconds
            if any(a.digest != b.digest for a, b in pairs if a.steps == b.steps or not timed_out):
                return Repeatability(repeats=False)
            return Repeatability(True, worker.call(EquivalenceProbe.seed_use, seconds))

    def sample(self, episodes: int, step_limit: int, seconds: float) -> Sample:
        if (more := episodes - (first := self._sample.rows)) > 0:
            with self._instance(first) as worker:
                start = time.monotonic()
                worker.call(
                    EquivalenceProbe.summarise, self._file, first, more, step_limit, seconds
                )
                self._sampling_s += time.monotonic() - start
            self._sample.parts.append(self._read(Summaries))
            self.episode_s = self._sampling_s / max(self._sample.rows, 1)
        return self._sample

    def _recording(self) -> Recording:
        recording = self._read(Recording)
        self.episode_s = recording.seconds / len(recording.episodes)
        return recording

    def _follow(self, worker: LocalWorker, first: Recording, seconds: float) -> Recording:
        limits = [each.steps for each in first.episodes]
        worker.call(EquivalenceProbe.follow, self._file, limits, seconds, self._followed)
        return self._recording()

    @contextmanager
    def _instance(self, first_episode: int = 0) -> Iterator[LocalWorker]:
        try:
            yield (worker := self._built(self._seed + first_episode))
        except WorkerFailed as error:
            self._stop()
            raise SideFailed(self._case, error.failure) from None
        if self._found.close_failure is None:
            with suppress(WorkerFailed):
                worker.call(EquivalenceProbe.close)
                return
        self._stop()

    def _built(self, instance_seed: int) -> LocalWorker:
        if self._worker and self._used and not self._found.needs_own_process:
            with suppress(WorkerFailed):  # Some can be built only once in a process.
                self._worker.call(EquivalenceProbe.build, self._seed, instance_seed, self._info)
                return self._worker
        self.warm()
        assert self._worker is not None
        self._used = True
        self._imported()
        self._worker.call(EquivalenceProbe.build, self._seed, instance_seed, self._info)
        return self._worker

    def _read(self, kind: type[T]) -> T:
        return decode(kind, json.loads(Path(self._file).read_text()))

    def _stop(self) -> None:
        if self._worker:
            self._context.host.stop(self._worker)
        self._worker = None
