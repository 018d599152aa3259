"""Launches and stops the workers on this machine, and ensures that none outlives the run."""

import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Protocol, TypeVar

from envmeter.errors import UsageError
from envmeter.file_access import access_log
from envmeter.model import Case, Failure, Usage, encode
from envmeter.model.paths import SCRATCH
from envmeter.runner import reaper, usage, worker_settings
from envmeter.runner.accesses import Accesses
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.fork_parent import ForkParent
from envmeter.runner.kept_process import KeptProcess
from envmeter.runner.local_worker import LocalWorker, OnImports
from envmeter.runner.log import Log
from envmeter.runner.process import Spawned, Start
from envmeter.runner.protection import Protection
from envmeter.worker.probe import Probe

T = TypeVar("T")
R = TypeVar("R")
W = TypeVar("W", bound=WorkerHandle)

EXIT_GRACE_S = 1.0


class Host(Protocol[W]):
    """Where workers run: this machine, or a cluster."""

    timeout: float

    def launch(self, case: Case) -> W: ...
    def stop(self, worker: W, *, gracefully: bool = False) -> None: ...
    def memory_mb(self, workers: list[W]) -> float: ...
    def meter(self, workers: list[W]) -> Callable[[], Usage]:
        """Start metering, and return the function that reads what the workers have used since."""


