"""How the cases of a round are run."""

from dataclasses import dataclass
from typing import NamedTuple

from envmeter.model import Case


@dataclass(frozen=True)
class Pace:
    duration: float | None
    """The least time of a case's window. None means that its work is fixed."""
    steps: int | None = None
    episodes: int | None = None
    shortest_slice_s: float = 0.008
    alone: str | None = None
    """Why the cases have to run one after the other and without pauses, if they do."""
    paired: bool = False
    """Whether they are the sides of a comparison, which play alike and share a core if they can."""
    latencies: bool = True
    fork: bool = True


class Allotment(NamedTuple):
    case: Case
    longest_s: float
    """How long its window may grow to reach the end of an episode."""
