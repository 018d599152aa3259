"""Looks for state that outlives a reset but shows only under some seeds, such as a sticky action.

The long replays of the other checks begin from one seed, and so seldom meet it.
"""

from itertools import chain
from typing import TYPE_CHECKING

from envmeter.model import codes
from envmeter.model.clocks import Deadline
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

SEEDS, STEPS, LONGEST_S = 100, 3, 1.5


def check(context: "CheckContext") -> Result | None:
    is_single = context.seeded_by == "reset" and not context.discovery.identity.vector
    if not is_single or context.play.is_given or context.searched_policy:
        return None
    with context.fresh() as worker:
        return worker.call(start_after_two_histories, min(context.allowance_s, LONGEST_S))


def start_after_two_histories(probe: CheckProbe, seconds: float) -> Result | None:
    """Play the first steps of each seed after two other episodes. A difference has to repeat."""
    loop, first, deadline = probe.loop, next(probe.episodes()), Deadline(seconds)
    for seed in range(probe.seed, probe.seed + SEEDS):
        start, *histories = (
            first._replace(seed=seed + shift, action_seed=seed + shift, actions=None)
            for shift in (0, SEEDS, 2 * SEEDS)
        )
        seen = [_after(loop, history, start) for history in histories]
        if seen[0] != seen[1] and all(
            [_after(loop, history, start) for history in histories] == seen for _ in range(STEPS)
        ):
            evidence = (
                f"The first {STEPS} steps of seed {seed} depend on the episode before them. Most "
                "seeds do not show it."
            )
            return Result(codes.STALE_RESET, evidence, harmless=True)
        if deadline.has_passed:
            break
    return None


def _after(loop: EpisodeLoop, history: Episode, start: Episode) -> list[str]:
    _first_steps(loop, history)
    return _first_steps(loop, start)


def _first_steps(loop: EpisodeLoop, start: Episode) -> list[str]:
    played = chain([loop.reset(start)], loop.steps(most=STEPS))
    return [digest(timestep.outcome.observation, timestep.ignored) for timestep in played]
