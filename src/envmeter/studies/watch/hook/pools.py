"""Reads how large the thread pool of PyTorch or NumPy is, and how much it has worked."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress

READ_S = 1.0
"""A reading opens a file for each thread, so it is made no more often than this."""


def pool_threads() -> int:
    """Return the size of PyTorch's pool of threads, or else that of NumPy's."""
    if hasattr(torch := sys.modules.get("torch"), "get_num_threads"):
        return int(torch.get_num_threads())  # type: ignore[union-attr]
    if "numpy" not in sys.modules or "jax" in sys.modules:  # JAX has a pool that nothing limits.
        return 1
    limit = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit():
        return int(limit)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _threads() -> dict[int, tuple[str, float]]:
    """Return the name and the CPU time of each thread of this process, or nothing off Linux."""
    threads = {}
    for number in os.listdir("/proc/self/task") if sys.platform == "linux" else ():  # noqa: PTH208
        with suppress(OSError), open(f"/proc/self/task/{number}/stat", "rb") as file:  # noqa: PTH123
            name, _, rest = file.read().partition(b"(")[2].rpartition(b")")
            ticks = sum(map(int, rest.split()[11:13]))
            threads[int(number)] = str(name), ticks / os.sysconf("SC_CLK_TCK")
    return threads


_FIRST_NAMES = {name for name, _ in _threads().values()}


def _pool_cpu_s() -> float | None:
    """Add up the native threads that have the process's name. A renderer's have their own."""
    if os.getpid() not in (threads := _threads()):
        return None
    names = {*_FIRST_NAMES, threads[os.getpid()][0]}
    of_python = {thread.native_id for thread in threading.enumerate()}
    return sum(
        cpu_s for n, (name, cpu_s) in threads.items() if name in names and n not in of_python
    )


class PoolClock:
    """The CPU time of the pool since `start`, or None where that cannot be read."""

    def __init__(self) -> None:
        self._first_s = self._read_at = 0.0
        self._seconds: float | None = None

    def start(self) -> None:
        self._first_s, self._read_at = _pool_cpu_s() or 0.0, 0.0

    def read(self, now: float, is_last: bool) -> float | None:
        if (is_last or now >= self._read_at) and pool_threads() > 1:
            total_s, self._read_at = _pool_cpu_s(), now + READ_S
            self._seconds = None if total_s is None else max(total_s - self._first_s, 0.0)
        return self._seconds
