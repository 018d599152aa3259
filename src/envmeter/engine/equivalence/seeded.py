"""Compares two recordings move by move, and tells a changed environment from changed luck."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from envmeter.engine.equivalence.episode_data import is_part_of
from envmeter.engine.equivalence.field_errors import FieldErrors, Moves
from envmeter.engine.equivalence.findings import evidence
from envmeter.engine.equivalence.results import (
    ACTION,
    ACTION_SPACE,
    OBSERVATION,
    RESET,
    Coverage,
    Difference,
    PlayedEpisode,
    Recording,
    Repeatability,
    Tolerance,
)
from envmeter.model import Json

MOST_ACTIONS = 24
"""A longer way to a difference is given as a command, and not as a list."""


@dataclass(frozen=True)
class _Pair:
    """One episode on both sides. `moves` are its places among all the moves that both played."""

    base: PlayedEpisode
    new: PlayedEpisode
    moves: slice

    @property
    def comparable(self) -> bool:
        """Whether their digests cover the same moves, or else one side ended sooner."""
        shorter = min(self.base, self.new, key=lambda each: each.steps)
        return self.base.steps == self.new.steps or shorter.ended


class SeededComparison:
    def __init__(self, base: Recording, new: Recording, tolerance: Tolerance) -> None:
        self._base, self._new = base, new
        episodes = list(zip(base.episodes, new.episodes, strict=False))
        lengths = [min(a.steps, b.steps) + 1 for a, b in episodes]
        ends = list(accumulate(lengths))
        spans = (slice(end - length, end) for end, length in zip(ends, lengths, strict=True))
        self._pairs = [_Pair(*each, span) for each, span in zip(episodes, spans, strict=True)]
        moves = Moves(_rows(base, lengths), _rows(new, lengths))
        self._fields = {
            name: FieldErrors(name, base.tracks.get(name), new.tracks.get(name), moves, tolerance)
            for name in base.tracks | new.tracks
        }
        self._data = [each for name, each in self._fields.items() if not is_part_of(name, ACTION)]
        self._count = ends[-1]

    @property
    def coverage(self) -> Coverage:
        shorter = [min(p.base, p.new, key=lambda x: (x.steps, not x.ended)) for p in self._pairs]
        whole = sum(each.ended for each in shorter)
        paid = max(sum(p.base.paid for p in self._pairs), sum(p.new.paid for p in self._pairs))
        steps = sum(each.steps for each in shorter)
        return Coverage(steps, whole, min(paid, steps), len(shorter) - whole)

    @property
    def reduced(self) -> list[str]:
        return [each.name for each in self._data if each.reduced or not each.known.all()]

    @property
    def same_starts(self) -> bool:
        return not any(self._beyond[p.moves.start] for p in self._pairs if not p.base.after_seed)

    def structural_differences(self) -> list[Difference]:
        """List what no luck explains: other actions, other fields, other shapes."""
        spaces, seed = (self._base.action_space, self._new.action_space), self._pairs[0].base.seed
        found = []
        if None not in spaces and spaces[0] != spaces[1]:
            actions = f"the actions are {spaces[0]!s:.200} against {spaces[1]!s:.200}"
            found.append(Difference(ACTION_SPACE, actions))
        for field in self._data:
            if text := field.other_structure(self._steps > 0):
                first = int(self._steps[field.beyond][0]) if field.beyond.any() else None
                found.append(Difference(field.name, text, seed, first_step=first))
        return found

    def is_identical(self) -> bool:
        def same_bits(pair: _Pair) -> bool:
            if pair.comparable:
                return pair.base.digest == pair.new.digest
            return not any(each.inexact[pair.moves].any() for each in self._data)

        return all(map(same_bits, self._pairs))

    def early_reset_differences(self) -> list[Difference]:
        """For sides that are otherwise identical, so that luck has no part in it."""
        if {self._base.resets_early, self._new.resets_early} != {True, False}:
            return []
        stale = "new" if self._base.resets_early else "base"
        text = (
            f"on the {stale} side alone, seed {self._pairs[0].base.seed} plays out differently "
            "after a reset in mid-episode"
        )
        return [Difference(RESET, text)]

    def is_close(self) -> bool:
        """Whether all is within the tolerances. Moves that a golden file left out cannot say."""
        if self._beyond.any() or not self._same_actions.all():
            return False
        complete = all(each.complete for each in self._data)
        return complete or any(each.inexact.any() for each in self._data)

    def largest_error(self) -> str:
        worst = max(self._data, key=lambda each: each.error.max())
        if error := worst.error.max():
            return f"The largest error is {error:.2g}, in {worst.name}."
        return "The values are equal, but not their types or signs of zero."

    def is_beyond_luck(self, repeats: tuple[Repeatability, Repeatability]) -> bool:
        """Whether some difference cannot be put down to other random numbers, nor to rounding."""
        uses = {each.seed_use for each in repeats}
        if uses not in ({"never"}, {"start"}):
            return False
        if uses == {"start"} and not self.same_starts:
            return False
        for pair, step in self._departures():
            drawn = pair.base.generators
            same_draws = step > 0 and drawn is not None and drawn == pair.new.generators
            if (uses == {"never"} or same_draws) and not self._drifted(pair, step):
                return True
        return False

    def why_unsettled(self) -> str:
        if not self.same_starts:
            return "equal seeds give other starts"
        if not (departures := list(self._departures())):
            if self._same_actions.all():
                return "the golden file holds no values of the moves that differ"
            return "the sides chose other actions"
        if all(self._drifted(*each) for each in departures):
            return "rounding errors grow until the sides diverge"
        first = evidence(self.differences()[0])
        return f"the sides diverge where chance may have a part (first {first})"

    def differences(self) -> list[Difference]:
        """Describe each field that differs, at the earliest step of any episode."""
        found = []
        for field in self._data:
            if not len(places := np.flatnonzero(field.beyond & self._same_actions)):
                continue
            pairs = np.searchsorted([each.moves.stop for each in self._pairs], places, "right")
            unseeded = np.array([each.base.after_seed for each in self._pairs])[pairs]
            best = np.lexsort((self._steps[places], unseeded))[0]
            place, pair = int(places[best]), self._pairs[pairs[best]]
            lasts = {each.moves.stop - 1 for each in self._pairs if each.base.ended}
            only_last = len(lasts) > 1 and lasts.issuperset(places.tolist())
            difference = Difference(
                field.name,
                field.evidence(place) + (", and only on last steps" if only_last else ""),
                pair.base.seed,
                pair.base.after_seed,
                int(self._steps[place]),
                field.largest(places),
                at_least=field.reduced,
                actions=None if pair.base.after_seed else self._actions(pair.moves.start, place),
            )
            found.append(difference)
        return sorted(found, key=lambda each: (each.after_seed, each.first_step))

    @cached_property
    def _steps(self) -> NDArray[np.int64]:
        return np.concatenate([np.arange(p.moves.stop - p.moves.start) for p in self._pairs])

    @cached_property
    def _same_actions(self) -> NDArray[np.bool_]:
        """The moves up to which both sides took the same actions."""
        differ = np.zeros(self._count, bool)
        for name, field in self._fields.items():
            differ |= field.beyond & is_part_of(name, ACTION)
        return np.concatenate([~np.logical_or.accumulate(differ[p.moves]) for p in self._pairs])

    @cached_property
    def _beyond(self) -> NDArray[np.bool_]:
        beyond: NDArray[np.bool_] = np.any([each.beyond for each in self._data], axis=0)
        return beyond & self._same_actions

    def _departures(self) -> Iterator[tuple[_Pair, int]]:
        """Yield the first step beyond the tolerances, for each episode that has one."""
        for pair in self._pairs:
            if len(steps := np.flatnonzero(self._beyond[pair.moves])):
                yield pair, int(steps[0])

    def _drifted(self, pair: _Pair, step: int) -> bool:
        """Whether rounding errors came first. Chaos, or a threshold, can make anything of them."""
        before = slice(pair.moves.start, pair.moves.start + step)
        observed = (each for each in self._data if is_part_of(each.name, OBSERVATION))
        return any(each.inexact[before].any() for each in observed)

    def _actions(self, reset: int, place: int) -> list[Json] | None:
        field = self._fields.get(ACTION)
        taken = field.plain_values(slice(reset + 1, place + 1)) if field else None
        return taken if taken is not None and np.size(taken) <= MOST_ACTIONS else None


def _rows(recording: Recording, lengths: list[int]) -> NDArray[np.int64]:
    """The rows of a recording's tracks that hold the first moves of each of its episodes."""
    firsts = accumulate((each.steps + 1 for each in recording.episodes), initial=0)
    return np.concatenate([first + np.arange(n) for first, n in zip(firsts, lengths, strict=False)])
