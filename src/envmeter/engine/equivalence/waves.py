"""Spreads episodes over the usable cores, in waves of batches that are played side by side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from envmeter.engine.context import Context
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.side import Side, SideFailed

T = TypeVar("T")

WAVE_S = 10.0
"""About how long a wave takes. A difference ends the play after the wave that shows it."""
LEAST_SHARED_S = 2.0
"""Less work than this is not worth starting more workers for."""


class Waves:
    def __init__(self, context: Context, sides: Sequence[Side]) -> None:
        self._context = context
        self.width = min(side.most_slots for side in sides)
        self._building_s = sum(side.building_s for side in sides)

    def batches(self, like: Batch, first: int, count: int, episode_s: float) -> list[Batch]:
        """Split the next of `count` episodes, from the number `first` on, into one wave."""
        width = self.width if self._is_worth_sharing(count * episode_s) else 1
        fitting = max(WAVE_S, 10 * self._building_s) / max(episode_s, 1e-6)
        size = 2 * math.ceil(min(count / width, fitting) / 2)
        batches = []
        for slot, start in enumerate(range(first, first + count, size)[:width]):
            episodes = min(size, first + count - start)
            batches.append(replace(like, first=start, most=episodes, least=episodes, slot=slot))
        return batches

    def _is_worth_sharing(self, seconds: float) -> bool:
        return seconds > max(LEAST_SHARED_S, 2 * self._building_s)

    def play(self, work: Callable[[Batch], T], batches: list[Batch]) -> list[T]:
        """Do the work for each batch. If one fails beside others, they all go alone from now on."""
        if len(batches) > 1:

            def attempt(batch: Batch) -> T | SideFailed:
                try:
                    return work(batch)
                except SideFailed as error:
                    return error

            outcomes = self._context.host.map(attempt, batches, at_once=len(batches))
            results = [result for result in outcomes if not isinstance(result, SideFailed)]
            if len(results) == len(batches):
                return results
            self.width = 1
        return [work(replace(batch, slot=0)) for batch in batches]
