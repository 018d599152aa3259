"""The parent's handle on a worker of `grader`, which it sets up again after a reply killed it."""

from collections import Counter
from dataclasses import replace
from typing import Any

from envmeter.model import Case, Json
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.local_host import Host
from envmeter.runner.restarting_worker import RestartingWorker
from envmeter.studies.grader.options import Options
from envmeter.studies.grader.probe import REPLY_PHASE, GraderProbe
from envmeter.studies.grader.results import Design, GradedTask, Sent

MOST_KILLS = 2
"""A reply that has hung or killed this many workers is not sent again."""


class GraderWorker(RestartingWorker):
    def __init__(self, host: Host[Any], case: Case, index: int, options: Options) -> None:
        super().__init__(host, case)
        self._index, self._options = index, options
        self.design = Design()

    def prepare(self, worker: WorkerHandle) -> None:
        options = self._options
        arguments = self._index, options.seed, options.reward
        self.offer = worker.call(GraderProbe.build, *arguments)
        worker.call(GraderProbe.configure, self.design)

    def configure(self, design: Design) -> None:
        self.design = design
        self.call(GraderProbe.configure, design)

    def grade_task(self, task: Json, kills: Counter[str]) -> GradedTask:
        """Grade a task. A reply that kills the worker is counted in `kills`, and then left out."""
        fatal: list[Sent] = []
        while True:
            skipped = [*given_up(kills), *(sent.key.answer for sent in fatal)]
            try:
                result = self.call(GraderProbe.grade_task, task, skipped)
                return replace(result, sent=result.sent + fatal)
            except WorkerFailed as error:
                failure = error.unless_usage()
                phase = failure.phase or ""
                if failure.exception == "SessionLost":
                    self.discard()
                name = phase.removeprefix(REPLY_PHASE)
                if name == phase or name in skipped:
                    raise
            kills[name] += 1
            key = self.call(GraderProbe.key_of, task, name)
            fatal.append(Sent(key, failure=replace(failure, phase="step")))


def given_up(kills: Counter[str]) -> list[str]:
    return [name for name, count in list(kills.items()) if count >= MOST_KILLS]