class LocalHost:
    def __init__(self, timeout: float) -> None:
        self.timeout, self._end = timeout, math.inf
        self._name = os.urandom(4).hex()  # Keep the name short, since socket paths contain it.
        # A host on a local Ray is part of the one that started that Ray, and is reaped with it.
        self._prefix = f"{os.environ.get(reaper.MARK, '')}{self._name}:"
        self._numbers = count()
        self._workers: dict[LocalWorker, None] = {}  # The workers are in launch order.
        self._lock = threading.RLock()
        self.closing = False
        self.on_imports: OnImports | None = None
        """If set, it is told of the files and packages that a worker imported, after each call."""
        self.warm_parent: ForkParent | None = None
        """If set, workers are forked from it unless `launch` names another."""
        self.protection: Protection | None = None
        self.withheld_tools: set[str] = set()
        self._kept: KeptProcess | None = None
        self._own_protection: Protection | None = None
        self._accesses: dict[str | None, Accesses] = {}

    def __enter__(self) -> "LocalHost":
        try:
            self._open()
        except OSError as error:
            raise UsageError(
                f"Cannot make a temporary folder ({error.strerror}). Make room on the disk, or "
                "point TMPDIR elsewhere."
            ) from None
        return self

    def _open(self) -> None:
        self.folder = Path(tempfile.gettempdir(), f"envmeter-{self._name}").absolute()
        self._reaper = subprocess.Popen(
            [sys.executable, reaper.__file__, str(os.getpid()), self._prefix, self.folder],
            env=os.environ | {"PYTHONPATH": reaper.PSUTIL_HOME},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        # Create the folder after the reaper starts, so that it can never leak.
        self.folder.mkdir(mode=0o700)

    def __exit__(self, *_: object) -> None:
        try:
            if (kept := self._kept) and kept.worker and kept.borrower is self:
                kept.take_back(is_sound=False)
            self._kept = None
            self._abort()
            for worker in reversed(list(self._workers)):  # Stop forks before their parent.
                self.stop(worker)
            if self._own_protection:
                self._own_protection.deliver_requested()
        finally:
            self._reaper.communicate()
            if self._own_protection:
                self._own_protection.close()

    def stop_waiting_after(self, seconds: float) -> None:
        """Set a deadline, past which waiting for a worker launched later raises `OutOfTime`."""
        self._end = time.monotonic() + seconds

    def mark(self, name: object) -> str:
        """Return a value of `reaper.MARK`. A process that has it does not outlive the run."""
        return f"{self._prefix}{name}:"

    @contextmanager
    def ending_group(self, group: int) -> Iterator[None]:
        """Have the reaper end a process group, if envmeter dies during this block."""
        self._tell_reaper(group)
        try:
            yield
        finally:
            self._tell_reaper(-group)

    def protect_project(self) -> Protection:
        """From now on, keep what workers write out of the user's project."""
        self.protection = self._own_protection = Protection(self.folder)
        return self.protection

    def for_part(self, timeout: float) -> "LocalHost":
        """Return a host for a part of this run, whose workers see the same files as ours."""
        host = LocalHost(timeout)
        host.protection, host.withheld_tools = self.protection, self.withheld_tools
        host._kept = self._kept
        return host

    def keep(self, worker: LocalWorker, case: Case) -> None:
        """From now on, run the workers of this case's target in this one process, in turns."""
        self._kept = KeptProcess(self, worker, case)

    def accesses(self, folder: str | None = None) -> Accesses:
        """Return the files used by the workers whose target has this `folder`.

        Workers note them only if they are launched after the first call of this.
        """
        with self._lock:
            if folder not in self._accesses:
                self._accesses[folder] = Accesses(self.folder / f"accesses-{len(self._accesses)}")
            return self._accesses[folder]

    def launch(
        self,
        case: Case,
        parent: ForkParent | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> LocalWorker:
        """Start a worker: in the kept process, in a new interpreter, or as a fork of `parent`."""
        if self._kept and (worker := self._kept.lend(self, case)):
            worker.timeout, worker.end = self.timeout, self._end
            return worker
        return self.launch_new(case, parent, variables)

    def launch_new(
        self,
        case: Case,
        parent: ForkParent | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> LocalWorker:
        if parent is None and self.warm_parent and not self.warm_parent.failure:
            parent = self.warm_parent
        with self._lock:
            if self.closing:
                raise WorkerFailed(Failure("died", "the run was interrupted"))
            number = next(self._numbers)
            mark = self.mark(number)
            extra_env = {reaper.MARK: mark, SCRATCH: str(self.folder), **(variables or {})}
            if self._accesses:
                extra_env[access_log.VARIABLE] = self.accesses(case.target.folder).file
            start = partial(parent.fork, extra_env) if parent else self._spawner(case, extra_env)
            try:
                log = Log(self.folder / f"{number}.log")
                worker = LocalWorker(start, mark, log, self.timeout, self._end)
            except OSError as error:
                reason = f"cannot start a worker: {error.strerror}"
                raise WorkerFailed(Failure("died", reason, "start")) from None
            self._workers[worker] = None
            self._tell_reaper(worker.group)
        worker.forked, worker.withheld_tools = parent is not None, self.withheld_tools
        worker.on_imports, path = self.on_imports, worker_settings.import_path(case.target)
        worker.post(
            {
                "case": encode(case),
                "path": path,
                "tell_imports": bool(self.on_imports),
                "variables": {reaper.MARK: worker.interpreter_mark},
            }
        )
        return worker

    def stop(self, worker: LocalWorker, *, gracefully: bool = False) -> None:
        """End a worker and all that it started. The kept process is only given back."""
        if self._kept and worker is self._kept.worker:
            self._kept.take_back(is_sound=gracefully)
            return
        if gracefully and worker in self._workers:
            worker.request_exit(EXIT_GRACE_S)
        with self._lock:
            if worker not in self._workers:
                return
            del self._workers[worker]
        worker.kill()
        self._tell_reaper(-worker.group)  # Do this while the pid is still the worker's.
        worker.release()

    def worker(self, case: Case, *, closing: bool = False) -> AbstractContextManager[LocalWorker]:
        return self.holding(self.launch(case), closing=closing)

    @contextmanager
    def holding(self, worker: LocalWorker, *, closing: bool = False) -> Iterator[LocalWorker]:
        """Hold a worker for a block. With `closing`, its probe is closed after it."""
        try:
            yield worker
            if closing:
                with suppress(WorkerFailed):
                    worker.call(Probe.close)
        except BaseException:
            self.stop(worker)
            raise
        self.stop(worker, gracefully=True)

    def meter(self, workers: list[LocalWorker]) -> Callable[[], Usage]:
        return usage.Meter(workers).read

    def memory_mb(self, workers: list[LocalWorker]) -> float:
        return usage.memory_mb(workers)

    def map(self, work: Callable[[T], R], items: Iterable[T], at_once: int) -> list[R]:
        """Do untimed work, such as building or closing, for several workers at a time."""
        with ThreadPoolExecutor(max(1, at_once)) as threads:
            try:
                return list(threads.map(work, items))
            except BaseException:
                self._abort()  # The threads wait for workers, and so end with them.
                raise

    def _spawner(self, case: Case, extra_env: dict[str, str]) -> Start:
        python = case.target.python
        command = [python or sys.executable]
        variables = worker_settings.variables(python) | extra_env
        if self.protection:
            command[:0] = self.protection.command_prefix()
            variables |= self.protection.worker_variables()
        return partial(Spawned, command, variables)

    def _abort(self) -> None:
        with self._lock:
            self.closing = True
            for worker in self._workers:
                worker.kill()

    def _tell_reaper(self, group: int) -> None:
        assert self._reaper.stdin is not None
        with suppress(BrokenPipeError):
            self._reaper.stdin.write(f"{group:+}\n".encode())
