"""Logs single calls with their start and end, which concurrent rollouts need in place of totals.

The log is off until there is a sign of such rollouts, so a plain training loop does not pay for it.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from contextvars import ContextVar
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from . import output

MOST_SPANS, WRITE_S = 100_000, 0.5

IS_INSIDE: ContextVar[bool] = ContextVar("is_inside", default=False)
"""Whether a logged call is under way. The calls that it makes are a part of it."""
_TASK: ContextVar[int] = ContextVar("task", default=0)
"""The number of the last task that made a call, which `asyncio.to_thread` hands to its thread."""


class Spans:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.is_on = False
        self._unwritten: list[tuple[Any, ...]] = []
        self._count, self._write_at = 0, 0.0
        self._lanes: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._numbers = count(1)

    def turn_on(self) -> None:
        self.is_on = self._count < MOST_SPANS

    def lane(self) -> int:
        """Return the number of the task or the thread on whose behalf this code runs."""
        if (task := current_task()) is not None:
            _TASK.set(self._number_of(task))
        return _TASK.get() or self._number_of(threading.current_thread())

    def add(self, kind: str, start: float, end: float, env: object = None, how: str = "") -> None:
        """Log a finished call. `results.Span` explains the fields."""
        if not self.is_on or IS_INSIDE.get():
            return
        self._unwritten.append((kind, start, end, self.lane(), 0 if env is None else id(env), how))
        self._count += 1
        self.is_on = self._count < MOST_SPANS
        if end > self._write_at or not self.is_on:
            self.write()

    def write(self) -> None:
        import json

        self._write_at = time.perf_counter() + WRITE_S
        unwritten, self._unwritten = self._unwritten, []
        if unwritten:
            output.append(f"{os.getpid()}.spans", json.dumps(unwritten))

    def _number_of(self, owner: object) -> int:
        return self._lanes.get(owner) or self._lanes.setdefault(owner, next(self._numbers))


def current_task() -> object:
    asyncio = sys.modules.get("asyncio")
    is_in_loop = hasattr(asyncio, "current_task") and asyncio._get_running_loop()  # type: ignore[union-attr]
    return asyncio.current_task() if asyncio and is_in_loop else None


SPANS = Spans()
