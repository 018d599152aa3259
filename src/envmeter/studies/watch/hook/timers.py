"""The timers around an environment's methods. Only the outermost call of each kind is timed."""

from __future__ import annotations

import functools
import sys
import time
from typing import Any

from .timeline import IN_RESET, THREADS

MARK = "_envmeter_timed"
IN_VECTOR, IN_SINGLE = 1, 2
"""The nesting levels of calls, below `IN_RESET`. A call is timed only above the thread's depth."""
# Method -> whether it finishes a step, or None for a reset.
METHODS = {
    **dict.fromkeys(("step", "step_wait", "recv", "step_and_maybe_reset"), True),
    **dict.fromkeys(("step_async", "send", "last"), False),
    **dict.fromkeys(("reset", "reset_async", "reset_wait", "async_reset")),
}


def timed(method: Any, name: str, level: int) -> Any:
    """Wrap an environment's method in a timer.

    The timer uses no globals, so a class that is pickled by value takes none of ours along.
    """
    threads, clock, caller, system = THREADS, time.perf_counter, sys._getframe, sys
    is_step, is_reset = METHODS[name], METHODS[name] is None
    level, is_single = IN_RESET if is_reset else level, bool(is_step) and level == IN_SINGLE

    @functools.wraps(method)
    def timer(*args: Any, **kwargs: Any) -> Any:
        if getattr(system, "_envmeter_is_compiling", bool)():  # torch.compile cannot trace a clock.
            return method(*args, **kwargs)
        timeline = threads.timeline
        outer = timeline.depth
        if outer >= level:
            return method(*args, **kwargs)
        timeline.depth = level
        start = clock()
        try:
            if is_single and start > timeline.sample_at:
                return timeline.sampled(method, args, kwargs)
            return method(*args, **kwargs)
        finally:
            end = clock()
            timeline.depth = outer
            try:
                if is_reset:
                    timeline.reset(start, end, outer, args[0])
                elif outer:
                    timeline.inner_s += end - start
                elif is_step:
                    timeline.step(start, end, args, caller(1), is_single)
                else:
                    timeline.part_of_step(start, end)
            except Exception as error:
                timeline.give_up(error)

    setattr(timer, MARK, True)
    return timer


def after_update(optimiser: object, args: object, kwargs: object) -> None:
    """Record an optimiser step. PyTorch calls this after each one."""
    if sys._envmeter_is_compiling():  # type: ignore[attr-defined]
        return
    timeline = THREADS.timeline
    if timeline.depth == 0:  # An environment may train a model of its own.
        try:
            timeline.update(time.perf_counter())
        except Exception as error:
            timeline.give_up(error)
