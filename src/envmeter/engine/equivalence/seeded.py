"""Compares two recordings step by step."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from envmeter.engine.equivalence import spaces
from envmeter.engine.equivalence.episode_data import is_part_of
from envmeter.engine.equivalence.field_errors import FieldErrors, SharedRows
from envmeter.engine.equivalence.findings import evidence
from envmeter.engine.equivalence.matrices import Floats
from envmeter.engine.equivalence.results import (
    ACTION,
    ACTION_SPACE,
    EPISODE,
    OBSERVATION,
    OBSERVATION_SPACE,
    RESET,
    Difference,
    PlayedEpisode,
    Recording,
    Tolerance,
)
from envmeter.model import Json
from envmeter.model.coverage import Coverage

LEAST_JUDGED = 10
"""After a difference, play goes on to so many episodes, to see whether the others match."""
MOST_ACTIONS = 24
"""A longer way to a difference is given as a command, and not as a list."""


@dataclass(frozen=True)
class EpisodePair:
    """One episode on both sides, with its place among all the time steps that both played."""

    base: PlayedEpisode
    new: PlayedEpisode
    timesteps: slice

    @property
    def comparable(self) -> bool:
        """Whether both digests cover the same steps, or the shorter side's episode ended."""
        shorter = min(self.base, self.new, key=lambda episode: episode.steps)
        return self.base.steps == self.new.steps or shorter.ended

    @property
    def ends_otherwise(self) -> bool:
        """Whether one side's episode ended at a step at which the other's did not."""
        base, new = self.base, self.new
        return self.comparable and (base.ended, base.steps) != (new.ended, new.steps)


