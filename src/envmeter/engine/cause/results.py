"""Where the time of a side's steps went, line by line."""

from dataclasses import dataclass

PROBE = "lines"
OUTSIDE = "outside its own code"
"""The function that stands for the loop, and for libraries that the loop calls directly."""


@dataclass(frozen=True)
class Line:
    stack: tuple[str, ...]
    """The functions from the outermost to its own."""
    file: str
    number: int
    source: str
    share: float
    hits: float
    """For one step."""


@dataclass(frozen=True)
class Trace:
    calls: int
    """The calls of the adapter that were traced."""
    whole: bool
    step_s: float
    """The time of a step without the tracer."""
    lines: list[Line]
    calls_by_function: dict[str, float]
    """For one step."""
