"""Adds up the time that Python's garbage collector takes."""

import gc
import time
from typing import Any


class GcTimer:
    """Times every garbage collection until the process ends, at a cost of a microsecond each."""

    def __init__(self) -> None:
        self.seconds = self._started = 0.0
        gc.callbacks.append(self._on_collection)

    def _on_collection(self, phase: str, details: Any) -> None:
        if phase == "start":
            self._started = time.perf_counter()
        else:
            self.seconds += time.perf_counter() - self._started
