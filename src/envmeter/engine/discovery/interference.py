"""Tells an environment that is disturbed by its neighbours from one that is merely random."""

from collections.abc import Callable

Replay = Callable[[], list[str]]

REPEATS = 10
LEAST_DISTURBED = 7


def first_difference(one: list[str], other: list[str]) -> int | None:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=True)) if a != b), None)


def disturbed_at(reference: list[str], alone: Replay, beside: Replay) -> int | None:
    """The first move at which company changes the replay, if it is company that does so.

    Chance would change the replays alone as often as those in company. So the verdict needs every
    one of ten alone to hold, and most of ten in company to differ.
    """
    first = first_difference(reference, beside())
    if first is None:
        return None
    disturbed = 0
    for _ in range(REPEATS):
        if alone() != reference:
            return None
        disturbed += beside() != reference
    return first if disturbed >= LEAST_DISTURBED else None
