"""Returns to a state of seeded play by a replay, to try another action from there."""

import copy
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from envmeter.play.differences import Place, short
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check.results import NO_RESEEDING, NOT_REPEATABLE, Result

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext


class State(NamedTuple):
    way_there: Episode
    """A seed, and the actions that lead from its reset to this state."""
    mask: Any
    action: Any
    """The one that the play took from here."""
    is_last: bool
    """Whether that action ended the episode."""

    def place(self, action: Any) -> Place:
        seed, actions = self.way_there.seed or 0, self.way_there.actions or []
        return Place(seed, 0, len(actions) + 1, short(action))


def obstacle(context: "CheckContext") -> Result | None:
    """Say why no state of this target can be returned to, if none can."""
    if context.discovery.identity.vector and not context.discovery.identity.compiled:
        return Result(skipped="it takes a single environment", applies=False)
    if not context.repeatable:
        return NOT_REPEATABLE
    return None if context.can_replay else NO_RESEEDING


def episodes_of_states(loop: EpisodeLoop, first: Episode, longest: int) -> Iterator[list[State]]:
    """Play random episodes of up to `longest` steps for ever, and yield the states of each."""
    for seed in count(first.seed or 0):
        start = first._replace(seed=seed, action_seed=seed, actions=None, cut_short=True)
        loop.reset(start)
        states: list[State] = []
        while len(states) < longest and not loop.last.outcome.ended:
            mask, action = copy.deepcopy(loop.mask()), loop.sample()
            ends = next(loop.steps([action])).outcome.ended
            way_there = start._replace(actions=[state.action for state in states])
            states.append(State(way_there, mask, action, ends))
        yield states


def steps_from(loop: EpisodeLoop, state: State, *actions: Any) -> Iterator[TimeStep]:
    """Go to a state. Yield the time step that it is, and then that of each action."""
    yield loop.replay(state.way_there)
    yield from loop.steps(actions)
