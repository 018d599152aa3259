"""Hands numbered trials to parallel workers. Which numbers are run never depends on their count."""

import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from envmeter.errors import UsageError
from envmeter.model.case import Case
from envmeter.model.codec import decode
from envmeter.model.trial import Failure, Trial
from envmeter.runner.worker import WorkerFailed
from envmeter.studies.run import Run
from envmeter.studies.sensitivity.bench import Bench
from envmeter.studies.sensitivity.experiment import Attempt, Walk
from envmeter.studies.sensitivity.probe import Experimenter
from envmeter.studies.sensitivity.settings import CHECKS, Settings
from envmeter.studies.sensitivity.setup import Setup, settle

__all__ = ["CHECKS", "Settings", "conduct"]

SETUP, ATTEMPT, WALK = "setup", "attempt", "walk"
BATCH_S = 0.05
LARGEST_BATCH = 32
HOPELESS = 3
"""A task whose first so many walks all fail is given up."""


def conduct(run: Run, settings: Settings) -> None:
    given = {"reward": settings.reward, "actions": settings.actions}
    case = Case(settings.subject, options={k: v for k, v in given.items() if v is not None})
    run.progress.stage("looking at the environment")
    first = Bench(run.fleet, case, 0)
    setup = next((decode(Setup, t.data) for t in run.recorder.record.of(SETUP) if t.data), None)
    if setup is None:
        try:
            run.add(SETUP, case, setup := settle(first, settings), seed=settings.seed)
        except WorkerFailed as error:
            if error.failure.cause in ("usage", "unsupported"):
                raise UsageError(error.failure.message) from None
            run.add(SETUP, case, error.failure, seed=settings.seed)
            return

    case = replace(case, target=replace(case.target, adapter=setup.offerings.adapter))
    count = settings.workers or (1 if setup.offerings.exclusive else run.cores)
    benches = [first, *(Bench(run.fleet, case, index) for index in range(1, count))]
    queue = (_Attempts if settings.mode == "actions" else _Walks)(run, case, settings, setup)
    run.progress.stage("running trials")
    failures = run.fleet.each(queue.work, benches, at_once=count)
    if all(failures):
        run.add(queue.probe, replace(case, options={"task": 0}), failures[0], -1, settings.seed)


class _Queue(ABC):
    """A job is the index of a task and a number. Resumed trials count as done."""

    probe: str

    def __init__(self, run: Run, case: Case, settings: Settings, setup: Setup) -> None:
        self.run, self.case, self.settings, self.setup = run, case, settings, setup
        self._lock = threading.Lock()
        self._starts = threading.Semaphore(run.cores)
        self.good, self.failed_early = Counter[int](), Counter[int]()
        self.running = 0
        earlier = run.recorder.record.of(self.probe)
        for trial in earlier:
            self._count(trial)
        done = {(trial.case.options["task"], trial.round) for trial in earlier}
        self._jobs = (job for job in self.jobs() if job not in done)
        run.progress.expect(settings.trials * len(setup.tasks) - self.good.total())

    def work(self, bench: Bench) -> Failure | None:
        """Returns why this worker could not start, if it could not."""
        for_actions = self.settings.mode == "actions"
        try:
            with self._starts:
                bench.arrange(
                    self.setup.design, self.setup.tasks[0] if for_actions else None, for_actions
                )
        except WorkerFailed as error:
            return error.failure  # Perhaps only one instance can live: the others do its share.
        size = 1
        while jobs := [job for _ in range(size) if (job := self._take())]:
            start = time.monotonic()
            for job, outcome in zip(jobs, self.perform_all(bench, jobs), strict=True):
                self._finish(*job, outcome)
            # Quick trials go in batches, or a worker would spend its time waiting for the next.
            size = (
                min(2 * size, LARGEST_BATCH)
                if time.monotonic() - start < BATCH_S
                else 1 + size // 2
            )
        bench.close()
        return None

    @abstractmethod
    def jobs(self) -> Iterator[tuple[int, int]]: ...

    @abstractmethod
    def perform(self, bench: Bench, task: int, number: int) -> Attempt | Walk: ...

    def perform_all(self, bench: Bench, jobs: list[tuple[int, int]]) -> Iterator[object]:
        for job in jobs:
            try:
                yield self.perform(bench, *job)
            except WorkerFailed as error:
                yield error.failure

    def has_room(self) -> bool:
        return True

    def _take(self) -> tuple[int, int] | None:
        with self._lock:
            job = next(self._jobs, None) if self.has_room() and not self.run.fleet.closing else None
            self.running += job is not None
            return job

    def _finish(self, task: int, number: int, outcome: object) -> None:
        with self._lock:
            self.running -= 1
            if not self.run.fleet.closing:  # A trial that Ctrl-C cut short is no failure.
                case = replace(self.case, options={"task": task})
                self.run.add(self.probe, case, outcome, number, self.settings.seed)
                if self._count(self.run.recorder.record.trials[-1]):
                    self.run.progress.advance()

    def _count(self, trial: Trial) -> bool:
        good = trial.failure is None and trial.data.get("legal") != 0
        self.good[trial.case.options["task"]] += good
        self.failed_early[trial.case.options["task"]] += not good and trial.round < HOPELESS
        return good


class _Attempts(_Queue):
    """Runs the shortest sequence of attempts that holds enough good ones."""

    probe = ATTEMPT

    def jobs(self) -> Iterator[tuple[int, int]]:
        most = self.settings.trials * self.settings.max_attempts_multiplier
        return ((0, number) for number in range(most))

    def has_room(self) -> bool:
        return self.good[0] + self.running < self.settings.trials

    def perform_all(self, bench: Bench, jobs: list[tuple[int, int]]) -> Iterator[object]:
        if len(jobs) > 1:
            with suppress(WorkerFailed):
                numbers = [number for _, number in jobs]
                return iter(bench.call(Experimenter.attempts, numbers, self.setup.tasks[0]))
        return super().perform_all(bench, jobs)

    def perform(self, bench: Bench, task: int, number: int) -> Attempt:
        value = self.setup.tasks[task]
        try:
            return bench.call(Experimenter.attempts, [number], value)[0]
        except WorkerFailed as error:
            if error.failure.cause not in ("died", "timeout"):
                raise
        # Go through the state again, one action at a time, so that only the guilty one is lost.
        legal, *actions = bench.call(Experimenter.wanted, number, value) or [0]
        attempt = Attempt(legal)
        for action in actions:
            try:
                attempt = bench.call(Experimenter.extend, attempt, number, value, action)
            except WorkerFailed as error:
                attempt.add(action, error.failure.message)
        return attempt


class _Walks(_Queue):
    probe = WALK

    def jobs(self) -> Iterator[tuple[int, int]]:
        for number in range(self.settings.trials):
            for task in range(len(self.setup.tasks)):
                if self.failed_early[task] < HOPELESS:
                    yield task, number

    def perform(self, bench: Bench, task: int, number: int) -> Walk:
        steps = self.settings.min_steps, self.settings.max_steps
        return bench.call(Experimenter.walk, number, self.setup.tasks[task], *steps)
