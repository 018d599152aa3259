"""Checks an action mask against what the actions do, by trying those that it forbids."""

import copy
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from envmeter.adapters.base.actions import MASK_KEY
from envmeter.adapters.base.masks import LIST_KEYS
from envmeter.model import codes
from envmeter.model.clocks import Deadline, Stopwatch
from envmeter.play import generators
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest, fields, is_among
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.check import branches
from envmeter.studies.check.branches import State
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result, Results

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

LEAST_STATES, AMPLE_STATES, AMPLE_S = 20, 300, 3.0
LONGEST, STATES_AN_EPISODE, MOST_EPISODES = 80, 12, 60
ACTIONS_OF_A_KIND = 4
LEAST_REJECTED, LEAST_WRONG, CONTRAST = 5, 3, 4
"""A sign tells actions apart if forbidden ones show it so often, and so many times as often."""
MOST_CONFIRMED, RETRIES = 20, 20


class _Try(NamedTuple):
    """One action from one state. If it raised, it has no outcome."""

    state: State
    action: int
    is_allowed: bool
    outcome: str | None
    """A digest."""
    changed: int
    """How many values of the observation it changed, apart from the mask."""
    terminated: bool


def run(context: "CheckContext") -> Results:
    if not context.first_play.has_mask:
        return {"masks": Result(skipped="it has no mask of discrete actions", applies=False)}
    if context.is_served:
        return {"masks": Result(skipped="a server is not sent actions that it forbids")}
    return {"masks": branches.obstacle(context) or _try_forbidden_actions(context)}


def _try_forbidden_actions(context: "CheckContext") -> Result:
    try:
        with context.fresh(closing=False) as worker:
            return worker.call(judge_mask, context.allowance_s)
    except WorkerFailed as error:  # It has a right to break on an action that it forbids.
        return Result(skipped=f"trying forbidden actions broke it ({error.failure.first_line})")


def judge_mask(probe: CheckProbe, seconds: float) -> Result:
    deadline, stopwatch, rng = Deadline(seconds), Stopwatch(), random.Random(probe.seed)
    by_state: list[list[_Try]] = []
    for state in _states(probe, rng):
        by_state.append(_try_actions(probe.loop, state, rng))
        is_ample = len(by_state) >= AMPLE_STATES or stopwatch.has_passed(AMPLE_S)
        if deadline.has_passed or (is_ample and len(by_state) >= LEAST_STATES):
            break
    is_short = deadline.has_passed and len(by_state) < LEAST_STATES
    return _verdict(probe.loop, by_state) or Result(cut_short=is_short)


def _states(probe: CheckProbe, rng: random.Random) -> Iterator[State]:
    """Yield each episode's first state, whose mask has code of its own, and some of the others."""
    played = branches.episodes_of_states(probe.loop, next(probe.episodes()), LONGEST)
    for states in islice(played, MOST_EPISODES):
        later = rng.sample(states[1:], min(len(states[1:]), STATES_AN_EPISODE))
        yield from (state for state in states[:1] + later if state.mask is not None)


def _try_actions(loop: EpisodeLoop, state: State, rng: random.Random) -> list[_Try]:
    loop.replay(state.way_there)
    start, tries = int(getattr(loop.action_space(), "start", 0)), []
    for is_allowed in (True, False):
        actions = [at for at, flag in enumerate(state.mask, start) if bool(flag) == is_allowed]
        for action in rng.sample(actions, min(len(actions), ACTIONS_OF_A_KIND)):
            tries.append(_try(loop, state, action, is_allowed))
    return tries


def _try(
    loop: EpisodeLoop, state: State, action: int, is_allowed: bool, reseed: int | None = None
) -> _Try:
    """With `reseed`, the environment's generators get that seed just before the action."""
    steps = branches.steps_from(loop, state, action)
    before = _values(next(steps))
    if reseed is not None:
        generators.seed_all(generators.within(loop.env), reseed)
    try:
        after = _values(step := next(steps))
    except Exception:  # Whatever the environment raises is its refusal.
        return _Try(state, action, is_allowed, None, 0, False)
    outcome, changed = digest((after, step.outcome.reward)), _count_changes(before, after)
    return _Try(state, action, is_allowed, outcome, changed, bool(step.outcome.terminated))


