"""The rules by which a run stops early, and the levels at which its intervals then still hold.

A run that stops when its interval looks good favours intervals that are too narrow by chance. So
each rule uses a stricter level than 5%, found by simulation, and reports intervals at that level.
"""

from envmeter import stats

PRECISION = 0.1
PRECISION_ALPHA = 0.025
PRECISION_ROUNDS = range(4, 17)

VERDICT_ALPHA = 0.007
VERDICT_ROUNDS = (4, 6, 9, 14, 21, 32, 48, 96, 192)
"""The rounds after which a comparison looks at its result. Each look is a chance to be wrong."""


def is_precise(estimate: stats.Estimate, rounds: int) -> bool:
    """Return whether an estimate, at `PRECISION_ALPHA`, is known well enough to stop."""
    value, low, high = estimate
    if low is None or high is None or rounds < PRECISION_ROUNDS[0]:
        return False
    return (high - low) / 2 <= PRECISION * value


def verdict_alpha(rounds: int) -> float:
    """Return the level for a comparison that ended after `rounds`. Before any look, it is 5%."""
    return VERDICT_ALPHA if rounds >= VERDICT_ROUNDS[0] else stats.ALPHA


def is_decided(speed: stats.Estimate, rounds: int, threshold: float) -> bool:
    return rounds in VERDICT_ROUNDS and stats.verdict(speed, threshold) != "inconclusive"
