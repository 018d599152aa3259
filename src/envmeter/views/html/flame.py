"""Lays out a flame graph as boxes, with positions and widths as shares of the total."""

from collections import defaultdict
from typing import NamedTuple

from envmeter.model import Row
from envmeter.views.text import one_line

NARROWEST = 0.003
DEEPEST = 40


class Frame(NamedTuple):
    name: str
    depth: int
    left: float
    width: float

    @property
    def short_name(self) -> str:
        """The name without the packages above its module."""
        module, colon, function = self.name.partition(":")
        return module.rpartition(".")[2] + colon + function if colon else self.name


def frames(stacks: list[Row]) -> list[Frame]:
    spent: dict[tuple[str, ...], float] = defaultdict(float)
    for row in stacks:
        stack = tuple(row.case["stack"][:DEEPEST])
        for depth in range(len(stack) + 1):
            spent[stack[:depth]] += row.metrics["own_ms"].value or 0.0
    total, found = spent.pop((), 0.0), []
    next_free = {tuple[str, ...](): 0.0}
    for path in sorted(spent) if total else ():  # A caller sorts before all that it calls.
        width = spent[path] / total
        left = next_free[path] = next_free[path[:-1]]
        next_free[path[:-1]] += width
        if width >= NARROWEST:
            found.append(Frame(one_line(path[-1]), len(path) - 1, left, width))
    return found
