"""Runs a function once for each of a worker's environments, each on its own thread."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")


class WorkerThreads:
    """Gives each index one fixed thread, as graphics contexts and simulators require.

    A single index stays on the main thread.
    """

    def __init__(self, count: int) -> None:
        self._threads = [ThreadPoolExecutor(1) for _ in range(count)] if count > 1 else []

    def run_all(self, work: Callable[[int], T]) -> list[T]:
        """Call `work(index)` on all threads at once, and return the results by index."""
        if not self._threads:
            return [work(0)]
        futures = [thread.submit(work, index) for index, thread in enumerate(self._threads)]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()  # Raise now, without waiting for threads that the failure left stuck.
        return [future.result() for future in futures]

    def run_in_order(self, work: Callable[[int], T]) -> list[T]:
        """Call `work(index)` on one thread after the other, and return the results by index."""
        if not self._threads:
            return [work(0)]
        return [thread.submit(work, index).result() for index, thread in enumerate(self._threads)]
