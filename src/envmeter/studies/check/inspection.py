"""What every check has at hand, and the form of its result."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from envmeter.model.case import Case
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.worker import Worker
from envmeter.studies.check.probe import Checker
from envmeter.studies.run import Run
from envmeter.studies.survey.plan import Survey


@dataclass(frozen=True)
class Result:
    """Either a condition was found, with its evidence; or the check passed; or it could not run."""

    condition: str | None = None
    evidence: str = ""
    skipped: str | None = None
    advice: tuple[str, ...] = ()


@dataclass
class Inspection:
    run: Run
    case: Case
    survey: Survey
    seed: int
    repeatable: bool = False
    """Whether seeded play repeats. The checks that compare two plays need that."""

    @contextmanager
    def fresh(self, *, closing: bool = True) -> Iterator[Worker]:
        """A new process with a new environment in it."""
        with self.run.fleet.worker(self.case) as worker:
            worker.call(Checker.build, self.seed)
            yield worker
            if closing and self.survey.close_failure is None:
                with suppress(WorkerFailed):
                    worker.call(Checker.close)

    @property
    def patience_s(self) -> float:
        return self.survey.patience_s(self.run.fleet.timeout)


Results = dict[str, Result]
"""By the name of the check."""

NOT_REPEATABLE = Result(skipped="it compares two plays, and seeded play does not repeat")
