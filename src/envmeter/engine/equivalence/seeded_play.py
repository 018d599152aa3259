"""Plays both sides from the same seeds, until they differ or there is enough evidence."""

from dataclasses import replace
from typing import NamedTuple

from envmeter.engine.context import Context
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import Shortfall, Tolerance
from envmeter.engine.equivalence.seeded import LEAST_JUDGED, SeededComparison
from envmeter.engine.equivalence.side import Side
from envmeter.engine.equivalence.waves import Waves
from envmeter.model.coverage import Coverage

CHEAP_S = 2.0
"""A batch that takes less is replayed whole, since it may show further changes."""

AMPLE_EPISODES, AMPLE_S = 100, 10.0
"""Play goes on past the least evidence to so many episodes, if those take less than this."""


class PlayedBatch(NamedTuple):
    batch: Batch
    comparison: SeededComparison
    was_alone: bool

    def witnesses(self) -> list[Batch]:
        """Return batches that may show the same difference again, the quickest to play first."""
        pairs = self.comparison.pairs
        whole = replace(self.batch, most=len(pairs), least=len(pairs))
        if self.comparison.seconds < CHEAP_S:
            return [whole]
        differing = (at for at, pair in enumerate(pairs) if pair.base.digest != pair.new.digest)
        index = next(differing, 0)
        first = index - pairs[index].base.after_seed if whole.actions_file else index - index % 2
        count = index - first + 1
        return [replace(whole, first=whole.first + first, most=count, least=count), whole]


class SeededPlay:
    def __init__(
        self, context: Context, base: Side, new: Side, tolerance: Tolerance, effort: Effort
    ) -> None:
        self._context, self._tolerance, self._effort = context, tolerance, effort
        self._leader, self._follower = (new, base) if new.is_stored else (base, new)
        self._base_leads = not new.is_stored
        self.waves = Waves(context, (base, new))
        self.played: list[PlayedBatch] = []
        self.skilled: PlayedBatch | None = None

    def run(self) -> None:
        """Play from the first episode on. Raises `SideFailed`."""
        effort, progress = self._effort, self._context.progress
        progress.expect(effort.first_batch.least * (1 if self._leader.is_stored else 2))
        progress.stage("playing both sides from the same seeds")
        self.skilled = None
        self.played = [PlayedBatch(*self._play(effort.first_batch), was_alone=True)]
        while wanted := self._episodes_wanted():
            progress.stage(
                f"{(done := self.coverage.episodes):,} of {done + wanted:,} episodes compared"
            )
            like = replace(
                effort.first_batch, seconds=effort.deadline.left_s / 2, pause_after_s=None
            )
            batches = self.waves.batches(like, self._next_number, wanted, self.episode_s)
            for result in self.waves.play(self._play, batches):
                self.played.append(PlayedBatch(*result, was_alone=len(batches) == 1))
        if not (self.differing or self.shortfall()) and (policy := effort.find_skill()):
            progress.stage("playing both sides with a searched policy")
            self.skilled = self._play_skilled(policy)

    def _play_skilled(self, policy: str) -> PlayedBatch | None:
        """Its episodes are long, so sides that round differently may part in them for no fault."""
        skilled = PlayedBatch(*self._play(self._effort.skilled_batch(policy)), was_alone=True)
        rounds = not all(played.comparison.is_identical for played in self.played)
        return None if rounds and skilled.comparison.has_only_drifted else skilled

    @property
    def batches(self) -> list[PlayedBatch]:
        """All that was played, the skilled episodes last."""
        return self.played + ([self.skilled] if self.skilled else [])

    @property
    def coverage(self) -> Coverage:
        return sum((played.comparison.coverage for played in self.played), Coverage())

    @property
    def episode_s(self) -> float:
        """The time of an episode on both sides together."""
        seconds = sum(played.comparison.seconds for played in self.played)
        return seconds / max(self.coverage.episodes + self.coverage.cut, 1)

    @property
    def differing(self) -> PlayedBatch | None:
        """The first batch in which the sides are not even close."""
        return next((played for played in self.batches if not played.comparison.is_alike), None)

    def shortfall(self) -> Shortfall | None:
        """Say why sides that agreed throughout cannot be called the same, if they cannot."""
        coverage, effort = self.coverage, self._effort
        if any(played.comparison.unreadable for played in self.played):
            return "unreadable"
        was_cut_off = any(played.comparison.was_cut_off for played in self.played)
        if effort.any_difference_counts:
            return "budget" if was_cut_off or effort.deadline.has_passed else None
        if not coverage.episodes:
            return "endless"
        if self._leader.is_stored:
            return (
                "budget" if was_cut_off else None if self._leader.is_enough else "short golden file"
            )
        has_all_there_is = self._has_run_out and not was_cut_off
        return None if coverage.episodes >= effort.least_episodes or has_all_there_is else "budget"

    def _episodes_wanted(self) -> int:
        effort, coverage = self._effort, self.coverage
        is_one_batch = effort.is_quick or effort.any_difference_counts or self._leader.is_stored
        is_endless = not coverage.episodes and not self.played[0].comparison.base.is_from_log
        if is_one_batch or is_endless or self._has_run_out or effort.deadline.has_passed:
            return 0
        least = effort.least_episodes
        if differing := self.differing:
            # Whether the other episodes match tells a change from other random numbers.
            comparison = differing.comparison
            may_be_rare = comparison.same_starts and not comparison.structural_differences()
            least = min(least, LEAST_JUDGED) if may_be_rare else 0
        elif any(played.comparison.unreadable for played in self.played):
            least = min(least, LEAST_JUDGED)
        elif effort.most_sampled is None and self._are_more_episodes_cheap():
            least = AMPLE_EPISODES
        return max(least - coverage.episodes, 0)

    def _are_more_episodes_cheap(self) -> bool:
        more_s = (AMPLE_EPISODES - self._effort.least_episodes) * self.episode_s
        return more_s < min(AMPLE_S, self._effort.deadline.left_s / 4)

    @property
    def _next_number(self) -> int:
        batch, comparison, _ = self.played[-1]
        end = batch.first + len(comparison.base.episodes)
        return end if comparison.base.is_from_log else end + end % 2

    @property
    def _has_run_out(self) -> bool:
        """Whether a log has no more episodes."""
        logged = self.played[0].comparison.base.logged_episodes
        return logged is not None and self._next_number >= logged

    def _play(self, batch: Batch) -> tuple[Batch, SeededComparison]:
        first, batch = self._leader.record(batch)
        second = self._follower.follow(self.with_time_left(batch), first)
        base, new = (first, second) if self._base_leads else (second, first)
        return batch, SeededComparison(base, new, self._tolerance)

    def with_time_left(self, batch: Batch) -> Batch:
        """Give a batch all the time that is left, or in a quick look half as much again."""
        if self._effort.is_quick:
            return replace(batch, seconds=1.5 * batch.seconds)
        return replace(batch, seconds=max(self._effort.deadline.left_s, 1.0))
