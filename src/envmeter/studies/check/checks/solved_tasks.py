"""Checks that a task which was solved once is not solved for good, in a store that no reset clears.

A replay cannot show that: it solves the task again, and gets the same reward.
"""

import random
from itertools import islice
from typing import TYPE_CHECKING

from envmeter.model import codes
from envmeter.model.clocks import Deadline
from envmeter.play.differences import short
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

TASKS = 3
REMEDY = (
    "Later rollouts of that task are paid for the first one's work. Have reset clear the files, "
    "the database or the service that the steps change."
)


def check(context: "CheckContext") -> Result | None:
    """Return the fault, if the user's own play shows it."""
    is_own = context.play.chooses or context.play.scripted
    is_single = context.seeded_by == "reset" and not context.discovery.identity.vector
    if not (is_own and is_single and context.first_play.coverage.paid):
        return None
    with context.fresh() as worker:
        return worker.call(solve_and_do_nothing, context.allowance_s / 4)


def solve_and_do_nothing(probe: CheckProbe, seconds: float) -> Result | None:
    """Doing nothing is to take only the action that ended a solution, such as `submit`."""
    loop, deadline = probe.loop, Deadline(seconds)
    for solution in islice(probe.episodes(), TASKS):
        if len(actions := solution.actions or []) < 2 or solution.cut_short or deadline.has_passed:
            continue
        if probe.case.play.chooses:  # The store may outlive the process, and hold earlier tasks.
            solution = Episode(random.SystemRandom().randrange(2**31), task=solution.task)
        elif solution.seed is None:
            continue
        idle = solution._replace(actions=actions[-1:], cut_short=True)
        if (before := _reward(loop, idle)) is None or _reward(loop, idle) != before:
            continue
        loop.play([solution], until=lambda *_: deadline.has_passed)
        if (after := _reward(loop, idle)) not in (None, before) and _reward(loop, idle) == after:
            evidence = (
                f"With seed {solution.seed}, the action {short(actions[-1])} alone earns {before}. "
                f"Once that task has been played through, it earns {after}."
            )
            return Result(codes.STALE_RESET, evidence, remedy=REMEDY)
    return None


def _reward(loop: EpisodeLoop, idle: Episode) -> str | None:
    """Return None if the environment refuses the action at the start of an episode."""
    try:
        return short(loop.replay(idle).outcome.reward)
    except Exception:
        return None
