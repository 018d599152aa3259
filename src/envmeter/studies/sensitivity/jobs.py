"""Hands numbered trials to parallel workers. Which numbers are run never depends on their count."""

import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import islice

from envmeter.engine import nodes
from envmeter.engine.context import Run
from envmeter.model.case import Case
from envmeter.model.trial import Failure, Trial
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.restarting_worker import NodeLost
from envmeter.studies.sensitivity.bench import Bench
from envmeter.studies.sensitivity.experiment import Attempt, Walk
from envmeter.studies.sensitivity.options import Settings
from envmeter.studies.sensitivity.probe import SensitivityProbe
from envmeter.studies.sensitivity.setup import Setup

ATTEMPT, WALK = "attempt", "walk"
BATCH_S = 0.05
LARGEST_BATCH = 32
HOPELESS = 3
"""A task whose first so many walks all fail is given up."""


class Queue(ABC):
    """A job is the index of a task and a number. Resumed trials count as done."""

    probe: str

    def __init__(self, run: Run, case: Case, settings: Settings, setup: Setup) -> None:
        self.run, self.case, self.settings, self.setup = run, case, settings, setup
        self._lock = threading.Lock()
        self._starts = threading.Semaphore(run.cores)
        self.good, self.failed_early = Counter[int](), Counter[int]()
        self.running = 0
        self.obstacle: Failure | None = None
        """Why no worker could start, if none could."""
        self._losses = nodes.Losses()
        self._next: list[tuple[int, int]] = []
        earlier = run.recorder.record.of(self.probe)
        for trial in earlier:
            self._count(trial)
        done = {(trial.case.options["task"], trial.round) for trial in earlier}
        self._jobs = (job for job in self.jobs() if job not in done)
        run.progress.expect(settings.trials * len(setup.tasks) - self.good.total())

    def share_among(self, benches: list[Bench]) -> bool:
        """Returns whether all is done. It is not if a lost node left jobs that nobody took."""
        self._cut_short = False
        failures = self.run.host.each(self._work, benches, at_once=len(benches))
        self.obstacle = failures[0] if all(failures) else None
        return not (self._cut_short and self._has_next())

    def _work(self, bench: Bench) -> Failure | None:
        """Returns why this worker could not start, if it could not."""
        for_actions = self.settings.mode == "actions"
        jobs: list[tuple[int, int]] = []
        try:
            # Starts on one machine compete for its cores, and would run into the time-out.
            with nullcontext() if self.settings.ray_address else self._starts:
                task = self.setup.tasks[0] if for_actions else None
                bench.arrange(self.setup.design, task, for_actions)
            size = 1
            while jobs := self._take(size):
                start = time.monotonic()
                for outcome in self.perform_all(bench, list(jobs)):
                    self._finish(*jobs.pop(0), outcome, bench)
                # Quick trials go in batches, or a worker would spend its time waiting for the next.
                quick = time.monotonic() - start < BATCH_S
                size = min(2 * size, LARGEST_BATCH) if quick else 1 + size // 2
        except WorkerFailed as error:
            return error.failure  # Perhaps only one instance can live: the others do its share.
        except NodeLost:
            self._give_back(jobs, bench)
        finally:
            bench.close(SensitivityProbe.close)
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

    def _has_next(self) -> bool:
        if not self._next and self.has_room():
            self._next += islice(self._jobs, 1)
        return bool(self._next)

    def _take(self, size: int) -> list[tuple[int, int]]:
        """A job that was on a lost node goes alone, so that no other shares its blame."""
        jobs: list[tuple[int, int]] = []
        with self._lock:
            while len(jobs) < size and not self.run.host.closing and self._has_next():
                if jobs and (jobs[0] in self._losses or self._next[0] in self._losses):
                    break
                jobs.append(self._next.pop(0))
                self.running += 1
        return jobs

    def _give_back(self, jobs: list[tuple[int, int]], bench: Bench) -> None:
        self._cut_short = True
        for job in jobs:
            if self._losses.blame(job, bench.nodes):
                self._finish(*job, nodes.TOOK_NODES_DOWN, bench)
            else:
                with self._lock:
                    self.running -= 1
                    self._next.append(job)

    def _finish(self, task: int, number: int, outcome: object, bench: Bench) -> None:
        with self._lock:
            self.running -= 1
            if not self.run.host.closing:  # A trial that Ctrl-C cut short is no failure.
                case, seed = replace(self.case, options={"task": task}), self.settings.seed
                if self._count(self.run.add(self.probe, case, outcome, number, seed, bench.nodes)):
                    self.run.progress.advance()

    def _count(self, trial: Trial) -> bool:
        good = trial.failure is None and trial.data.get("legal") != 0
        self.good[trial.case.options["task"]] += good
        self.failed_early[trial.case.options["task"]] += not good and trial.round < HOPELESS
        return good


class Attempts(Queue):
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
                return iter(bench.call(SensitivityProbe.attempts, numbers, self.setup.tasks[0]))
        return super().perform_all(bench, jobs)

    def perform(self, bench: Bench, task: int, number: int) -> Attempt:
        value = self.setup.tasks[task]
        try:
            return bench.call(SensitivityProbe.attempts, [number], value)[0]
        except WorkerFailed as error:
            if error.failure.cause not in ("died", "timeout"):
                raise
        # Go through the state again, one action at a time, so that only the guilty one is lost.
        legal, *actions = bench.call(SensitivityProbe.wanted, number, value) or [0]
        attempt = Attempt(legal)
        for action in actions:
            try:
                attempt = bench.call(SensitivityProbe.extend, attempt, number, value, action)
            except WorkerFailed as error:
                attempt.add(action, error.failure.message)
        return attempt


class Walks(Queue):
    probe = WALK

    def jobs(self) -> Iterator[tuple[int, int]]:
        for number in range(self.settings.trials):
            for task in range(len(self.setup.tasks)):
                if self.failed_early[task] < HOPELESS:
                    yield task, number

    def perform(self, bench: Bench, task: int, number: int) -> Walk:
        steps = self.settings.min_steps, self.settings.max_steps
        return bench.call(SensitivityProbe.walk, number, self.setup.tasks[task], *steps)
