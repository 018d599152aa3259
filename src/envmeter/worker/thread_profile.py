"""A cProfile that sees one thread, on every version of Python.

From Python 3.12 on, cProfile gets the events of all threads from `sys.monitoring`, and puts them on
one stack. An idle thread's functions would then seem to be called by the environment's `step`.
"""

import cProfile
import sys
from collections.abc import Callable
from threading import Thread, get_ident
from typing import Any

_EVENTS = (
    *("PY_START", "PY_RESUME", "PY_THROW", "PY_RETURN", "PY_YIELD", "PY_UNWIND"),
    *("CALL", "C_RETURN", "C_RAISE"),
)


class ThreadProfile(cProfile.Profile):
    """Profiles the thread that enables it.

    Filtering the events makes each call slower, so it begins only once there is another thread.
    """

    if sys.version_info >= (3, 12):

        def enable(self, subcalls: bool = True, builtins: bool = True) -> None:
            super().enable(subcalls, builtins)
            if len(sys._current_frames()) > 1:
                _leave_out_other_threads()
            else:
                _before_a_thread_starts(_leave_out_other_threads)

        def disable(self) -> None:
            if sys.monitoring.get_tool(_TOOL):
                _before_a_thread_starts(None)
            super().disable()


if sys.version_info >= (3, 12):
    _TOOL = sys.monitoring.PROFILER_ID

    def _before_a_thread_starts(callback: Callable[..., None] | None) -> None:
        """Set or remove a callback for the lines of `Thread.start`. cProfile ignores lines."""
        line = sys.monitoring.events.LINE
        sys.monitoring.register_callback(_TOOL, line, callback)
        sys.monitoring.set_local_events(_TOOL, Thread.start.__code__, line if callback else 0)

    def _leave_out_other_threads(*_: object) -> None:
        """Replace cProfile's callbacks by ones that pass on only the current thread's events."""
        _before_a_thread_starts(None)
        # No event may arrive while a callback is missing, or calls and returns would not pair up.
        wanted = sys.monitoring.get_events(_TOOL)
        sys.monitoring.set_events(_TOOL, 0)
        for name in _EVENTS:
            event = getattr(sys.monitoring.events, name)
            if callback := sys.monitoring.register_callback(_TOOL, event, None):
                sys.monitoring.register_callback(_TOOL, event, _only_in(get_ident(), callback))
        sys.monitoring.set_events(_TOOL, wanted)


def _only_in(thread: int, callback: Callable[..., Any]) -> Callable[..., None]:
    def filtered(*arguments: Any) -> None:
        if get_ident() == thread:
            callback(*arguments)

    return filtered
