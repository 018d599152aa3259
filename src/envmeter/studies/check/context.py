"""What every check has at hand, and the form of its result."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from envmeter.engine.context import Run
from envmeter.engine.discovery.plan import Discovery
from envmeter.model.case import Case
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.probe import CheckProbe


@dataclass(frozen=True)
class Result:
    """Either a condition was found, with its evidence; or the check passed; or it could not run."""

    condition: str | None = None
    evidence: str = ""
    skipped: str | None = None
    advice: tuple[str, ...] = ()


@dataclass
class CheckContext:
    run: Run
    case: Case
    survey: Discovery
    seed: int
    repeatable: bool = False
    """Whether seeded play repeats. The checks that compare two plays need that."""

    @contextmanager
    def fresh(self, *, closing: bool = True) -> Iterator[LocalWorker]:
        """A new process with a new environment in it."""
        with self.run.host.worker(self.case) as worker:
            worker.call(CheckProbe.build, self.seed)
            yield worker
            if closing and self.survey.close_failure is None:
                with suppress(WorkerFailed):
                    worker.call(CheckProbe.close)

    @property
    def timeout_s(self) -> float:
        return self.survey.timeout_s(self.run.host.timeout)


Results = dict[str, Result]
"""By the name of the check."""

NOT_REPEATABLE = Result(skipped="it compares two plays, and seeded play does not repeat")
