"""A worker's process. It is reaped only at the very end, so that its pid cannot be reused."""

import os
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from envmeter.worker import forking

BOOT = Path(forking.__file__).with_name("boot.py")
_POLL_S = 0.001


class Process(ABC):
    pid: int

    @property
    @abstractmethod
    def holds_id(self) -> bool:
        """Whether the pid is sure to still belong to this process, so that signals are safe."""

    @abstractmethod
    def poll(self) -> int | None:
        """Return the process's exit code, or None if it is still running."""

    def wait(self, timeout: float | None = None) -> int:
        start = time.monotonic()
        while (code := self.poll()) is None:
            if timeout is not None and time.monotonic() - start > timeout:
                raise subprocess.TimeoutExpired("worker", timeout)
            time.sleep(_POLL_S)
        return code

    def reap(self) -> None:
        self.wait()


Start = Callable[[int, int, int], Process]
"""Starts a worker's process, given the descriptors of its requests, its replies and its log."""


class Spawned(Process):
    """A worker that runs in a newly started interpreter."""

    def __init__(
        self, python: list[str], variables: dict[str, str], requests: int, replies: int, log: int
    ) -> None:
        """`python` is the command that runs the interpreter."""
        self._popen = subprocess.Popen(
            [*python, str(BOOT), str(requests), str(replies)],
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=(requests, replies),
            start_new_session=True,
        )
        self.pid = self._popen.pid

    def poll(self) -> int | None:
        if self.holds_id and hasattr(os, "waitid"):  # macOS has it only from Python 3.13 on.
            try:
                return forking.exit_code_of(self.pid)
            except ChildProcessError:  # The user's program ignores SIGCHLD.
                pass
        return self._popen.poll()

    @property
    def holds_id(self) -> bool:
        return self._popen.returncode is None

    def reap(self) -> None:
        self._popen.wait()
