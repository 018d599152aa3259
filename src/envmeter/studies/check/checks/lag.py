"""Checks that an action shows in the observation of its own step, if it shows in the next one's."""

from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from envmeter.model import codes
from envmeter.model.clocks import Deadline
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest
from envmeter.studies.check import branches
from envmeter.studies.check.branches import State
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import OUT_OF_TIME, Result, Results

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

EPISODES, LONGEST = 20, 60
LEAST_LATE = 8
"""An action has to show one step late at so many states, and at none in its own step."""
DRAWS = 20


class _Seen(NamedTuple):
    """The digests of the observations before an action, after it, and a step later."""

    before: str
    after: str
    later: str | None
    terminated: bool


def run(context: "CheckContext") -> Results:
    work = context.discovery.identity.work
    if not work.action or "Text" in work.action:
        return {"lag": Result(skipped="it has no space of numeric actions", applies=False)}
    if any("Delay" in name for name in work.wrappers or ()):
        return {"lag": Result(skipped="a wrapper delays it on purpose", applies=False)}
    return {
        "lag": branches.obstacle(context)
        or context.at_random(lambda worker: worker.call(find_lag, context.allowance_s))
    }


def find_lag(probe: CheckProbe, seconds: float) -> Result:
    """Try two actions at the first, a middle and the last state of several episodes."""
    loop, deadline = probe.loop, Deadline(seconds)
    late, repeats_start, unseen_ending = 0, True, None
    played = branches.episodes_of_states(loop, next(probe.episodes()), 2)
    whole = branches.episodes_of_states(loop, next(probe.episodes()), LONGEST)
    # A sound environment shows itself at once, so the first look is short.
    for states in filter(None, chain(islice(played, 1), islice(whole, EPISODES))):
        for at in sorted({0, len(states) // 2, len(states) - 1}):
            if (pair := _two_branches(loop, states[at])) is None:
                continue
            one, other = pair
            if one.after != other.after:
                return Result()
            if deadline.has_passed:
                return OUT_OF_TIME
            late += None not in (one.later, other.later) and one.later != other.later
            repeats_start &= at > 0 or one.before == one.after
            if one.terminated != other.terminated:
                unseen_ending = unseen_ending or states[at].place(states[at].action)
    if late < LEAST_LATE or not (repeats_start or unseen_ending):
        return Result()
    evidence = (
        f"Another action never changed the observation of its own step, and at {late} states it "
        "changed that of the next."
    )
    if repeats_start:
        evidence += " The first step always repeats the observation of the reset."
    if unseen_ending:
        evidence += f" The action even ended the episode unseen, {unseen_ending}."
    # A force may well take a step to move what is seen. It cannot end an episode before it has.
    return Result(codes.LAGGING_OBSERVATION, evidence, harmless=not unseen_ending)


def _two_branches(loop: EpisodeLoop, state: State) -> tuple[_Seen, _Seen] | None:
    """Take the state's own action, and another. Return None if it has no other."""
    loop.replay(state.way_there)
    drawn = (loop.sample() for _ in range(DRAWS))
    others = [action for action in drawn if digest(action) != digest(state.action)]
    if not others:
        return None
    return _branch(loop, state, state.action), _branch(loop, state, others[0])


def _branch(loop: EpisodeLoop, state: State, action: Any) -> _Seen:
    before, after = (
        digest(step.outcome.observation, step.ignored)
        for step in branches.steps_from(loop, state, action)
    )
    terminated = bool(loop.last.outcome.terminated)
    loop.seed_actions(0)  # Both branches go on with the same action.
    steps = loop.steps(loop.sample() for _ in range(1))
    later = next((digest(step.outcome.observation, step.ignored) for step in steps), None)
    return _Seen(before, after, later, terminated)
