"""Chooses the tasks that `grader` sends its replies to."""

import math
from collections.abc import Sequence
from typing import overload

from envmeter.engine.tasks.offered import SPLIT_AND_INDEX
from envmeter.engine.tasks.options import ALL, chosen_tasks
from envmeter.errors import UsageError
from envmeter.model import Json
from envmeter.studies.grader.options import ROWS, SEEDS, Options
from envmeter.studies.grader.probe import Offer

_GOLDEN_SECTION = (math.sqrt(5) - 1) / 2


def choose(options: Options, offer: Offer) -> tuple[str | None, Sequence[Json]]:
    """Return the argument of `reset` that selects a task, and the tasks in the order of play."""
    if options.trajectories:
        return None, offer.tasks
    wants_all, count = options.tasks == (ALL,), offer.task_count
    if count and not options.task_arg and (wants_all or not options.tasks):
        wanted = count if wants_all else options.sample or (ROWS if options.dataset else SEEDS)
        if options.dataset or wanted >= count:
            return None, Spread(count, min(wanted, count), options.seed)
    if offer.task_arg == SPLIT_AND_INDEX and not (
        options.tasks or options.task_arg or options.episode
    ):
        wanted = min(options.sample or SEEDS, len(offer.tasks))
        return offer.task_arg, [
            offer.tasks[at] for at in Spread(len(offer.tasks), wanted, options.seed)
        ]
    seeds = range(options.seed, options.seed + (options.sample or SEEDS))
    requested = options.tasks or ([ALL] if options.task_arg else seeds)
    task_arg, tasks = chosen_tasks(requested, options.task_arg, offer.tasks, offer.task_arg)
    if task_arg and options.episode:
        raise UsageError("A script picks its task by its index, so list indices in --tasks.")
    if options.dataset and (task_arg or max(tasks) >= (count or 0)):
        raise UsageError(
            f"A task of this dataset is the number of a row, from 0 to {(count or 1) - 1}."
        )
    return task_arg, tasks


class Spread(Sequence[int]):
    """Some of the numbers below `total`, in an order whose every start is spread over them all.

    So a sample, or a run that is cut short, stands for the whole dataset even if that is sorted.
    """

    def __init__(self, total: int, length: int, seed: int) -> None:
        self._total, self._length, self._first = total, length, seed % total
        stride = 1 if length == total <= ROWS else round(_GOLDEN_SECTION * total)
        self._stride = next(n for n in range(stride, total + 2) if math.gcd(n, total) == 1)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, position: int) -> int: ...
    @overload
    def __getitem__(self, position: slice) -> list[int]: ...
    def __getitem__(self, position: int | slice) -> int | list[int]:
        places = range(self._length)[position]
        if isinstance(places, range):
            return [self[place] for place in places]
        return (self._first + places * self._stride) % self._total
