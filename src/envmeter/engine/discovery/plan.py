"""Conducts the survey. Only building the target has to succeed; the rest is best effort."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from envmeter.engine.context import Run
from envmeter.engine.discovery import interference
from envmeter.engine.discovery.probe import (
    OTHER_SEED,
    BackendSupport,
    DiscoveryProbe,
    Identity,
    StepCost,
)
from envmeter.model.case import Case, Target
from envmeter.model.trial import Failure
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker

PROBE = "survey"
COMPANIES = {
    "process": "in the same process",
    "threads": "in another thread",
    "machine": "in another process",
}
MEMORY_SHARE = 0.8
REPLAY_S = 0.05
REPLAY_MOVES = (6, 200)


@dataclass
class Discovery:
    identity: Identity
    tempo: StepCost | None = None
    building_s: float = 0.0
    sources: dict[str, str] = field(default_factory=dict)
    """Module -> file, for the code that is not installed as a package."""
    installed: list[str] = field(default_factory=list)
    process_mb: float = 0.0
    instance_mb: float = 0.0
    """What a second instance adds to its process."""
    saw_company: bool = False
    """Whether second instances were tried at all."""
    second_instance: Failure | None = None
    """Why a second instance could not live in the same process."""
    second_process: Failure | None = None
    """Why a second instance could not live in another process."""
    interference: dict[str, int] = field(default_factory=dict)
    """One of the `COMPANIES` -> the first move that it changes."""
    replayed_beside: list[str] = field(default_factory=list)
    close_s: float = 0.0
    close_failure: Failure | None = None
    offers: dict[str, BackendSupport] = field(default_factory=dict)

    @property
    def plainest_backend(self) -> str:
        usable = (name for name in ("loop", "sessions") if self.offers[name].refusal is None)
        return next(usable, "native")

    def timeout_s(self, timeout: float) -> float:
        """For building it once more: one that waits for a lock should not cost the time-out."""
        return min(timeout, 3 + 5 * self.building_s)

    def adapted(self, target: Target) -> Target:
        return replace(target, adapter=self.identity.adapter)


def survey(
    run: Run, case: Case, seed: int, backends: Iterable[str] = (), *, company: bool = True
) -> Discovery | None:
    """Look at a case's target, and record the result. None means that it could not be built.

    With `company`, also find out whether instances can live side by side, undisturbed.
    """
    run.progress.stage("looking at the environment")
    try:
        with run.host.worker(case) as worker:
            found = _Visit(run, case, seed, worker).conduct(backends, company)
    except WorkerFailed as error:
        run.add(PROBE, case, error.unless_usage(), seed=seed)
        return None
    run.add(PROBE, case, found, seed=seed)
    return found


class _Visit:
    def __init__(self, run: Run, case: Case, seed: int, worker: LocalWorker) -> None:
        self._run, self._case, self._seed, self._worker = run, case, seed, worker

    def conduct(self, backends: Iterable[str], company: bool) -> Discovery:
        self._build(self._worker, 0)
        building_s = time.perf_counter() - self._worker.launched
        found = self._found = Discovery(
            self._worker.call(DiscoveryProbe.identify), building_s=building_s
        )
        self._timeout_s = found.timeout_s(self._run.host.timeout)
        self._case = replace(self._case, target=found.adapted(self._case.target))
        with self._best_effort():
            found.tempo = self._worker.call(DiscoveryProbe.tempo, self._seed)
        found.sources = self._worker.call(DiscoveryProbe.sources)
        found.installed = self._worker.call(DiscoveryProbe.installed)
        found.process_mb = usage.memory_mb([self._worker])
        found.saw_company = (
            company
            and not found.identity.exclusive
            and 2 * found.process_mb < MEMORY_SHARE * self._run.machine.available_mb
        )
        if found.saw_company:
            self._try_another_process()
            self._try_another_instance()
        self._close()
        for backend in backends:
            self._worker.timeout = 4 * self._timeout_s + self._run.host.timeout
            found.offers[backend] = self._worker.call(
                DiscoveryProbe.offer, backend, self._timeout_s
            )
        self._run.host.stop(self._worker, gracefully=found.close_failure is None)
        return found

    def _build(self, worker: LocalWorker, index: int) -> None:
        worker.call(DiscoveryProbe.load)
        worker.call(DiscoveryProbe.build, index, self._seed)

    @contextmanager
    def _best_effort(self) -> Iterator[None]:
        """After a failure, carry on in a new worker. The cases will report the fault."""
        try:
            yield
        except WorkerFailed as error:
            if error.failure.cause != "unsupported":
                self._restart()

    def _restart(self) -> None:
        self._run.host.stop(self._worker)
        self._worker = self._run.host.launch(self._case)
        self._build(self._worker, 0)

    def _try_another_process(self) -> None:
        with self._run.host.worker(self._case) as other:
            other.timeout = self._timeout_s
            try:
                self._build(other, 2)
            except WorkerFailed as error:
                self._found.second_process = error.failure
                self._run.host.stop(other)
                return
            other.timeout = self._run.host.timeout
            with self._best_effort():
                self._look_for_interference(machine=lambda: self._replay_across(other))
            other.timeout = self._timeout_s
            with suppress(WorkerFailed):
                other.call(DiscoveryProbe.close)

    def _try_another_instance(self) -> None:
        found, seed = self._found, self._seed
        before = usage.memory_mb([self._worker])
        self._worker.timeout = self._timeout_s
        try:
            self._worker.call(DiscoveryProbe.build, 1, seed + 1)
        except WorkerFailed as error:
            found.second_instance = error.failure
            self._restart()
            return
        self._worker.timeout = self._run.host.timeout
        found.instance_mb = max(usage.memory_mb([self._worker]) - before, 0.0)
        with self._best_effort():
            self._look_for_interference(
                process=lambda: self._worker.call(DiscoveryProbe.replay_in_step, seed, self._moves),
                threads=lambda: self._worker.call(
                    DiscoveryProbe.replay_in_threads, seed, self._moves
                ),
            )

    def _look_for_interference(self, **companies: interference.Replay) -> None:
        if self._found.tempo is None or self._found.identity.vector:
            return
        if "episode" in self._case.options:
            return  # A script's own assertions show interference as its cases run.

        def alone() -> list[str]:
            return self._worker.call(DiscoveryProbe.replay_alone, self._seed, self._moves)

        reference = alone()
        for name, beside in companies.items():
            if not self._found.interference:
                move = interference.disturbed_at(
                    reference, alone, partial(_or_nothing, beside, reference)
                )
                self._found.interference |= {} if move is None else {name: move}
                self._found.replayed_beside.append(name)

    def _replay_across(self, other: LocalWorker) -> list[str]:
        self._worker.call(DiscoveryProbe.begin_replay, self._seed, self._moves)
        other.call(DiscoveryProbe.begin_replay, self._seed + OTHER_SEED, self._moves)
        own = []
        for _ in range(self._moves):
            own.append(self._worker.call(DiscoveryProbe.next_move))
            other.call(DiscoveryProbe.next_move)
        return own

    @property
    def _moves(self) -> int:
        assert self._found.tempo is not None
        fewest, most = REPLAY_MOVES
        return max(fewest, min(most, int(REPLAY_S / self._found.tempo.call_s)))

    def _close(self) -> None:
        try:
            self._found.close_s = self._worker.call(DiscoveryProbe.close)
        except WorkerFailed as error:
            self._found.close_failure = error.failure
            self._restart()


def _or_nothing(beside: interference.Replay, reference: list[str]) -> list[str]:
    """A replay that raises in company has differed, from a move that is not known."""
    try:
        return beside()
    except WorkerFailed as error:
        if error.failure.cause != "raised":
            raise
        return [""] * len(reference)
