"""The job queues of `sensitivity`. Which trials run never depends on the number of workers."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, ClassVar

from envmeter.engine.context import Context
from envmeter.engine.jobs import JobQueue
from envmeter.model import Case, Failure, Trial
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import Host
from envmeter.studies.sensitivity.options import GROUP, Options
from envmeter.studies.sensitivity.probe import SensitivityProbe
from envmeter.studies.sensitivity.results import ATTEMPT, HOPELESS, UNSTARTED, WALK, Setup
from envmeter.studies.sensitivity.trials import Attempt, Walk
from envmeter.studies.sensitivity.worker import SensitivityWorker

Job = tuple[int, int]
"""The index of a task, and the number of a trial."""


class SensitivityQueue(JobQueue[Job, SensitivityWorker]):
    probe: ClassVar[str]

    def __init__(self, context: Context, case: Case, options: Options, setup: Setup) -> None:
        super().__init__(context)
        self.case, self.options, self.setup = case, options, setup
        self.design = setup.design, setup.tasks[0] if options.mode == "actions" else None
        self.good, self.failed_early = Counter[int](), Counter[int]()
        resumed = context.recorder.record.of(self.probe)
        for trial in resumed:
            self._count(trial)
        self.done = {(trial.key, trial.round) for trial in resumed}
        self._jobs = (job for job in self.jobs() if job not in self.done)
        context.progress.expect(sum(setup.trial_counts(options.trials)) - self.good.total())

    @abstractmethod
    def jobs(self) -> Iterator[Job]: ...

    def new_worker(self, host: Host[Any], index: int) -> SensitivityWorker:
        worker = SensitivityWorker(host, self.case, index, self.options)
        worker.design = self.design
        return worker

    def next_batch(self, size: int) -> list[Job]:
        return list(islice(self._jobs, size))

    def record(self, job: Job, outcome: object, nodes: tuple[str, ...]) -> None:
        if self.options.model and isinstance(outcome, Failure):
            WorkerFailed(outcome).unless_usage()  # A wrong key would fail every trial alike.
        (task, number), seed = job, self.options.seed
        if self._count(self.context.add(self.probe, self.case, outcome, number, seed, nodes, task)):
            self.context.progress.advance()

    def _count(self, trial: Trial) -> bool:
        good = trial.failure is None and trial.data.get("legal") != 0
        self.good[trial.key] += good
        self.failed_early[trial.key] += not good and trial.round < HOPELESS
        return good


class Attempts(SensitivityQueue):
    """Runs attempts in order, until enough of them have reached a state with legal actions."""

    probe = ATTEMPT

    def jobs(self) -> Iterator[Job]:
        most = self.options.trials * self.options.max_attempts_multiplier
        return ((0, number) for number in range(most))

    def next_batch(self, size: int) -> list[Job]:
        needed = self.options.trials - self.good[0] - self.pending
        return super().next_batch(min(size, max(needed, 0)))

    def perform_together(self, worker: SensitivityWorker, batch: list[Job]) -> list[Attempt] | None:
        with suppress(WorkerFailed):
            numbers = [number for _, number in batch]
            return worker.call(SensitivityProbe.attempts, numbers, self.setup.tasks[0])
        return None

    def perform(self, worker: SensitivityWorker, job: Job) -> Attempt:
        task, number = self.setup.tasks[0], job[1]
        try:
            return worker.call(SensitivityProbe.attempts, [number], task)[0]
        except WorkerFailed as error:
            if error.failure.cause not in ("died", "timeout"):
                raise
        # Retry one action at a time, so that only the one that crashes or hangs is lost.
        legal, *actions = worker.call(SensitivityProbe.actions_to_try, number, task) or [0]
        attempt = Attempt(legal)
        for action in actions:
            try:
                attempt = worker.call(SensitivityProbe.extend, attempt, number, task, action)
            except WorkerFailed as error:
                if self._succeeds_alone(worker, number, action):
                    return Attempt(later_error=error.failure.message)
                attempt.add(action, error.failure.message)
            else:
                raised = attempt.errors.get(str(action))
                if raised and self._succeeds_alone(worker, number, action):
                    return Attempt(later_error=raised)
        return attempt

    def _succeeds_alone(self, worker: SensitivityWorker, number: int, action: int) -> bool:
        if self.setup.design.horizon:
            with suppress(WorkerFailed):
                task = self.setup.tasks[0]
                return worker.call(SensitivityProbe.succeeds_alone, number, task, action)
        return False


class Walks(SensitivityQueue):
    """Runs each task's walks. A random one that fails is replaced by one with a later number."""

    probe = WALK

    def __init__(self, context: Context, case: Case, options: Options, setup: Setup) -> None:
        self._failed = Counter[int]()
        self._replacements: list[Job] = []
        super().__init__(context, case, options, setup)

    def next_batch(self, size: int) -> list[Job]:
        batch = super().next_batch(size)
        while self._replacements and len(batch) < size:
            job = self._replacements.pop(0)
            if self.failed_early[job[0]] < HOPELESS and job not in self.done:
                batch.append(job)
        return batch

    def _count(self, trial: Trial) -> bool:
        trials, task = self.options.trials, trial.key
        if trial.failure and trial.round != UNSTARTED and not self.options.has_player:
            if (
                number := trials + self._failed[task]
            ) < trials * self.options.max_attempts_multiplier:
                self._replacements.append((task, number))
            self._failed[task] += 1
        return super()._count(trial)

    def jobs(self) -> Iterator[Job]:
        counts = self.setup.trial_counts(self.options.trials)
        for number in range(max(counts)):
            for task in range(len(counts)):
                if self.failed_early[task] < HOPELESS and number < counts[task]:
                    yield task, number

    def perform(self, worker: SensitivityWorker, job: Job) -> Walk:
        (task, number), steps = job, (self.options.min_steps, self.options.max_steps)
        if self.options.has_player:
            shape = self.options.group or GROUP, self.options.max_steps
            return worker.call(SensitivityProbe.rollout, number, self.setup.tasks[task], *shape)
        return worker.call(SensitivityProbe.walk, number, self.setup.tasks[task], *steps)
