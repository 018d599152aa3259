"""The state that all checks share, and the fresh workers that they run in."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from envmeter.engine.discovery.results import Discovery
from envmeter.model import Case
from envmeter.model.machine import Machine
from envmeter.runner.calls import WorkerFailed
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
        with self.host.worker(self.case) as worker:
            worker.call(CheckProbe.build, self.seed)
            yield worker
            if closing and self.discovery.close_failure is None:
                with suppress(WorkerFailed):
                    worker.call(CheckProbe.close)

    @property
    def timeout_s(self) -> float:
        return self.discovery.timeout_s(self.host.timeout)
