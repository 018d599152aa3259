"""Keeps one worker process alive between its uses, for a simulator that is slow to start."""

from dataclasses import replace
from typing import TYPE_CHECKING

from envmeter.model import Case, Target
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.worker.probe import Probe

if TYPE_CHECKING:
    from envmeter.runner.local_host import LocalHost


class KeptProcess:
    """It belongs to the host of the whole run, and is lent to one user at a time."""

    def __init__(self, owner: "LocalHost", worker: LocalWorker, case: Case) -> None:
        self._owner, self._target = owner, _what_is_built(case)
        self.worker: LocalWorker | None = worker
        self.borrower: LocalHost | None = owner

    def lend(self, borrower: "LocalHost", case: Case) -> LocalWorker | None:
        """Return the process, if it is free and runs this target. One that ended is replaced."""
        if self.borrower or _what_is_built(case) != self._target:
            return None
        if self.worker:
            self.worker.begin_case(case)
        else:
            self.worker = self._owner.launch_new(case)
        self.borrower = borrower
        return self.worker

    def take_back(self, *, is_sound: bool) -> None:
        """Close its instance. After a failure, end the process."""
        assert self.worker is not None
        worker, was_closed = self.worker, False
        try:
            if is_sound and self.borrower:
                worker.call(Probe.close)
            was_closed = is_sound
        except WorkerFailed:
            pass
        finally:
            self.borrower = None
            if not was_closed:
                self.worker = None
                self._owner.stop(worker)


def _what_is_built(case: Case) -> Target:
    return replace(case.target, adapter=None)
