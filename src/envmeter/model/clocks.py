"""The deadline that caps a run, and a stopwatch that a busy machine does not advance."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


class Deadline:
    """The moment at which a number of seconds, counted from its construction, is spent."""

    def __init__(self, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.seconds, self._clock = seconds, clock
        self._end = clock() + seconds

    @property
    def left_s(self) -> float:
        return max(self._end - self._clock(), 0.0)

    @property
    def spent_s(self) -> float:
        return self.seconds - (self._end - self._clock())

    @property
    def has_passed(self) -> bool:
        return self._clock() >= self._end


class Stopwatch:
    """Counts the seconds since its construction, less those that this thread waited for a core.

    Play that is sized by it covers as much on a busy machine as on a quiet one. Only Linux says
    how long a thread has waited; elsewhere it counts all seconds.
    """

    def __init__(self) -> None:
        self._start, self._waited_before_s = time.monotonic(), _waited_s()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start - (_waited_s() - self._waited_before_s)

    def has_passed(self, seconds: float) -> bool:
        """Return whether it shows more than `seconds`. It is cheap enough to ask at every step."""
        return time.monotonic() - self._start > seconds and self.seconds > seconds


def _waited_s() -> float:
    with suppress(OSError):
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    return 0.0
