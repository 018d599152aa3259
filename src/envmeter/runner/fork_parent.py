"""The runner's handle on a warm parent, which starts workers by forking."""

import os
import signal
import subprocess
import threading
import time

from envmeter.runner.calls import OutOfTime, WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.worker.forking import ForkProbe

_POLL_S = 0.001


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
        try:
            with self._lock:
                return self.worker.call(ForkProbe.exit_code, pid)
        except (WorkerFailed, OutOfTime, OSError):  # The run is ending, and kills all it started.
            return -signal.SIGKILL


class ForkedProcess:
    def __init__(self, parent: ForkParent, pid: int) -> None:
        self._parent, self.pid = parent, pid

    def poll(self) -> int | None:
        return self._parent.exit_code(self.pid)

    def wait(self, timeout: float | None = None) -> int:
        start = time.monotonic()
        while (code := self.poll()) is None:
            if timeout is not None and time.monotonic() - start > timeout:
                raise subprocess.TimeoutExpired("worker", timeout)
            time.sleep(_POLL_S)
        return code
