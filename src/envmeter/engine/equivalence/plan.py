"""Compares two sides: from equal seeds first, and in distribution if seeds cannot settle it."""

from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.engine.equivalence import randomness
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import Comparison, Difference, Tolerance
from envmeter.engine.equivalence.sampling import Sampling
from envmeter.engine.equivalence.seeded import SeededComparison
from envmeter.engine.equivalence.seeded_play import PlayedBatch, SeededPlay
from envmeter.engine.equivalence.side import Side, step_limit_for
from envmeter.engine.sides import SIDES
from envmeter.model.clocks import Deadline


def compare(
    context: Context, base: Side, new: Side, tolerance: Tolerance, effort: Effort
) -> Comparison:
    """Tell whether two sides give the same data. Raises `SideFailed`."""
    return Comparer(context, base, new, tolerance, effort).run()


class Comparer:
    def __init__(
        self, context: Context, base: Side, new: Side, tolerance: Tolerance, effort: Effort
    ) -> None:
        self._context, self._sides = context, (base, new)
        self._tolerance, self._effort = tolerance, effort
        self._play = SeededPlay(context, base, new, tolerance, effort)
        self.witnesses: list[Batch] = []
        """If the sides differ though they share their random numbers: batches that show it, the
        quickest to play first. Without shared numbers, a replay would differ by chance."""

    def run(self) -> Comparison:
        play = self._play
        play.run()
        first = play.played[0].comparison
        result = Comparison("identical", play.coverage, episode_s=play.episode_s)
        skilled = play.skilled.comparison.coverage if play.skilled else None
        result = replace(result, unreadable=first.unreadable, skilled=skilled)
        if first.unreadable and first.base.plain_only:
            return replace(result, verdict="inconclusive", shortfall="older golden file")
        in_spaces = first.space_differences(actions_only=self._effort.is_quick)
        if (differing := play.differing) is None:
            result = self._judge_agreement(result)
        elif (result := self._judge_by_seeds(result, differing)).verdict == "inconclusive":
            if result.unrepeatable and not differing.was_alone:
                play.waves.width = 1  # Instances that played side by side may have interfered.
                return self.run()
            if not in_spaces and result.shortfall is None:
                return self._judge_in_distribution(result, differing.comparison)
        if in_spaces:
            return Comparison("different", result.coverage, in_spaces + result.differences)
        return result

    def _judge_agreement(self, result: Comparison) -> Comparison:
        """Judge sides that agreed in every episode. Two processes agreed, so each also repeats."""
        comparisons = [played.comparison for played in self._play.batches]
        inexact = [comparison for comparison in comparisons if not comparison.is_identical]
        stale = next(filter(None, (c.early_reset_differences() for c in comparisons)), None)
        if stale and not inexact:
            return replace(result, verdict="different", differences=stale)
        if shortfall := self._play.shortfall():
            unreadable = list(dict.fromkeys(name for c in comparisons for name in c.unreadable))
            result = replace(result, verdict="inconclusive", shortfall=shortfall)
            return replace(
                result, unreadable=unreadable, needs_episodes=self._effort.least_episodes
            )
        if not inexact:
            return result
        worst = max(inexact, key=lambda comparison: comparison.largest_error)
        reduced = list(dict.fromkeys(name for comparison in inexact for name in comparison.reduced))
        fully = sum(played.comparison.fully_compared_episodes for played in self._play.played)
        result = replace(result, fully_compared=fully if fully < result.coverage.episodes else None)
        return replace(result, verdict="close", detail=worst.errors_in_words(), reduced=reduced)

    def _judge_by_seeds(self, result: Comparison, differing: PlayedBatch) -> Comparison:
        """Return `different` if other random numbers cannot explain the batch's differences."""
        seeded, effort, (base, new) = differing.comparison, self._effort, self._sides

        def different(differences: list[Difference]) -> Comparison:
            policy = differing.batch.policy
            return replace(result, verdict="different", differences=differences, policy=policy)

        if structural := seeded.structural_differences():
            return different(structural)
        if effort.any_difference_counts:
            return different(seeded.differences())
        if seeded.space_differences(actions_only=True):  # The sides took other actions, then.
            return different([])
        if randomness.has_rescaled_starts(seeded):
            return different(seeded.differences())
        result = replace(result, verdict="inconclusive", why_distributions=seeded.why_unsettled())
        if effort.is_quick and not seeded.same_starts:  # A repeat would seldom tell more.
            return result
        self._context.progress.expect(0)
        self._context.progress.stage("playing each side against itself")
        repeats = (
            base.repeatability(self._play.with_time_left(differing.batch), seeded.base),
            new.repeatability(self._play.with_time_left(differing.batch), seeded.new),
        )
        unrepeatable = [side for side, own in zip(SIDES, repeats, strict=True) if not own.repeats]
        if seeded.took_other_actions and (base.is_stored or new.is_stored):
            # A golden file's actions are not replayed: the policy is asked again.
            if unrepeatable:
                return replace(result, why_distributions="the policy chooses at random")
            return replace(result, why_distributions="", shortfall="other actions")
        result = replace(result, unrepeatable=unrepeatable, why_distributions="")
        if in_seeding := randomness.seeding_difference(*repeats):
            return replace(result, verdict="different", differences=[in_seeding])
        if unrepeatable:
            return replace(result, why_distributions="a side does not repeat itself")
        comparisons = [played.comparison for played in self._play.batches]
        if randomness.cannot_explain(seeded, repeats, comparisons):
            self.witnesses = differing.witnesses()
            return different(seeded.differences())
        return replace(result, why_distributions=seeded.why_unsettled())

    def _judge_in_distribution(self, result: Comparison, seeded: SeededComparison) -> Comparison:
        base, new = self._sides
        if self._play.skilled and seeded is self._play.skilled.comparison:
            return replace(result, shortfall="skilled play", policy=self._play.skilled.batch.policy)
        if not self._effort.tries_distributions:
            return replace(result, shortfall="other actions")
        if base.is_stored and new.is_stored:
            return replace(result, detail="Distributions need one side that can be played.")
        limit = base.step_limit or new.step_limit or step_limit_for(seeded.base, seeded.new)
        effort, is_endless = self._effort, not seeded.coverage.episodes
        if logged := seeded.base.logged_episodes:
            effort = replace(effort, most_sampled=min(effort.most_sampled or logged, logged))
        if is_endless:  # Only a difference can come of it, so it does not get the whole budget.
            seconds = min(effort.first_batch.patience.seconds, effort.deadline.left_s)
            effort = replace(effort, deadline=Deadline(seconds))
        sampling = Sampling(self._context, self._sides, self._play.waves, effort, limit)
        result = sampling.until_settled(result, self._tolerance)
        if result.verdict != "different" and is_endless and not result.coverage.episodes:
            return replace(result, verdict="inconclusive", shortfall="endless")
        if result.verdict == "equivalent" and result.unreadable:
            return replace(result, verdict="inconclusive", shortfall="unreadable")
        if result.verdict == "equivalent" and not (base.is_enough and new.is_enough):
            return replace(result, verdict="inconclusive", shortfall="short golden file")
        return result if result.unrepeatable else _with_places(result, seeded)


def _with_places(result: Comparison, seeded: SeededComparison) -> Comparison:
    """Say where seeded play first showed each field that differs in distribution.

    Its errors say more than the shift of a mean, unless they only come from other starts.
    """
    places = {difference.field: difference for difference in seeded.differences()}

    def placed(difference: Difference) -> Difference:
        if (first := places.get(difference.field)) is None:
            return difference
        sized = first if seeded.same_starts else difference
        return replace(
            difference,
            seed=first.seed,
            after_seed=first.after_seed,
            first_step=first.first_step,
            max_error=sized.max_error,
        )

    return replace(result, differences=list(map(placed, result.differences)))
