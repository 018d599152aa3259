"""Works out which lines of two traces really changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from envmeter.engine.cause.results import Line, Trace

K = TypeVar("K", bound=Hashable)
LineKey = tuple[str, str]
"""Identifies a line by its function and its text, since any edit above it changes its number."""
TRACER_NOISE = 1.3
"""A quick line's time for each event varies this much from process to process."""


class Change(NamedTuple):
    """The seconds per step on the base side and on the new side."""

    base: float
    new: float

    @property
    def added(self) -> float:
        return self.new - self.base


def key_of(line: Line) -> LineKey:
    return line.function, line.source


def times(base: Trace, new: Trace, key: Callable[[Line], K]) -> dict[K, Change]:
    """Sum both sides' line times by `key`. Each side's sums add up to its step time."""
    seconds: dict[K, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for side, trace in enumerate((base, new)):
        for line, own_s in zip(trace.lines, trace.seconds(), strict=True):
            seconds[key(line)][side] += own_s
    return {name: Change(*pair) for name, pair in seconds.items()}


def evidence(base: Trace, new: Trace) -> dict[LineKey, float]:
    """Return the seconds per step that each line added, from the base side to the new side.

    `times` spreads any error over all lines. Here both sides get the same corrections, and a quick
    line changes only if it runs more often, or takes clearly longer.
    """
    event_s = (base.event_s + new.event_s) / 2
    factor = max(base, new, key=lambda trace: trace.step_s).quick_factor()
    before, after = _merged(base), _merged(new)

    def seconds(line: Line | None) -> float:
        return line.own_s(event_s) * (factor if line.is_quick(event_s) else 1) if line else 0.0

    def added(base_line: Line | None, new_line: Line | None) -> float:
        if base_line and new_line and (base_line.is_quick(event_s) or new_line.is_quick(event_s)):
            slower = (new_line.traced_s / new_line.events) / (base_line.traced_s / base_line.events)
            if 1 / TRACER_NOISE < slower < TRACER_NOISE:
                return seconds(base_line) * (new_line.events / base_line.events - 1)
        return seconds(new_line) - seconds(base_line)

    return {key: added(before.get(key), after.get(key)) for key in before | after}


def _merged(trace: Trace) -> dict[LineKey, Line]:
    """Return a trace's lines by key, with the times from different call stacks added up."""
    merged: dict[LineKey, Line] = {}
    for line in (line for line in trace.lines if line.traced_s > 0):
        if earlier := merged.get(key := key_of(line)):
            traced_s, events = earlier.traced_s + line.traced_s, earlier.events + line.events
            line = replace(earlier, traced_s=traced_s, events=events)
        merged[key] = line
    return merged
