"""Plays both sides until their distributions give a verdict."""

import math
from dataclasses import dataclass, replace

from envmeter.engine import least_evidence
from envmeter.engine.context import Context
from envmeter.engine.equivalence import distributions
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.distributions import LEAST_EPISODES, Shift
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import Comparison, Summaries, Tolerance
from envmeter.engine.equivalence.side import Side
from envmeter.engine.equivalence.waves import Waves

FIRST_LOOK = 32


@dataclass(frozen=True)
class Sampling:
    context: Context
    sides: tuple[Side, ...]
    waves: Waves
    effort: Effort
    step_limit: int

    def until_settled(self, result: Comparison, tolerance: Tolerance) -> Comparison:
        """Double the episodes until there is a verdict, or the time or the episodes run out."""
        base, new = (side.sample for side in self.sides)
        most = min(self.effort.most_sampled or math.inf, *(s.most_sampled for s in self.sides))
        wanted = FIRST_LOOK
        while True:
            wanted = int(min(wanted, most))
            self.context.progress.stage(f"comparing the distributions of {wanted:,} episodes")
            episode_s = self.play_to(wanted, result.episode_s)
            if (episodes := min(base.episodes, new.episodes, wanted)) < 2:
                detail = "There were too few episodes to compare distributions."
                return replace(
                    result, detail=detail, needs_episodes=least_evidence.EQUIVALENT_EPISODES
                )
            is_last = episodes >= most or episodes < wanted or self.effort.deadline.has_passed
            live = base if self.sides[1].is_stored else new
            result = replace(result, coverage=live.coverage(episodes), episode_s=episode_s)
            shifts = distributions.shifts(base, new, tolerance)
            opaque = list(dict.fromkeys([*base.opaque, *new.opaque]))
            result = _judged(result, shifts, opaque, is_last)
            if result.verdict == "different":
                return result
            if limit := distributions.other_limit(base, new, shifts):
                return replace(result, verdict="different", differences=limit, detail="")
            is_enough = episodes >= min(least_evidence.EQUIVALENT_EPISODES, most)
            could_settle = result.verdict == "equivalent" or result.needs_episodes
            if could_settle and is_last and not is_enough:
                needed = max(result.needs_episodes or 0, least_evidence.EQUIVALENT_EPISODES)
                return replace(result, verdict="inconclusive", needs_episodes=needed)
            if is_last or (is_enough and result.needs_episodes is None):
                return result
            wanted = 2 * episodes

    def play_to(self, wanted: int, episode_s: float) -> float:
        """Fill the live sides' samples up to `wanted` episodes. Return the time that one takes."""
        deadline, live = self.effort.deadline, [side for side in self.sides if not side.is_stored]
        self.context.progress.expect(len(live) * (wanted - live[0].sample.rows))

        def summarise(batch: Batch) -> list[Summaries | None]:
            shares = range(len(live), 0, -1)
            return [
                side.summarise(replace(batch, seconds=deadline.left_s / share), self.step_limit)
                for side, share in zip(live, shares, strict=True)
            ]

        while (first := live[0].sample.rows) < wanted and not deadline.has_passed:
            like = replace(self.effort.first_batch, pause_after_s=None)
            batches = self.waves.batches(like, first, wanted - first, episode_s)
            spent_s = deadline.spent_s
            for batch, parts in zip(batches, self.waves.play(summarise, batches), strict=True):
                for side, part in zip(live, filter(None, parts), strict=True):
                    side.sample.parts.append(part)
                if any(side.sample.rows < batch.first + batch.most for side in live):
                    return episode_s  # Later episodes would not pair up with the other side's.
            episode_s = (deadline.spent_s - spent_s) / batches[0].most
        return episode_s


def _judged(
    result: Comparison, shifts: list[Shift], opaque: list[str], is_last: bool
) -> Comparison:
    episodes = result.coverage.episodes + result.coverage.cut
    outside = [shift for shift in shifts if not shift.inside]
    result = replace(result, verdict="inconclusive", needs_episodes=None)
    if any(shift.decisive for shift in shifts) or (is_last and any(s.shown for s in outside)):
        differences = distributions.differences(shifts)
        return replace(result, verdict="different", differences=differences, detail="")
    if outside or episodes < LEAST_EPISODES:
        widest = max(outside or shifts, key=lambda shift: shift.reach)
        detail = f"Least sure: {widest}, ±{widest.half_interval:.2g}."
        needed = distributions.episodes_needed(shifts, episodes)
        return replace(result, detail=detail, needs_episodes=needed)
    if opaque:
        detail = f"The statistics agree, but they cannot stand for {', '.join(opaque[:5])}."
        return replace(result, detail=detail)
    detail = ""
    if shown := [shift for shift in shifts if shift.shown]:
        detail = f"One shift is real, though small: {max(shown, key=lambda shift: shift.reach)}."
    return replace(result, verdict="equivalent", detail=detail)
