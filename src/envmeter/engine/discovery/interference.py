"""Tells interference between instances apart from an environment's own randomness."""

from collections.abc import Callable

Replay = Callable[[], list[str]]

REPEATS = 10
LEAST_DISTURBED = 7


def disturbed_at(reference: list[str], alone: Replay, concurrent: Replay) -> int | None:
    """Return the first step at which a concurrent instance changes the replay, if it does.

    Chance would change solo replays as often as concurrent ones. So the verdict needs all ten solo
    replays to match the reference, and most of ten concurrent ones to differ.
    """
    steps = enumerate(zip(reference, concurrent(), strict=True))
    first = next((step for step, (expected, actual) in steps if expected != actual), None)
    if first is None:
        return None
    disturbed = 0
    for _ in range(REPEATS):
        if alone() != reference:
            return None
        disturbed += concurrent() != reference
    return first if disturbed >= LEAST_DISTURBED else None
