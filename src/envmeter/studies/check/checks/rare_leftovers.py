"""Looks for state that outlives a reset but shows only under some seeds, such as a sticky action.

The long replays of the other checks begin from one seed, and so seldom meet it.
"""

import random
from itertools import chain
from typing import TYPE_CHECKING

from envmeter.model import codes
from envmeter.model.clocks import Deadline
from envmeter.play.values import digest
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

SEEDS, STEPS, LONGEST_S, REPEATS = 400, 3, 2.0, 2


def check(context: "CheckContext") -> Result | None:
    is_single = context.seeded_by == "reset" and not context.discovery.identity.vector
    if not is_single or context.play.is_given or context.searched_policy:
        return None
    with context.fresh() as worker:
        return worker.call(start_in_two_orders, min(context.allowance_s, LONGEST_S))


def start_in_two_orders(probe: CheckProbe, seconds: float) -> Result | None:
    """Play the first steps of many seeds in two orders. A difference has to repeat."""
    deadline, in_order = Deadline(seconds / 2), {}
    for seed in range(probe.seed, probe.seed + SEEDS):
        in_order[seed] = _first_steps(probe, seed)
        if deadline.has_passed:
            break
    order = random.Random(probe.seed).sample(list(in_order), len(in_order))
    shuffled = {seed: _first_steps(probe, seed) for seed in order}
    suspects = {seed for seed in in_order if in_order[seed] != shuffled[seed]}
    for earlier in (in_order, shuffled) * REPEATS:
        if not suspects:
            return None
        suspects &= {seed for seed in earlier if _first_steps(probe, seed) == earlier[seed]}
    if not suspects:
        return None
    evidence = (
        f"The first {STEPS} steps of seed {min(suspects)} depend on the episodes before them. "
        f"{len(suspects)} of {len(in_order)} seeds showed it."
    )
    return Result(codes.STALE_RESET, evidence, harmless=True)


def _first_steps(probe: CheckProbe, seed: int) -> list[str]:
    start = next(probe.episodes())._replace(seed=seed, action_seed=seed, actions=None)
    played = chain([probe.loop.reset(start)], probe.loop.steps(most=STEPS))
    return [digest(timestep.outcome.observation, timestep.ignored) for timestep in played]
