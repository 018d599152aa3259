"""The runner's handle on one side of a comparison of data."""

import json
import math
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.probe import EquivalenceProbe
from envmeter.engine.equivalence.results import Recording, Repeatability, Summaries
from envmeter.engine.equivalence.sample import Sample
from envmeter.model import Case, Failure, decode
from envmeter.model.case import POLICY_SUFFIX
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.fork_parent import ForkParent
from envmeter.runner.local_worker import LocalWorker
from envmeter.worker.env_probe import EnvProbe

T = TypeVar("T")
LEAST_STEP_LIMIT = 1000
SEEDING_STEPS = 20


class SideFailed(Exception):
    def __init__(self, case: Case, failure: Failure) -> None:
        super().__init__(failure.message)
        self.case, self.failure = case, failure


class Side(Protocol):
    """A live environment, or the golden file of one."""

    is_stored: bool
    is_enough: bool
    """False for a golden file whose budget ran out before it had the least evidence."""
    sample: Sample
    """The episodes for its distributions, so far."""
    most_sampled: float
    step_limit: int | None
    """Where its sample cut episodes off, if it has one already."""
    most_slots: int
    """How many of its instances may play at once."""
    building_s: float

    def record(self, batch: Batch) -> tuple[Recording, Batch]:
        """Play a batch first. Also return the batch with which another side takes its actions."""

    def follow(self, batch: Batch, first: Recording) -> Recording:
        """Play the episodes of the other side's recording."""

    def repeatability(self, batch: Batch, own: Recording) -> Repeatability:
        """Play its own recording again in a new process, and see what it does with seeds."""

    def summarise(self, batch: Batch, step_limit: int) -> Summaries | None:
        """Play a batch for the distributions. A golden file has nothing more to play."""


def step_limit_for(*recordings: Recording) -> int:
    """Choose where a sample cuts off episodes, so that a side whose own never end takes part."""
    episodes = [episode for recording in recordings for episode in recording.episodes]
    if whole := [episode.steps for episode in episodes if episode.ended]:
        return max(10 * max(whole), LEAST_STEP_LIMIT)
    return min(max(episode.steps for episode in episodes), LEAST_STEP_LIMIT)


