"""Runs the same function on every lane of a worker."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")


class Pool:
    """Gives each lane a thread of its own for life, as graphics contexts and simulators require.

    A single lane stays on the main thread.
    """

    def __init__(self, lanes: int) -> None:
        self._threads = [ThreadPoolExecutor(1) for _ in range(lanes)] if lanes > 1 else []

    def together(self, work: Callable[[int], T]) -> list[T]:
        if not self._threads:
            return [work(0)]
        futures = [thread.submit(work, lane) for lane, thread in enumerate(self._threads)]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()  # Raise now, without waiting for lanes that the failure left stuck.
        return [future.result() for future in futures]

    def in_turn(self, work: Callable[[int], T]) -> list[T]:
        if not self._threads:
            return [work(0)]
        return [thread.submit(work, lane).result() for lane, thread in enumerate(self._threads)]
