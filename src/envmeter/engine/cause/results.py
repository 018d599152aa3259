"""Where the time of a side's steps went, line by line."""

from dataclasses import dataclass

PROBE = "lines"
OUTSIDE = "outside its own code"
"""The function that stands for the loop, and for libraries that the loop calls directly."""
QUICK_EVENTS = 4
"""A line is quick if it takes less than this many times what the tracer adds to it."""


@dataclass(frozen=True)
class Line:
    stack: tuple[str, ...]
    """The functions from the outermost to its own."""
    file: str
    number: int
    source: str
    traced_s: float
    events: float
    """The calls of the tracer that `traced_s` includes. Both are for one step."""

    @property
    def function(self) -> str:
        return self.stack[-1]

    def is_quick(self, event_s: float) -> bool:
        return self.traced_s < QUICK_EVENTS * event_s * self.events

    def own_s(self, event_s: float) -> float:
        """For a quick line this is only a weight, since its time is mostly the tracer's."""
        return max(self.traced_s - 0.75 * event_s * self.events, 0.1 * self.traced_s)


@dataclass(frozen=True)
class Trace:
    step_s: float
    """The time of a step without the tracer."""
    event_s: float
    """What each call of the tracer adds."""
    lines: list[Line]
    calls_by_function: dict[str, float]
    """For one step."""

    def seconds(self) -> list[float]:
        """Each line's part of `step_s`. Slow lines keep their time; quick ones share the rest."""
        factor = self.quick_factor()
        parts = [
            x.own_s(self.event_s) * (factor if x.is_quick(self.event_s) else 1) for x in self.lines
        ]
        total = sum(parts) or 1.0
        return [each * self.step_s / total for each in parts]

    def quick_factor(self) -> float:
        """What turns the weights of quick lines into seconds."""
        quick = [each for each in self.lines if each.is_quick(self.event_s)]
        weight = sum(each.own_s(self.event_s) for each in quick)
        slow_s = sum(each.own_s(self.event_s) for each in self.lines) - weight
        traced_s = sum(each.traced_s for each in quick)
        # A loop that waits for the clock even loses time, to the tracer's own work.
        rest_s = min(max(self.step_s - slow_s, 0.05 * traced_s), 5 * traced_s)
        return rest_s / weight if weight else 1.0
