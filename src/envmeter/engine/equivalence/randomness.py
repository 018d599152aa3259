"""Tells a changed environment from one that only draws other random numbers."""

from collections.abc import Sequence

import numpy as np

from envmeter.engine.equivalence.results import SEEDING, SEEDING_TRIALS, Difference, Repeatability
from envmeter.engine.equivalence.seeded import SeededComparison

LEAST_MATCHING = 5
LEAST_UNREPEATED = 10
"""So many of the seeds on one side, and none on the other, happen by chance once in 4,000."""
LEAST_DISTINCT_STARTS = 5
ON_THE_LINE = 1e-4
"""How far a start may lie from the line through all starts, as a share of their spread."""


def cannot_explain(
    differing: SeededComparison,
    repeats: tuple[Repeatability, Repeatability],
    batches: Sequence[SeededComparison],
) -> bool:
    """Return whether a difference of two repeatable sides is neither chance nor rounding."""
    uses = {side.seed_use for side in repeats}
    if not differing.same_starts and uses != {"never"}:
        return False
    departures = [
        pair
        for pair, step in differing.departures()
        if (step or uses == {"never"}) and not differing.drifted(pair, step)
    ]
    if uses == {"never"} or _share_their_draws(batches, seeds_matter=uses == {"start"}):
        return bool(departures)
    draw_only_at_the_reset = (
        p.base.generators and p.base.generators == p.new.generators for p in departures
    )
    return uses == {"start"} and any(draw_only_at_the_reset)


def has_rescaled_starts(seeded: SeededComparison) -> bool:
    """Return whether a number of the first observation is the base's own, but scaled or shifted.

    Independent draws never lie on a line, and no such line but a mirror keeps a distribution.
    """
    for base, new in seeded.starts():
        if len(np.unique(base)) < LEAST_DISTINCT_STARTS or not np.isfinite([base, new]).all():
            continue
        base, new, offset = base - base.mean(), new - new.mean(), new.mean() - base.mean()
        slope, spread = (base @ new) / (base @ base), max(base.std(), new.std())
        if np.abs(new - slope * base).max() > ON_THE_LINE * spread or not new.std():
            continue
        is_shifted = slope > 0 and abs(offset) > 100 * ON_THE_LINE * spread
        if abs(abs(slope) - 1) > 5 * ON_THE_LINE or is_shifted:
            return True
    return False


def seeding_difference(base: Repeatability, new: Repeatability) -> Difference | None:
    """Describe it if a seed fixes the episode on one side, and clearly does not on the other."""
    for steady, loose, side in ((base, new, "new"), (new, base, "base")):
        # A side that does not repeat was tested on steps as well, and the other on its starts.
        is_steady = steady.repeats and (steady.unrepeated_seeds == 0 or not loose.repeats)
        if is_steady and (loose.unrepeated_seeds or 0) >= LEAST_UNREPEATED:
            text = (
                f"on the {side} side alone, the same seed gives another episode each time "
                f"({loose.unrepeated_seeds} of {SEEDING_TRIALS} seeds)"
            )
            return Difference(SEEDING, text)
    return None


def _share_their_draws(batches: Sequence[SeededComparison], *, seeds_matter: bool) -> bool:
    """Return whether most episodes match in every bit, though they depend on random numbers.

    That shows in the generators, which must have ended those episodes in the same state. Where
    they are out of sight, it shows in seeds that give other starts.
    """
    pairs = [pair for batch in batches for pair in batch.pairs]
    matching = [pair for pair in pairs if pair.base.digest == pair.new.digest]
    if len(matching) < max(LEAST_MATCHING, len(pairs) / 2):
        return False
    draws = [
        (p.base.draws, p.new.draws) for p in matching if None not in (p.base.draws, p.new.draws)
    ]
    return all(base == new for base, new in draws) and (seeds_matter or any(map(any, draws)))
