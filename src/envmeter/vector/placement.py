"""Keeps workers on different cores, without ever restricting an environment's affinity.

Linux tends to wake a process on the core of the one that woke it, above all in a virtual machine,
whose idle cores look busy. Two workers then take turns on one core.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from envmeter.vector.status import Status


class Placement:
    """Chooses the core of one worker. It acts only on Linux, and only if `is_wanted`."""

    def __init__(self, status: Status, number: int, *, is_wanted: bool) -> None:
        self._cpus, self._number, self._earlier = status.cpus, number, status.cpus[:number]
        self._is_on = is_wanted and sys.platform == "linux"
        self._current_cpu = ctypes.PyDLL(None).sched_getcpu if self._is_on else int

    def update(self) -> None:
        """Note this worker's core. If an earlier worker is there too, move to a free one."""
        if self._is_on:
            self._cpus[self._number] = cpu = self._current_cpu() + 1
            if cpu in self._earlier:
                self._move_to_free_core()

    @contextmanager
    def staying(self) -> Iterator[None]:
        """Pin the worker to its current core during a wait, so that it wakes up there."""
        self.update()
        with _pinned_to(self._current_cpu() if self._is_on else None):
            yield

    def _move_to_free_core(self) -> None:
        if free := os.sched_getaffinity(0) - {cpu - 1 for cpu in self._cpus}:
            self._cpus[self._number] = (cpu := sorted(free)[self._number % len(free)]) + 1
            with _pinned_to(cpu):
                pass


@contextmanager
def _pinned_to(cpu: int | None) -> Iterator[None]:
    if cpu is None:
        yield
        return
    allowed = os.sched_getaffinity(0)
    try:
        with suppress(OSError):  # The core has been taken from our cgroup.
            os.sched_setaffinity(0, {cpu})
        yield
    finally:
        with suppress(OSError):
            os.sched_setaffinity(0, allowed)
