"""The runner's handle on a warm parent, which starts workers by forking."""

import os
import signal
import threading
from contextlib import suppress

import psutil

from envmeter.runner.calls import OutOfTime, WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.runner.process import Process
from envmeter.worker.forking import ForkProbe


class ForkParent:
    """Several threads may use it at once."""

    def __init__(self, worker: LocalWorker) -> None:
        self.worker = worker
        self._lock = threading.Lock()

    def fork(self, variables: dict[str, str], *descriptors: int) -> "ForkedProcess":
        requests, replies, log = (f"/proc/{os.getpid()}/fd/{each}" for each in descriptors)
        with self._lock:
            pid = self.worker.call(ForkProbe.fork, requests, replies, log, variables)
        return ForkedProcess(self, pid)

    def exit_code(self, pid: int) -> int | None:
        with self._lock:
            return self.worker.call(ForkProbe.exit_code, pid)


class ForkedProcess(Process):
    def __init__(self, parent: ForkParent, pid: int) -> None:
        self._parent, self.pid = parent, pid
        self._own: psutil.Process | None = None
        with suppress(psutil.Error):
            self._own = psutil.Process(pid)

    def poll(self) -> int | None:
        try:
            return self._parent.exit_code(self.pid)
        except (WorkerFailed, OutOfTime, OSError):  # The run is ending, and kills all it started.
            return -signal.SIGKILL

    @property
    def holds_id(self) -> bool:
        """If its parent is killed, others reap it. psutil can tell, by its time of birth."""
        return self._own is not None and self._own.is_running()
