"""Times each wrapper layer of an environment, and subtracts the timers' own overhead."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from envmeter.adapters.base import wrappers
from envmeter.worker.step_loop import Clock

RESET, MESSAGING, WAITING = "reset", "messaging", "waiting"
READER = "envmeter_layers"

# Method -> the row that its time goes to. None stands for the layer's own name.
_METHODS = {"step": None, "observe": None, "reset": RESET, "send": MESSAGING, "recv": WAITING}


class LayerTimers:
    def __init__(self, clock: Clock = time.perf_counter) -> None:
        self._clock = clock
        self._own_seconds: dict[str, float] = {}
        self._nested_s = 0.0
        self._resetting = False
        self._timers = 0
        self._inside_s = self._outside_s = 0.0
        """A timer's overhead: the part between its two clock readings, and the part outside."""

    def calibrate(self) -> None:
        """Measure a timer's overhead, by timing an empty function with and without one."""

        def nothing(action: object) -> None: ...

        def cost(call: Callable[[object], None]) -> float:
            start = self._clock()
            for _ in range(200):
                call(None)
            return (self._clock() - start) / 200

        self._inside_s = self._outside_s = 0.0
        timed, costs = self.timed("", nothing), []
        for _ in range(15):
            self._own_seconds[""] = 0.0
            costs.append((cost(timed) - cost(nothing), self._own_seconds[""] / 200))
        del self._own_seconds[""]
        added_s, self._inside_s = sorted(costs)[len(costs) // 2]
        self._outside_s = added_s - self._inside_s

    def attach(self, env: Any) -> None:
        name_counts = Counter[str]()
        for layer in wrappers.layers(env):
            name = type(layer).__name__
            name_counts[name] += 1
            name += f" ({name_counts[name]})" if name_counts[name] > 1 else ""
            inner = wrappers.own_attribute(layer, "envs") or ()
            for method, row in _METHODS.items():
                call = wrappers.own_attribute(layer, method)
                # Episodes end in the resets of a vector's environments, not in the vector's own.
                if callable(call) and not (inner and row == RESET):
                    with suppress(AttributeError):  # A native class takes no new attributes.
                        setattr(layer, method, self.timed(row or name, call))
            for sub_env in inner:
                self.attach(sub_env)

    def timed(self, name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        clock, own_seconds, is_reset = self._clock, self._own_seconds, name == RESET
        own_seconds.setdefault(name, 0.0)

        @wraps(call)  # Adapters read from the signature of `reset` whether it takes a seed.
        def timer(*args: Any, **kwargs: Any) -> Any:
            if self._resetting:  # All that a reset does belongs to it, its own steps included.
                return call(*args, **kwargs)
            outer_s, self._nested_s, self._resetting = self._nested_s, 0.0, is_reset
            start = clock()
            try:
                return call(*args, **kwargs)
            finally:  # A wrapper may catch an error, and try again.
                spent = clock() - start
                own_seconds[name] += spent - self._nested_s - self._inside_s
                self._nested_s, self._resetting = outer_s + spent + self._outside_s, False
                self._timers += 1

        return timer

    def read(self) -> tuple[dict[str, float], float]:
        """Return each row's seconds since the last reading, and the timers' total overhead."""
        seconds, cost = dict(self._own_seconds), self._timers * (self._inside_s + self._outside_s)
        self._own_seconds.update(dict.fromkeys(self._own_seconds, 0.0))
        self._timers, self._nested_s = 0, 0.0
        return seconds, cost


def traced(env: Any) -> Any:
    """Attach timers in a child process. The parent reads them by calling `READER` on the vector."""
    timers = LayerTimers()
    timers.calibrate()
    timers.attach(env)
    setattr(env, READER, timers.read)
    return env
