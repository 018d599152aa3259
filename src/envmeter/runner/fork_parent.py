"""The runner's handle on a fork server: a worker that starts other workers by forking."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from envmeter.model import Failure
from envmeter.runner.calls import OutOfTime, WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.runner.process import Process
from envmeter.worker.forking import ForkProbe


class ForkParent:
    """A worker that forks new workers on request. Several threads may use it at once."""

    def __init__(self, worker: LocalWorker, folder: Path) -> None:
        """Raises `WorkerFailed` if the worker cannot open a socket in `folder`."""
        self.worker, self._address = worker, str(folder / f"fork-{os.urandom(4).hex()}")
        worker.call(ForkProbe.listen, self._address)
        self.failure: Failure | None = None
        """How the parent died or hung. Once this is set, every call fails at once."""
        self._lock = threading.Lock()

    def fork(self, variables: dict[str, str], *descriptors: int) -> "ForkedProcess":
        """Fork a new worker with these environment variables and file descriptors."""
        with (
            self._locked_worker() as worker,
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender,
        ):
            # If the parent has died, the call below reports how.
            with suppress(ConnectionError, FileNotFoundError):
                sender.connect(self._address)
                socket.send_fds(sender, [b"."], descriptors)
            pid = worker.call(ForkProbe.fork, variables)
        return ForkedProcess(self, pid)

    def exit_code(self, pid: int) -> int | None:
        with self._locked_worker() as worker:
            return worker.call(ForkProbe.exit_code, pid)

    def close(self) -> None:
        with suppress(WorkerFailed), self._locked_worker() as worker:
            worker.call(ForkProbe.close)

    @contextmanager
    def _locked_worker(self) -> Iterator[LocalWorker]:
        """Lock the parent for one call. Raise its earlier failure, and remember a new one."""
        with self._lock:
            if self.failure:
                raise WorkerFailed(self.failure)
            try:
                yield self.worker
            except WorkerFailed as error:
                self.failure = error.failure
                raise


class ForkedProcess(Process):
    def __init__(self, parent: ForkParent, pid: int) -> None:
        self._parent, self.pid = parent, pid
        self._process: psutil.Process | None = None
        with suppress(psutil.Error):
            self._process = psutil.Process(pid)

    def poll(self) -> int | None:
        try:
            return self._parent.exit_code(self.pid)
        except (WorkerFailed, OutOfTime, OSError):  # The run is ending, and kills all it started.
            return -signal.SIGKILL

    @property
    def holds_id(self) -> bool:
        """Whether the pid still belongs to this worker.

        If the fork parent is killed, another process reaps the worker and the pid may be reused.
        psutil detects that by the process's creation time.
        """
        return self._process is not None and self._process.is_running()
