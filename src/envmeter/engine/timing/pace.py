"""How the cases of a round are run."""

from dataclasses import dataclass
from typing import NamedTuple

from envmeter.model import Case


@dataclass(frozen=True)
class Pace:
    duration: float | None
    """The least time for which a case is timed. None means a fixed number of steps or episodes."""
    steps: int | None = None
    episodes: int | None = None
    shortest_slice_s: float = 0.008
    alone: str | None = None
    """Why the cases have to run one after the other and without pauses, if they do."""
    paired: bool = False
    """Whether the cases are the sides of a comparison: they play alike, on one core if possible."""
    latencies: bool = True
    fork: bool = True


class Allotment(NamedTuple):
    """A case, with its limit on time."""

    case: Case
    longest_s: float
    """How long the case's window may grow to reach the end of an episode."""
