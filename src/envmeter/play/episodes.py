"""Describes how an episode is to be played, and what each reset and step of it gave."""

import copy
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from envmeter.adapters.base import NO_TASK, Outcome, Task

_IMMUTABLE = (int, float, str)


class Episode(NamedTuple):
    """How to play one episode."""

    seed: int | None
    """For the reset. None goes on from the last seed, as training does."""
    action_seed: int = 0
    actions: list[Any] | None = None
    """Recorded actions to replay. Without them, the actor chooses."""
    task: Task = NO_TASK
    cut_short: bool = False
    """Whether the recorded actions stop before the episode's end."""
    number: int = 0
    """Which of its episodes a script or a log plays."""


class TimeStep(NamedTuple):
    """One reset or one step, with its place in the play."""

    start: Episode
    seed: int
    """The last seed that a reset was given."""
    episode: int
    """The number of resets since the one with that seed."""
    step: int
    """0 for the reset."""
    outcome: Outcome
    action: Any = None
    action_after: Any = None
    """The copy of the action that the environment was given, as the step left it."""
    ends: int = 0
    """How many episodes it ended. In a vector, that may be several."""
    flags: tuple[Any, Any] | None = None
    """A vector's `terminated` and `truncated`."""
    agent_rewards: Any = None
    """Where the reward is a sum over agents, its parts."""
    seconds: float = 0.0
    ignored: tuple[str, ...] = ()
    """The fields of the observation that comparisons leave out."""

    @property
    def ended_rows(self) -> list[int]:
        """The environments of a vector whose episode this step ended."""
        assert self.flags is not None
        return list((self.flags[0] | self.flags[1]).nonzero()[0].tolist())


def as_training(seed: int, action_seed: int | None = None) -> Iterator[Episode]:
    """Yield one episode with a seed, and then episodes without one for ever."""
    first = seed if action_seed is None else action_seed
    return (Episode(None if n else seed, first + n, number=n) for n in count())


def all_seeded(seed: int, action_seed: int | None = None) -> Iterator[Episode]:
    """Yield episodes with the seeds from `seed` on, for ever."""
    first = seed if action_seed is None else action_seed
    return (Episode(seed + n, first + n, number=n) for n in count())


def copy_of(action: Any) -> Any:
    """Copy an action, so that an environment that changes it spoils no later replay."""
    if isinstance(action, _IMMUTABLE) or getattr(action, "shape", None) == ():
        return action
    if type(action).__name__ == "ndarray" and not action.dtype.hasobject:
        return action.copy()
    try:
        return copy.deepcopy(action)
    except TypeError:  # It holds a lock or a native handle.
        return action
