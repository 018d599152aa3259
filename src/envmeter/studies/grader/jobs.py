"""The job queue of `grader`: the first tasks one by one, and the rest in runs that are tallied."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from envmeter.engine.context import Context
from envmeter.engine.jobs import JobQueue
from envmeter.engine.tasks.offered import task_name
from envmeter.model import Case, Failure, Json
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import Host
from envmeter.studies.grader.options import ROWS, Options
from envmeter.studies.grader.probe import GraderProbe
from envmeter.studies.grader.results import REPLY, TALLY, TASK, Design, GradedTask
from envmeter.studies.grader.tally import Tally
from envmeter.studies.grader.worker import MOST_KILLS, GraderWorker, given_up

RUN_S = 2.0
"""About how long a run of tasks takes. That much is lost if the command is interrupted."""
LONGEST_RUN = 2000

Job = tuple[int, int]
"""The positions of its first task, and of the one after its last."""


class GraderQueue(JobQueue[Job, GraderWorker]):
    def __init__(
        self, context: Context, case: Case, options: Options, design: Design, tasks: Sequence[Json]
    ) -> None:
        super().__init__(context)
        self._case, self._options, self._design, self._tasks = case, options, design, tasks
        self._kills, self._fatal_tasks, self._run_length = Counter[str](), 0, 1
        record = context.recorder.record
        done = [(trial.round, trial.round + 1) for trial in record.of(TASK)]
        done += [(trial.round, trial.round + trial.key) for trial in record.of(TALLY)]
        self._jobs = self._remaining(sorted(done))
        context.progress.expect(len(tasks) - sum(stop - start for start, stop in done))

    def new_worker(self, host: Host[Any], index: int) -> GraderWorker:
        worker = GraderWorker(host, self._case, index, self._options)
        worker.design = self._design
        return worker

    def next_batch(self, size: int) -> list[Job]:
        return list(islice(self._jobs, 1)) if self._fatal_tasks < MOST_KILLS else []

    def perform(self, worker: GraderWorker, job: Job) -> GradedTask | Tally:
        tasks, start = list(self._tasks[slice(*job)]), time.monotonic()
        is_first = job[0] < ROWS
        result = (
            worker.grade_task(tasks[0], self._kills) if is_first else self._tally(worker, tasks)
        )
        fitting = RUN_S * len(tasks) / max(time.monotonic() - start, 1e-6)
        self._run_length = int(max(1, min(fitting, LONGEST_RUN)))
        return result

    def record(self, job: Job, outcome: object, nodes: tuple[str, ...]) -> None:
        if isinstance(outcome, Failure):
            WorkerFailed(outcome).unless_usage()
        (start, stop), add = job, self.context.add
        if isinstance(outcome, GradedTask):
            for sent in outcome.sent:
                add(REPLY, self._case, sent.graded or sent.failure, nodes=nodes, key=sent.key)
            outcome = outcome.task
        self._fatal_tasks += isinstance(outcome, Failure) and outcome.cause in ("died", "timeout")
        probe, key = (
            (TASK, task_name(self._tasks[start])) if start < ROWS else (TALLY, stop - start)
        )
        add(probe, self._case, outcome, start, nodes=nodes, key=key)
        for _ in range(start, stop):
            self.context.progress.advance()

    def _tally(self, worker: GraderWorker, tasks: list[Json]) -> Tally:
        with suppress(WorkerFailed):
            return worker.call(GraderProbe.tally, tasks, given_up(self._kills))
        # One at a time, the reply that kills the worker is found and left out.
        results = (worker.grade_task(task, self._kills) for task in tasks)
        return Tally.of(results, from_dataset=bool(self._options.dataset))

    def _remaining(self, done: list[Job]) -> Iterator[Job]:
        """Yield the jobs that cover the tasks which no earlier run has done."""
        position, count = 0, len(self._tasks)
        for gap_end, next_start in [*done, (count, count)]:
            while position < gap_end:
                length = 1 if position < ROWS else min(self._run_length, max(count // 8, 1))
                yield position, (position := min(position + length, gap_end))
            position = max(position, next_start)
