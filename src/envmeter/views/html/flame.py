"""Lays out a flame graph as boxes, with positions and widths as shares of the total."""

from collections import defaultdict
from typing import NamedTuple

from envmeter.model import Row
from envmeter.model.figures import number
from envmeter.views.text import one_line

NARROWEST = 0.003
DEEPEST = 40
Stack = tuple[str, ...]


class Frame(NamedTuple):
    name: str
    depth: int
    left: float
    width: float
    change: float | None = None
    """In a comparison, the time that it gained or lost, as a share of the largest such change."""
    detail: str = ""

    @property
    def short_name(self) -> str:
        """The name without the packages above its module."""
        module, colon, function = self.name.partition(":")
        return module.rpartition(".")[2] + colon + function if colon else self.name


def frames(stacks: list[Row]) -> list[Frame]:
    """Lay out the rows of a `stacks` table as the boxes of a flame graph.

    Each row has one time, or one for each side of a comparison. A box is then as wide as the
    longer.
    """
    spent: dict[Stack, float] = defaultdict(float)
    sides: dict[Stack, list[float]] = defaultdict(lambda: [0.0, 0.0])
    self_time_change: dict[Stack, float] = defaultdict(float)
    for row in stacks:
        stack = tuple(row.case["stack"][:DEEPEST])
        times = [metric.value or 0.0 for metric in row.metrics.values()]
        self_time_change[stack] += times[-1] - times[0]
        for path in (stack[:depth] for depth in range(len(stack) + 1)):
            spent[path] += max(times)
            sides[path] = [sides[path][0] + times[0], sides[path][1] + times[-1]]
    total, boxes = spent.pop((), 0.0), []
    largest = max(map(abs, self_time_change.values()), default=0.0)
    next_free = {Stack(): 0.0}
    for path in sorted(spent) if total else ():  # A caller sorts before all that it calls.
        width = spent[path] / total
        left = next_free[path] = next_free[path[:-1]]
        next_free[path[:-1]] += width
        frame = Frame(one_line(path[-1]), len(path) - 1, left, width, detail=f"{width:.1%}")
        if largest:
            detail = " to ".join(f"{number(time_us)} µs" for time_us in sides[path])
            frame = frame._replace(change=self_time_change[path] / largest, detail=detail)
        if width >= NARROWEST:
            boxes.append(frame)
    return boxes
