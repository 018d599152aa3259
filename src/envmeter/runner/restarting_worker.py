"""A worker that serves many trials, and is set up again whenever one of them kills it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Concatenate

from envmeter.model import Case
from envmeter.runner.calls import P, R, WorkerFailed, WorkerHandle
from envmeter.runner.local_host import Host
from envmeter.worker.probe import Probe


class NodeLost(Exception):
    """The worker's node was lost. The trial is not at fault, and can be retried elsewhere."""


class RestartingWorker(ABC):
    def __init__(self, host: Host[Any], case: Case) -> None:
        self.timeout = host.timeout
        self.nodes: tuple[str, ...] = ()
        self._host, self._case = host, case
        self._worker: WorkerHandle | None = None

    @abstractmethod
    def prepare(self, worker: WorkerHandle) -> None:
        """Make a new worker ready for trials."""

    def open(self) -> WorkerHandle:
        """Return the worker, after launching and preparing a new one if there is none."""
        if self._worker is None:
            with self._handling_failures(any_failure_is_fatal=True):
                self._worker = worker = self._host.launch(self._case)
                self.nodes = worker.nodes
                self.prepare(worker)
        return self._worker

    def call(self, method: Callable[Concatenate[Any, P], R], *args: P.args, **kw: P.kwargs) -> R:
        worker = self.open()
        worker.timeout = self.timeout
        with self._handling_failures():
            return worker.call(method, *args, **kw)

    def close(self) -> None:
        if self._worker:
            with suppress(WorkerFailed, NodeLost):
                self.call(Probe.close)
        self.discard(gracefully=True)

    def discard(self, *, gracefully: bool = False) -> None:
        """Stop the worker. The next call launches a new one."""
        if self._worker:
            self._host.stop(self._worker, gracefully=gracefully)
            self._worker = None

    @contextmanager
    def _handling_failures(self, *, any_failure_is_fatal: bool = False) -> Iterator[None]:
        try:
            yield
        except WorkerFailed as error:
            if any_failure_is_fatal or error.failure.cause in ("died", "timeout", "lost"):
                self.discard()
            if error.failure.cause == "lost":
                raise NodeLost from None
            raise