class LiveSide:
    """Has a worker for each slot. An instance is closed as soon as it has played its batch."""

    is_stored, is_enough, most_sampled = False, True, math.inf
    step_limit: int | None = None

    def __init__(
        self,
        context: Context,
        case: Case,
        discovery: Discovery,
        seed: int,
        info_keys: Sequence[str] = (),
        *,
        plain_only: bool = False,
        parent: ForkParent | None = None,
    ) -> None:
        """With `plain_only`, it is played and read as an older golden file was.

        Only the first worker of a slot is forked from `parent`. One that has to show whether play
        repeats must not share what the imports left in memory.
        """
        self._context, self._case, self._discovery = context, case, discovery
        self._seed, self._info_keys, self._plain_only = seed, list(info_keys), plain_only
        self.sample, self.building_s = Sample(), discovery.building_s
        self.most_slots = discovery.most_at_once(context.cores, context.machine.available_mb / 2)
        self._parent = parent
        self._slots = {0: _Slot(context, case, parent)}  # Its worker imports at once.

    def __enter__(self) -> "LiveSide":
        return self

    def __exit__(self, *_: object) -> None:
        for slot in self._slots.values():
            slot.stop()

    def record(self, batch: Batch) -> tuple[Recording, Batch]:
        file, play = self._new_file(), self._case.play
        with self._instance(batch) as worker:
            worker.call(EquivalenceProbe.record, file)
            is_random = not (play.chooses or play.scripted or batch.policy)
            needs_its_actions = not is_random and not batch.actions_file
            if needs_its_actions and worker.call(EquivalenceProbe.save_actions, f"{file}.actions"):
                batch = replace(batch, actions_file=f"{file}.actions", actions_first=batch.first)
        return _read(file, Recording), batch

    def follow(self, batch: Batch, first: Recording) -> Recording:
        try:
            with self._instance(batch := _exactly(batch, first)) as worker:
                return self._follow(worker, first)
        except SideFailed as error:
            if not batch.actions_file or error.failure.cause != "raised":
                raise
        # The other side's actions need not be legal here, if the seeds give other episodes.
        return replace(self.follow(replace(batch, actions_file=None), first), own_actions=True)

    def repeatability(self, batch: Batch, own: Recording) -> Repeatability:
        batch = _exactly(replace(batch, actions_file=None) if own.own_actions else batch, own)
        if batch.slot in self._slots:
            self._slots[batch.slot].renew()
        with self._instance(batch) as worker:
            again = self._follow(worker, own)
            timed_out = again.seconds > batch.seconds
            pairs = zip(own.episodes, again.episodes, strict=False)
            repeats = all(
                a.digest == b.digest for a, b in pairs if a.steps == b.steps or not timed_out
            )
            use = worker.call(EquivalenceProbe.seed_use, batch.seconds) if repeats else None
            steps = 0 if repeats else SEEDING_STEPS
            unrepeated = worker.call(EquivalenceProbe.unrepeated_seeds, steps, batch.seconds)
        return Repeatability(repeats, use, unrepeated)

    def summarise(self, batch: Batch, step_limit: int) -> Summaries:
        file = self._new_file()
        with self._instance(batch) as worker:
            worker.call(EquivalenceProbe.summarise, file, step_limit)
        return _read(file, Summaries)

    def _follow(self, worker: LocalWorker, first: Recording) -> Recording:
        file = self._new_file()
        worker.call(EquivalenceProbe.follow, file, [episode.steps for episode in first.episodes])
        return _read(file, Recording)

    def _new_file(self) -> str:
        return str(self._context.host.folder / f"play-{os.urandom(4).hex()}")

    @contextmanager
    def _instance(self, batch: Batch) -> Iterator[LocalWorker]:
        """Build an instance for the block, and close it afterwards. Raises `SideFailed`."""
        if batch.policy:  # A side at another commit must not read the working tree.
            copy = shutil.copyfile(batch.policy, f"{self._new_file()}{POLICY_SUFFIX}")
            batch = replace(batch, policy=copy)

        def build(worker: LocalWorker) -> None:
            if batch.slot:  # A second instance may wait for a lock for ever.
                worker.timeout = self._discovery.timeout_s(self._context.host.timeout)
            worker.call(
                EquivalenceProbe.build, self._seed, batch, self._info_keys, self._plain_only
            )
            worker.timeout = self._context.host.timeout

        slot = None
        try:
            slot = self._slots.get(batch.slot) or _Slot(self._context, self._case, self._parent)
            self._slots[batch.slot] = slot
            yield (worker := slot.built(build, anew=self._discovery.needs_own_process))
        except WorkerFailed as error:
            if slot:
                slot.stop()
            raise SideFailed(self._case, error.failure) from None
        if self._discovery.close_failure is None:
            with suppress(WorkerFailed):
                worker.call(EquivalenceProbe.close)
                return
        slot.stop()


class _Slot:
    """One worker, which is used again for as long as it can build further instances."""

    def __init__(self, context: Context, case: Case, parent: ForkParent | None = None) -> None:
        self._context, self._case = context, case
        self._worker: LocalWorker | None = None
        self._is_used = False
        self.renew(parent)

    def renew(self, parent: ForkParent | None = None) -> LocalWorker:
        """Make sure that its worker is a process which has built nothing yet."""
        if self._worker is None or self._is_used:
            self.stop()
            self._worker, self._is_used = self._context.host.launch(self._case, parent), False
            self._worker.on_progress = self._context.progress.advance
            self._wait_for_imports = self._worker.send(EnvProbe.load)
        return self._worker

    def built(self, build: Callable[[LocalWorker], None], *, anew: bool) -> LocalWorker:
        if self._worker and self._is_used and not anew:
            with suppress(WorkerFailed):  # Some can be built only once in a process.
                build(self._worker)
                return self._worker
        worker, self._is_used = self.renew(), True
        self._wait_for_imports()
        build(worker)
        return worker

    def stop(self) -> None:
        if self._worker:
            self._context.host.stop(self._worker)
        self._worker = None


def _exactly(batch: Batch, recording: Recording) -> Batch:
    """Return the batch that has just the episodes of a recording of it."""
    count = len(recording.episodes)
    return replace(batch, most=count, least=count, pause_after_s=None)


def _read(file: str, kind: type[T]) -> T:
    result = decode(kind, json.loads(Path(file).read_text()))
    Path(file).unlink()
    return result
