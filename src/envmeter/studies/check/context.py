"""The state that all checks share, and the fresh workers that they run in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from envmeter.engine.discovery.results import Discovery
from envmeter.model import Case, Machine
from envmeter.runner.local_host import LocalHost
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.probe import CheckProbe


@dataclass
class CheckContext:
    host: LocalHost
    machine: Machine
    case: Case
    discovery: Discovery
    seed: int
    repeatable: bool = False
    """Whether seeded rollouts repeat. The checks that compare two rollouts need that."""

    @contextmanager
    def fresh(self, *, closing: bool = True) -> Iterator[LocalWorker]:
        """Start a new process, and build a new environment in it."""
        closing = closing and self.discovery.close_failure is None
        with self.host.worker(self.case, closing=closing) as worker:
            worker.call(CheckProbe.build, self.seed)
            yield worker

    @property
    def timeout_s(self) -> float:
        return self.discovery.timeout_s(self.host.timeout)
