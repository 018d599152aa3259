"""Times every line of the environment's own code, with what the line calls in libraries.

A sampler that runs on a signal would be cheaper. But Python handles a signal only at the next call
or loop, and so would blame `a @ b` on some later line.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import median
from types import CodeType, FrameType
from typing import Any


@dataclass(slots=True)
class Tally:
    seconds: float = 0.0
    events: int = 0
    """The tracer's own calls that this time includes."""


@dataclass(slots=True)
class Node:
    """A function in the call tree, which has one node for each chain of callers."""

    code: CodeType | None = None
    calls: int = 0
    lines: dict[int, Tally] = field(default_factory=dict)
    callees: "dict[CodeType, Node]" = field(default_factory=dict)

    def walk(
        self, path: tuple[CodeType, ...] = ()
    ) -> "Iterator[tuple[tuple[CodeType, ...], Node]]":
        for code, callee in self.callees.items():
            yield (*path, code), callee
            yield from callee.walk((*path, code))


class LineTracer:
    """Times the lines of code that `is_own` accepts. Use it in a `with`, on the stepping thread."""

    def __init__(
        self,
        is_own: Callable[[CodeType], bool],
        clock: Callable[[], float] = time.perf_counter,
        deepest: int = 60,
    ) -> None:
        self.root, self.outside = Node(), Tally()
        """`outside` holds the time during which none of the environment's own code is running."""
        self._trace = self._make_tracer(is_own, clock, deepest)

    def __enter__(self) -> "LineTracer":
        self._previous = sys.gettrace()
        self._restart()
        sys.settrace(self._trace)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._previous)

    def _make_tracer(
        self, is_own: Callable[[CodeType], bool], clock: Callable[[], float], deepest: int
    ) -> Any:
        node, tally, last = self.root, self.outside, 0.0
        callers: list[tuple[Node, Tally]] = []
        known: dict[CodeType, bool] = {}

        def restart() -> None:
            nonlocal last
            last = clock()

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal node, tally, last
            tally.seconds += clock() - last
            tally.events += 1
            follow: Any = trace
            if event == "line":
                tally = node.lines.get(frame.f_lineno) or _add_tally(node, frame.f_lineno)
            elif event == "return":
                node, tally = callers.pop()
            elif event == "call":
                code = frame.f_code
                if (is_traced := known.get(code)) is None:
                    is_traced = known[code] = is_own(code)
                if is_traced and len(callers) < deepest:
                    callers.append((node, tally))
                    node = node.callees.get(code) or node.callees.setdefault(code, Node(code))
                    node.calls += 1
                else:
                    frame.f_trace = follow = None  # A generator may have been followed before.
            last = clock()
            return follow

        self._restart = restart
        return trace


def event_seconds(clock: Callable[[], float] = time.perf_counter) -> float:
    """Measure what each call of the tracer adds to a line's time."""

    def few_lines() -> int:
        total = 0
        for number in range(200):
            total += number
        return total

    def once() -> float:
        start = clock()
        few_lines()
        plain_s = clock() - start
        with LineTracer(lambda code: True, clock) as tracer:
            few_lines()
        tallies = tracer.root.callees[few_lines.__code__].lines.values()
        return (sum(t.seconds for t in tallies) - plain_s) / sum(t.events for t in tallies)

    return max(median(once() for _ in range(9)), 0.0)


def _add_tally(node: Node, line: int) -> Tally:
    return node.lines.setdefault(line, Tally())
