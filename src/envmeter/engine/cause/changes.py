"""Works out which lines of two traces really changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from envmeter.engine.cause.results import Line, Trace

K = TypeVar("K", bound=Hashable)
LineKey = tuple[str, str]
"""A line's function and its text. Its number moves with any edit above it."""
TRACER_NOISE = 1.3
"""A quick line's time for each event varies this much from process to process."""


class Change(NamedTuple):
    """Seconds for one step."""

    base: float
    new: float

    @property
    def added(self) -> float:
        return self.new - self.base


def key_of(line: Line) -> LineKey:
    return line.function, line.source


def times(base: Trace, new: Trace, key: Callable[[Line], K]) -> dict[K, Change]:
    """Add up the lines that have the same key. On each side, all of them make up its step."""
    seconds: dict[K, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for side, trace in enumerate((base, new)):
        for line, own_s in zip(trace.lines, trace.seconds(), strict=True):
            seconds[key(line)][side] += own_s
    return {name: Change(*each) for name, each in seconds.items()}


def evidence(base: Trace, new: Trace) -> dict[LineKey, float]:
    """The seconds that each line was seen to add.

    `times` spreads any error over all lines. Here both sides get the same corrections, and a quick
    line changes only if it runs more often, or takes clearly longer.
    """
    event_s = (base.event_s + new.event_s) / 2
    factor = max(base, new, key=lambda each: each.step_s).quick_factor()
    before, after = _merged(base), _merged(new)

    def seconds(line: Line | None) -> float:
        return line.own_s(event_s) * (factor if line.is_quick(event_s) else 1) if line else 0.0

    def added(a: Line | None, b: Line | None) -> float:
        if a and b and (a.is_quick(event_s) or b.is_quick(event_s)):
            slower = (b.traced_s / b.events) / (a.traced_s / a.events)
            if 1 / TRACER_NOISE < slower < TRACER_NOISE:
                return seconds(a) * (b.events / a.events - 1)
        return seconds(b) - seconds(a)

    return {key: added(before.get(key), after.get(key)) for key in before | after}


def _merged(trace: Trace) -> dict[LineKey, Line]:
    merged: dict[LineKey, Line] = {}
    for line in (each for each in trace.lines if each.traced_s > 0):
        if earlier := merged.get(key := key_of(line)):
            traced_s, events = earlier.traced_s + line.traced_s, earlier.events + line.events
            line = replace(earlier, traced_s=traced_s, events=events)
        merged[key] = line
    return merged
