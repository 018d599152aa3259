"""Where the time of a side's steps went, line by line."""

from dataclasses import dataclass

PROBE = "lines"
OUTSIDE = "outside its own code"
"""The function that stands for the loop, and for libraries that the loop calls directly."""
QUICK_EVENTS = 4
"""A line is quick if it takes less than this many times what the tracer adds to it."""


@dataclass(frozen=True)
class Line:
    """The traced time of one source line, reached through one call stack."""

    stack: tuple[str, ...]
    """The call stack, from the outermost function to the one that holds the line."""
    file: str
    number: int
    source: str
    traced_s: float
    events: float
    """The calls of the tracer that `traced_s` includes. Both figures are per step."""

    @property
    def function(self) -> str:
        return self.stack[-1]

    def is_quick(self, event_s: float) -> bool:
        return self.traced_s < QUICK_EVENTS * event_s * self.events

    def own_s(self, event_s: float) -> float:
        """Return the line's time without the tracer's overhead.

        For a quick line this is only a weight, since its traced time is mostly the tracer's.
        """
        return max(self.traced_s - 0.75 * event_s * self.events, 0.1 * self.traced_s)


@dataclass(frozen=True)
class Trace:
    step_s: float
    """The time of a step without the tracer."""
    event_s: float
    """What each call of the tracer adds."""
    lines: list[Line]
    calls_by_function: dict[str, float]
    """The calls of each function per step."""

    def seconds(self) -> list[float]:
        """Split `step_s` among the lines. Slow lines keep their time; quick ones share the rest."""
        factor = self.quick_factor()
        parts = [
            line.own_s(self.event_s) * (factor if line.is_quick(self.event_s) else 1)
            for line in self.lines
        ]
        total = sum(parts) or 1.0
        return [part * self.step_s / total for part in parts]

    def quick_factor(self) -> float:
        """Return the factor that turns the weights of quick lines into seconds."""
        quick = [line for line in self.lines if line.is_quick(self.event_s)]
        weight = sum(line.own_s(self.event_s) for line in quick)
        slow_s = sum(line.own_s(self.event_s) for line in self.lines) - weight
        traced_s = sum(line.traced_s for line in quick)
        # The remainder is bounded: a loop that waits for the clock even loses time to the tracer's
        # own work.
        rest_s = min(max(self.step_s - slow_s, 0.05 * traced_s), 5 * traced_s)
        return rest_s / weight if weight else 1.0
