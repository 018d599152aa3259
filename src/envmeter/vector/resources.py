"""The processes and the shared memory of a pool, and their clean-up."""

import math
import time
from contextlib import ExitStack
from typing import Any

from envmeter.vector.child import Child
from envmeter.vector.memory import SharedFile
from envmeter.vector.shard import Files
from envmeter.vector.status import Status


class Resources:
    """A pool's processes and shared files.

    They are a separate object, so that the finalizer which frees them does not keep the pool alive.
    """

    def __init__(self, workers: int) -> None:
        self.files, self._status_file = Files(SharedFile(), SharedFile()), SharedFile()
        self._status: Status | None = Status(self._status_file, workers)
        self.children: list[Child] = []
        self.is_released = False
        self._all_files = self._status_file, self.files.actions, self.files.results
        self.descriptors = [file.descriptor for file in self._all_files]

    def release(self, lock: Any = None, timeout: float | None = None) -> None:
        """End the workers. Any exception, such as a second Ctrl-C, kills them at once."""
        status, self._status, self.is_released = self._status, None, True
        if status is None:
            return
        start = time.monotonic()
        deadline = math.inf if timeout is None else start + timeout
        with ExitStack() as cleanup:
            for file in self._all_files:
                cleanup.callback(file.close)
            for child in self.children:
                cleanup.callback(child.kill)
            status.stop[0] = 1
            for child in self.children:
                child.tell_to_end()
            # A call in another thread ends when its workers do.
            if lock and lock.acquire(timeout=-1 if timeout is None else timeout):
                cleanup.callback(lock.release)
            errors = []
            for child in self.children:
                try:
                    child.wait_for_exit(status, start, deadline)
                except Exception as error:
                    errors.append(error)
        if errors:
            raise errors[0]