def _not_by_chance(
    loop: EpisodeLoop, suspects: list[_Try], holds: Callable[[_Try], bool]
) -> list[_Try]:
    """Keep the tries for which `holds` is true under other random draws too, unlike a slip."""

    def always_holds(one: _Try) -> bool:
        again = (_try(loop, one.state, one.action, one.is_allowed, n) for n in range(RETRIES))
        return all(map(holds, again))

    earliest = sorted(suspects, key=lambda one: len(one.state.way_there.actions or ()))
    return list(islice(filter(always_holds, earliest), MOST_CONFIRMED))


def _values(timestep: TimeStep) -> dict[str, Any]:
    left_out = (MASK_KEY, *LIST_KEYS, *timestep.ignored)
    named = fields("observation", timestep.outcome.observation)
    return {name: copy.copy(leaf) for name, leaf in named if not is_among(name, left_out)}


def _count_changes(before: dict[str, Any], after: dict[str, Any]) -> int:
    import numpy as np

    changed = 0
    for name, leaf in after.items():
        is_alike = name in before and np.shape(before[name]) == np.shape(leaf)
        changed += int(np.sum(before[name] != leaf)) if is_alike else 1
    return changed


def _verdict(loop: EpisodeLoop, by_state: list[list[_Try]]) -> Result | None:
    """Learn what a rejected action looks like here, and find those that the mask has wrong."""
    tries = [one for at_state in by_state for one in at_state]
    if raised := [one for one in tries if one.is_allowed and one.outcome is None]:
        return _fault("An action that the mask allows raises an error", raised, len(by_state))
    forbidden = [one for one in tries if not one.is_allowed]
    least = min((one.changed for one in forbidden if one.outcome), default=0)

    def does_nothing(one: _Try) -> bool:
        return one.outcome is not None and one.changed <= least

    all_signs = (lambda one: one.outcome is None, lambda one: one.terminated, does_nothing)
    if not (signs := [sign for sign in all_signs if _tells_apart(sign, tries)]):
        return None
    ever_forbidden = {one.action for one in forbidden}
    working, idle = [], []
    for at_state in by_state:
        of_allowed = {one.outcome for one in at_state if one.is_allowed}
        of_forbidden = {one.outcome for one in at_state if not one.is_allowed}
        for one in at_state:
            # An environment may replace a forbidden action by an allowed one.
            if not (one.is_allowed or any(sign(one) for sign in signs)):
                working += [] if one.outcome in of_allowed else [one]
            elif one.is_allowed and does_nothing in signs and does_nothing(one):
                is_certain = one.outcome in of_forbidden or not (one.changed or one.terminated)
                idle += [one] if is_certain and one.action in ever_forbidden else []
    working = _not_by_chance(loop, working, lambda one: not any(sign(one) for sign in signs))
    if len(working) >= LEAST_WRONG:
        text = "An action that the mask hides works, though elsewhere hidden ones are rejected"
        return _fault(text, working, len(by_state))
    idle = _not_by_chance(loop, idle, does_nothing)
    if len(idle) >= LEAST_WRONG:
        text = "An action that the mask allows does nothing, though elsewhere it hides such ones"
        return replace(_fault(text, idle, len(by_state)), harmless=True)
    return None


def _tells_apart(sign: Callable[[_Try], bool], tries: list[_Try]) -> bool:
    forbidden, allowed = (
        [sign(t) for t in tries if t.is_allowed == kind] for kind in (False, True)
    )
    return sum(forbidden) >= LEAST_REJECTED and fmean(forbidden) >= CONTRAST * fmean(allowed)


def _fault(text: str, wrong: list[_Try], states: int) -> Result:
    first = min(wrong, key=lambda one: len(one.state.way_there.actions or ()))
    count = len({id(one.state) for one in wrong})
    place = first.state.place(first.action)
    evidence = f"{text}: in at least {count} of {states} states, first {place}."
    return Result(codes.BAD_MASK, evidence)
