"""Traces a column of statistics back to the elements of the field that it stands for."""

from collections.abc import Iterable

import numpy as np

from envmeter.engine.equivalence.matrices import Floats
from envmeter.engine.equivalence.results import Layout

WIDTH = 128
"""The statistics of a field with more elements are those of this many block means."""
ZERO, NOT_ZERO = "0", "1"


def of(values: Floats, size: int) -> Layout:
    """Return the layout of a field of `size` elements, from a row of values for each time step."""
    return Layout(size, "".join(np.where(values.any(axis=0), NOT_ZERO, ZERO).tolist()))


def merged(by_field: Iterable[dict[str, Layout]]) -> dict[str, Layout]:
    """Join the layouts of several episodes. A field whose size varies has none."""
    joined: dict[str, Layout] = {}
    varying = set()
    for layouts in by_field:
        for name, layout in layouts.items():
            earlier = joined.setdefault(name, layout)
            if earlier.size != layout.size:
                varying.add(name)
            elif earlier != layout:
                joined[name] = Layout(layout.size, "".join(map(max, earlier.used, layout.used)))
    return {name: layout for name, layout in joined.items() if name not in varying}


def elements(layout: Layout, column: int) -> range:
    """Return the elements of the flattened field that a column of statistics is made from."""
    width = min(layout.size, WIDTH)
    return range(column * layout.size // width, (column + 1) * layout.size // width)


def subscript(span: range) -> str:
    return f"[{span.start}]" if len(span) == 1 else f"[{span.start}:{span.stop}]"


def zero_on_one_side(layout: Layout, other: Layout, around: range) -> range | None:
    """Find the longest stretch of elements that stay 0 in `layout`, for a difference `around`.

    There is one only if `other` uses some of the elements in `around` that `layout` does not.
    """
    size, width = layout.size, len(layout.used)
    if (other.size, len(other.used)) != (size, width):
        return None
    for at in range(around.start * width // size, -(-around.stop * width // size)):
        if (layout.used[at], other.used[at]) == (ZERO, NOT_ZERO):
            start = layout.used.rfind(NOT_ZERO, 0, at) + 1
            stop = (layout.used + NOT_ZERO).find(NOT_ZERO, at)
            return range(start * size // width, stop * size // width)
    return None
