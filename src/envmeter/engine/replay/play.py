"""Play that can be repeated, one move at a time. A move is a reset or a step."""

import copy
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

from envmeter.adapters.base import NO_TASK, Outcome, Player, Task
from envmeter.engine.replay.values import digest, learned_from

_IMMUTABLE = (int, float, str)


class Episode(NamedTuple):
    """How to play one episode."""

    seed: int | None
    action_seed: int = 0
    actions: list[Any] | None = None
    """The actions to take, in place of random ones."""
    task: Task = NO_TASK
    cut_short: bool = False
    """Whether the actions stop before its end."""


class Move(NamedTuple):
    seed: int
    """The last seed that a reset was given."""
    episode: int
    """The number of resets since then."""
    step: int
    """0 for the reset."""
    action: Any
    outcome: Outcome
    ends: int = 0
    """How many episodes it ended. In a vector, that may be several."""
    flags: tuple[Any, Any] | None = None
    """A vector's `terminated` and `truncated`."""
    action_after: Any = None
    """The copy of the action that the environment was given, as it left it."""


def as_training(seed: int, action_seed: int | None = None) -> Iterator[Episode]:
    """One seeded reset, and then unseeded ones for ever."""
    first = seed if action_seed is None else action_seed
    return (Episode(None if number else seed, first + number) for number in count())


def all_seeded(seed: int, action_seed: int | None = None) -> Iterator[Episode]:
    first = seed if action_seed is None else action_seed
    return (Episode(seed + number, first + number) for number in count())


def moves(player: Player, episodes: Iterable[Episode]) -> Iterator[Move]:
    seed = number = 0
    for episode in episodes:
        seed, number = (seed, number + 1) if episode.seed is None else (episode.seed, 0)
        outcome = player.reset(episode.seed, episode.task)
        player.seed_actions(episode.action_seed)
        yield Move(seed, number, 0, None, outcome)
        listed, step = episode.actions, 0
        while not outcome.ended and (listed is None or step < len(listed)):
            action = player.sample() if listed is None else listed[step]
            given = copy_of(action)
            outcome, step, flags = player.step(given), step + 1, player.batch_flags()
            scripted_end = listed is not None and step == len(listed) and not episode.cut_short
            ends = int(outcome.ended or scripted_end)
            if flags is not None:
                ends = int((flags[0] | flags[1]).sum())
            yield Move(seed, number, step, action, outcome, ends, flags, given)


def copy_of(action: Any) -> Any:
    """Copy an action, so that an environment that changes it spoils no later replay."""
    if isinstance(action, _IMMUTABLE) or getattr(action, "shape", None) == ():
        return action
    try:
        return copy.deepcopy(action)
    except TypeError:  # It holds a lock or a native handle.
        return action


def digests(player: Player, seed: int) -> Iterator[str]:
    """Hash each move at once, before the environment can reuse its arrays."""
    return (digest(learned_from(move.outcome)) for move in moves(player, all_seeded(seed)))
