"""The job queue: shares trials among workers, here or on a cluster, and retries lost ones."""

import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Generic, TypeVar

from envmeter.engine.context import Context
from envmeter.model import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import Host
from envmeter.runner.ray.host import RayHost
from envmeter.runner.restarting_worker import NodeLost, RestartingWorker

J = TypeVar("J")
W = TypeVar("W", bound=RestartingWorker)

MOST_PASSES = 10
BATCH_S = 0.05
LARGEST_BATCH = 32
TOOK_NODES_DOWN = Failure("died", "two nodes were lost while it ran, so it was not tried again")


class JobQueue(ABC, Generic[J, W]):
    """A job is one trial. A subclass says which come next, and how each is done and recorded."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.pending = 0
        """The jobs that `next_batch` has given out, and that are not yet recorded."""
        self._lock = threading.Lock()
        self._local_starts = threading.Semaphore(context.cores)
        self._returned: list[list[J]] = []
        self._lost_on: dict[J, set[str]] = defaultdict(set)

    @abstractmethod
    def new_worker(self, host: Host[Any], index: int) -> W: ...

    @abstractmethod
    def next_batch(self, size: int) -> list[J]:
        """Return about `size` jobs for one worker, or none if no more are needed now."""

    @abstractmethod
    def perform(self, worker: W, job: J) -> object:
        """Return the trial's data, or raise `WorkerFailed`."""

    @abstractmethod
    def record(self, job: J, outcome: object, nodes: tuple[str, ...]) -> None:
        """Store the trial's data, or its `Failure`."""

    def perform_together(self, worker: W, batch: list[J]) -> Sequence[object] | None:
        """Do a whole batch in one call, or return None to have its jobs done one by one."""
        return None

    def run_locally(self, first: W, count: int) -> Failure | None:
        """Do all jobs on `count` workers. Return a failure only if none of them could start."""
        others = (self.new_worker(self.context.host, index) for index in range(1, count))
        return self._share([first, *others], self._local_starts)

    def run_on_cluster(self, host: RayHost, *, exactly: int | None, most: int) -> Failure | None:
        """Do all jobs on `exactly` so many workers, or else on as many as the cluster has free."""
        try:
            wanted = exactly or max(1, min(host.free_capacity(), most))
            try:
                host.reserve(wanted)
            except WorkerFailed:
                if exactly or not host.idle:
                    raise
            for _ in range(MOST_PASSES):
                workers = [self.new_worker(host, index) for index in range(min(wanted, host.idle))]
                if (failure := self._share(workers, nullcontext())) or not (left := self._take(1)):
                    return failure
                self._returned.append(left)
                host.reserve(1)
        except WorkerFailed as error:
            return error.failure
        return Failure("lost", "nodes kept being lost, so the rest was given up")

    def _share(self, workers: list[W], starts: AbstractContextManager[Any]) -> Failure | None:
        """Run the workers until no job is left. Return a failure only if all of them failed."""
        failures = self.context.host.map(partial(self._work, starts), workers, len(workers))
        return failures[0] if all(failures) else None

    def _work(self, starts: AbstractContextManager[Any], worker: W) -> Failure | None:
        try:
            with starts:  # Too many starts on one machine at once would run into the time-out.
                worker.open()
            size = 1
            while batch := self._take(size):
                start = time.monotonic()
                self._perform_batch(worker, batch)
                # Quick trials go in batches, or a worker would spend its time waiting for the next.
                quick = time.monotonic() - start < BATCH_S
                size = min(2 * size, LARGEST_BATCH) if quick else 1 + size // 2
        except WorkerFailed as error:
            return error.failure  # Perhaps only one instance can run; others take its jobs.
        except NodeLost:
            pass  # The other workers, or the next pass, take its jobs.
        finally:
            worker.close()
        return None

    def _take(self, size: int) -> list[J]:
        with self._lock:
            if self.context.host.closing:
                return []
            if self._returned:
                return self._returned.pop(0)
            self.pending += len(batch := self.next_batch(size))
            if batch:
                self.context.stop_if_out_of_time()
            return batch

    def _perform_batch(self, worker: W, batch: list[J]) -> None:
        in_flight, waiting = batch, list[J]()
        try:
            outcomes = self.perform_together(worker, batch) if len(batch) > 1 else None
            for index, job in enumerate(batch):
                in_flight, waiting = [job], batch[index + 1 :]
                try:
                    outcome = outcomes[index] if outcomes else self.perform(worker, job)
                except WorkerFailed as error:
                    outcome = error.failure
                self._finish(job, outcome, worker)
        except NodeLost:
            self._retry(in_flight, worker)
            if waiting:
                self._returned.append(waiting)
            raise

    def _retry(self, jobs: list[J], worker: W) -> None:
        """Retry each job alone and only once, so that one which kills its node cannot kill all."""
        for job in jobs:
            self._lost_on[job].update(worker.nodes)
            if len(self._lost_on[job]) > 1:
                self._finish(job, TOOK_NODES_DOWN, worker)
            else:
                self._returned.append([job])

    def _finish(self, job: J, outcome: object, worker: W) -> None:
        with self._lock:
            self.pending -= 1
            if not self.context.host.closing:  # A trial that Ctrl-C cut short is not a failure.
                self.record(job, outcome, worker.nodes)