class SeededComparison:
    def __init__(self, base: Recording, new: Recording, tolerance: Tolerance) -> None:
        self.base, self.new, self._tolerance = base, new, tolerance
        episodes = list(zip(base.episodes, new.episodes, strict=False))
        self._lengths = lengths = [min(a.steps, b.steps) + 1 for a, b in episodes]
        ends = accumulate(lengths)
        spans = (slice(end - length, end) for end, length in zip(ends, lengths, strict=True))
        self.pairs = [EpisodePair(*pair, span) for pair, span in zip(episodes, spans, strict=True)]
        self._count = sum(lengths)

    @cached_property
    def _fields(self) -> dict[str, FieldErrors]:
        """The errors of each field. Sides with equal digests never need their values unpacked."""
        base, new = self.base, self.new
        rows = SharedRows(_rows(base, self._lengths), _rows(new, self._lengths))
        return {
            name: FieldErrors(
                name, base.tracks.get(name), new.tracks.get(name), rows, self._tolerance
            )
            for name in base.tracks | new.tracks
        }

    @cached_property
    def _data(self) -> list[FieldErrors]:
        return [field for name, field in self._fields.items() if not is_part_of(name, ACTION)]

    @property
    def seconds(self) -> float:
        return self.base.seconds + self.new.seconds

    @property
    def unreadable(self) -> list[str]:
        return list(dict.fromkeys([*self.base.unreadable, *self.new.unreadable]))

    @property
    def was_cut_off(self) -> bool:
        """Whether the time ran out before the second side had played all that the first did."""
        is_shorter = len(self.base.episodes) != len(self.new.episodes)
        return is_shorter or not all(pair.comparable for pair in self.pairs)

    @cached_property
    def is_alike(self) -> bool:
        """Whether the sides are identical, or close."""
        return self.is_identical or (not self.structural_differences() and self._is_close())

    @property
    def took_other_actions(self) -> bool:
        """Whether the sides chose other actions, or other seeds, though they had seen the same."""
        if any(pair.base.seed != pair.new.seed for pair in self.pairs):
            return True
        inexact = np.any([field.inexact for field in self._data], axis=0) & self._same_actions
        return not self._same_actions.all() and not inexact.any()

    @property
    def coverage(self) -> Coverage:
        shorter = [
            min(p.base, p.new, key=lambda episode: (episode.steps, not episode.ended))
            for p in self.pairs
        ]
        whole = sum(episode.ended for episode in shorter)
        paid = max(sum(p.base.paid for p in self.pairs), sum(p.new.paid for p in self.pairs))
        steps = sum(episode.steps for episode in shorter)
        flags = Counter(episode.flag for episode in shorter)
        counts = steps, whole, min(paid, steps), len(shorter) - whole
        return Coverage(*counts, terminated=flags["terminated"], truncated=flags["truncated"])

    @property
    def reduced(self) -> list[str]:
        return [field.name for field in self._data if field.reduced or not field.known.all()]

    @property
    def fully_compared_episodes(self) -> int:
        """The whole episodes that have equal digests, or all of whose values both sides hold."""

        def is_fully_compared(pair: EpisodePair) -> bool:
            if pair.base.digest == pair.new.digest:
                return True
            return all(field.held[pair.timesteps].all() for field in self._data)

        return sum(p.base.ended and p.new.ended and is_fully_compared(p) for p in self.pairs)

    @property
    def same_starts(self) -> bool:
        return not any(self._beyond[p.timesteps.start] for p in self.pairs if not p.base.after_seed)

    def space_differences(self, *, actions_only: bool) -> list[Difference]:
        """List the spaces whose bounds or sizes differ."""
        base, new, differences = self.base, self.new, []
        if (
            None not in (base.action_space, new.action_space)
            and base.action_space != new.action_space
        ):
            text = f"the actions are {base.action_space!s:.200} against {new.action_space!s:.200}"
            differences.append(Difference(ACTION_SPACE, text))
        bounds = spaces.difference(base.observation_space, new.observation_space, OBSERVATION)
        if bounds and not actions_only:
            differences.append(Difference(OBSERVATION_SPACE, bounds))
        return differences

    def structural_differences(self) -> list[Difference]:
        """List what no random numbers explain: other fields, and other shapes."""
        seed, differences = self.pairs[0].base.seed, []
        for field in self._data:
            if text := field.other_structure(self._steps > 0):
                first = int(self._steps[field.beyond][0]) if field.beyond.any() else None
                differences.append(Difference(field.name, text, seed, first_step=first))
        return differences

    @cached_property
    def is_identical(self) -> bool:
        def same_bits(pair: EpisodePair) -> bool:
            if pair.comparable:
                return pair.base.digest == pair.new.digest
            return not any(field.inexact[pair.timesteps].any() for field in self._data)

        return all(map(same_bits, self.pairs))

    def early_reset_differences(self) -> list[Difference]:
        """Say if a reset in mid-episode leaves something behind on one of two identical sides."""
        if {self.base.resets_early, self.new.resets_early} != {True, False}:
            return []
        stale = "new" if self.base.resets_early else "base"
        text = (
            f"on the {stale} side alone, seed {self.pairs[0].base.seed} plays out differently "
            "after a reset in mid-episode"
        )
        return [Difference(RESET, text)]

    def _is_close(self) -> bool:
        """Whether all is within the tolerances. Steps whose values were not kept cannot say."""
        if self._beyond.any() or not self._same_actions.all():
            return False
        if any(pair.ends_otherwise for pair in self.pairs):
            return False
        complete = all(field.held.all() for field in self._data)
        return complete or any(field.inexact.any() for field in self._data)

    @property
    def largest_error(self) -> float:
        return max(float(field.error.max()) for field in self._data)

    def errors_in_words(self) -> str:
        worst = max(self._data, key=lambda field: field.error.max())
        if self.largest_error:
            return f"The largest error is {self.largest_error:.2g}, in {worst.name}."
        return "The values are equal, but not their types or signs of zero."

    def starts(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield each real number of the first observation: on both sides, over all the seeds."""
        resets = [pair.timesteps.start for pair in self.pairs if not pair.base.after_seed]
        for field in self._data:
            if is_part_of(field.name, OBSERVATION):
                yield from field.real_columns(resets)

    def departures(self) -> Iterator[tuple[EpisodePair, int]]:
        """Yield each episode that differs, with its first step beyond the tolerances.

        Where only its digest shows the difference, that is taken to be its last step.
        """
        for pair in self.pairs:
            if len(steps := np.flatnonzero(self._beyond[pair.timesteps])):
                yield pair, int(steps[0])
            elif self._differs_unseen(pair):
                yield pair, min(pair.base.steps, pair.new.steps)

    def _differs_unseen(self, pair: EpisodePair) -> bool:
        """Whether an episode's digests differ, and the values that do were not kept."""
        if not pair.comparable or pair.base.digest == pair.new.digest:
            return False
        may_be_rounding = not pair.ends_otherwise and any(f.inexact.any() for f in self._data)
        return not may_be_rounding and bool(self._same_actions[pair.timesteps].all())

    def why_unsettled(self) -> str:
        """Say why equal seeds cannot show whether the sides are the same environment."""
        if not self.same_starts:
            return "equal seeds give other starts"
        if not any(self.departures()):
            return "the sides chose other actions"
        if self.has_only_drifted:
            return "rounding errors grow until the sides diverge"
        first = evidence(self.differences()[0])
        return f"the sides diverge where chance may have a part (first {first})"

    def differences(self) -> list[Difference]:
        """Describe each field that differs, at the earliest step of any episode."""
        differences = []
        for field in self._data:
            if not len(places := np.flatnonzero(field.beyond & self._same_actions)):
                continue
            pairs = np.searchsorted([pair.timesteps.stop for pair in self.pairs], places, "right")
            unseeded = np.array([pair.base.after_seed for pair in self.pairs])[pairs]
            best = np.lexsort((self._steps[places], unseeded))[0]
            place, pair = int(places[best]), self.pairs[pairs[best]]
            lasts = {pair.timesteps.stop - 1 for pair in self.pairs if pair.base.ended}
            only_last = len(lasts) > 1 and lasts.issuperset(places.tolist())
            difference = Difference(
                field.name,
                field.evidence(place) + (", and only on last steps" if only_last else ""),
                pair.base.seed,
                pair.base.after_seed,
                int(self._steps[place]),
                field.largest(places),
                at_least=field.reduced,
                actions=None
                if pair.base.after_seed
                else self._actions(pair.timesteps.start, place),
            )
            differences.append(difference)
        if not differences and (unseen := next(filter(self._differs_unseen, self.pairs), None)):
            text = "the episode has other data, and the golden file holds no values of where"
            return [Difference(EPISODE, text, unseen.base.seed, unseen.base.after_seed)]
        return sorted(
            differences, key=lambda difference: (difference.after_seed, difference.first_step)
        )

    @cached_property
    def _steps(self) -> NDArray[np.int64]:
        return np.concatenate([np.arange(p.timesteps.stop - p.timesteps.start) for p in self.pairs])

    @cached_property
    def _same_actions(self) -> NDArray[np.bool_]:
        """For each time step, whether both sides had taken the same actions up to it."""
        differ = np.zeros(self._count, bool)
        for name, field in self._fields.items():
            differ |= field.beyond & is_part_of(name, ACTION)
        return np.concatenate([~np.logical_or.accumulate(differ[p.timesteps]) for p in self.pairs])

    @cached_property
    def _beyond(self) -> NDArray[np.bool_]:
        beyond: NDArray[np.bool_] = np.any([field.beyond for field in self._data], axis=0)
        return beyond & self._same_actions

    def drifted(self, pair: EpisodePair, step: int) -> bool:
        """Return whether rounding errors came before a difference, and may have caused it."""
        before = slice(pair.timesteps.start, pair.timesteps.start + step)
        observed = (field for field in self._data if is_part_of(field.name, OBSERVATION))
        return any(field.inexact[before].any() for field in observed)

    @property
    def has_only_drifted(self) -> bool:
        """Whether it differs, and rounding errors came before each difference."""
        departures = list(self.departures())
        return bool(departures) and all(self.drifted(*departure) for departure in departures)

    def _actions(self, reset: int, place: int) -> list[Json] | None:
        field = self._fields.get(ACTION)
        taken = field.plain_values(slice(reset + 1, place + 1)) if field else None
        return taken if taken is not None and np.size(taken) <= MOST_ACTIONS else None


def _rows(recording: Recording, lengths: list[int]) -> NDArray[np.int64]:
    """Return the rows of a recording's tracks that hold the start of each episode."""
    firsts = accumulate((episode.steps + 1 for episode in recording.episodes), initial=0)
    return np.concatenate([first + np.arange(n) for first, n in zip(firsts, lengths, strict=False)])
