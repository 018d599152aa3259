"""Compares two sides: from equal seeds first, and in distribution if seeds cannot settle it."""

import math
import time
from dataclasses import dataclass, replace

from envmeter.engine.context import Context
from envmeter.engine.equivalence import distributions
from envmeter.engine.equivalence.distributions import LEAST_EPISODES, Shift
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import Comparison, Difference, Tolerance
from envmeter.engine.equivalence.seeded import SeededComparison
from envmeter.engine.equivalence.side import Side, step_limit_for
from envmeter.engine.sides import SIDES

FIRST_LOOK = 32
THOROUGH_EPISODES, THOROUGH_SHARE = 1000, 1 / 6
"""Intervals that fit early are not believed until either is reached: a rare event may differ."""


def compare(
    context: Context, base: Side, new: Side, tolerance: Tolerance, effort: Effort
) -> Comparison:
    """Raises `SideFailed`."""
    deadline, sides = time.monotonic() + effort.seconds, (base, new)
    context.progress.stage("playing both sides from the same seeds")
    leader, follower = (new, base) if new.is_stored else (base, new)
    first = leader.record(effort.extent)
    second = follower.follow(first, effort.following_s, leader.playbook)
    recordings = (second, first) if new.is_stored else (first, second)
    seeded = SeededComparison(*recordings, tolerance)
    episode_s = sum(each.seconds / len(each.episodes) for each in recordings)
    found = Comparison("identical", seeded.coverage, episode_s=episode_s)
    if structural := seeded.structural_differences():
        return replace(found, verdict="different", differences=structural)
    if seeded.is_identical():  # Two processes gave the same bits, so each side also repeats.
        stale = seeded.early_reset_differences()
        return replace(found, verdict="different", differences=stale) if stale else found
    if seeded.is_close():
        return replace(
            found, verdict="close", detail=seeded.largest_error(), reduced=seeded.reduced
        )

    unrepeatable = []
    if seeded.same_starts or not effort.is_quick:  # Other starts seldom leave more to learn here.
        context.progress.stage("playing each side against itself")
        for side in sides:
            side.warm()
        repeats = (
            base.repeatability(recordings[0], effort.following_s),
            new.repeatability(recordings[1], effort.following_s),
        )
        if seeded.is_beyond_luck(repeats):
            return replace(found, verdict="different", differences=seeded.differences())
        unrepeatable = [name for name, each in zip(SIDES, repeats, strict=True) if not each.repeats]

    why = "a side does not repeat itself" if unrepeatable else seeded.why_unsettled()
    found = replace(found, verdict="inconclusive", why_distributions=why, unrepeatable=unrepeatable)
    if base.is_stored and new.is_stored:
        return replace(found, detail="Distributions need one side that can be played.")
    limit = leader.step_limit or step_limit_for(*recordings)
    seconds = max(deadline - time.monotonic(), effort.seconds / 2)
    sampling = _Sampling(context, sides, tolerance, limit, effort.episodes)
    found = sampling.until_settled(found, seconds)
    return found if unrepeatable else _with_places(found, seeded)


@dataclass(frozen=True)
class _Sampling:
    context: Context
    sides: tuple[Side, Side]
    tolerance: Tolerance
    step_limit: int
    most_episodes: int | None

    def until_settled(self, found: Comparison, seconds: float) -> Comparison:
        """Double the episodes until there is a verdict, or the time or the episodes run out."""
        start, episodes, wanted = time.monotonic(), 0, FIRST_LOOK
        most = min(self.most_episodes or math.inf, *(each.most_episodes for each in self.sides))
        while True:
            wanted = int(min(wanted, most))
            self.context.progress.stage(f"comparing the distributions of {wanted:,} episodes")
            costs = [0.0 if side.is_stored else side.episode_s for side in self.sides]
            left_s, share = start + seconds - time.monotonic(), costs[0] / (sum(costs) or 1.0)
            base = self.sides[0].sample(wanted, self.step_limit, left_s * share)
            left_s = max(start + seconds - time.monotonic(), left_s * (1 - share))
            new = self.sides[1].sample(min(wanted, base.episodes), self.step_limit, left_s)
            if (reached := min(base.episodes, new.episodes)) < 2:
                detail = "There were too few episodes to compare distributions."
                return replace(found, detail=detail, needs_episodes=THOROUGH_EPISODES)
            spent = time.monotonic() - start
            is_last = reached >= most or spent >= seconds or reached < wanted or reached == episodes
            episodes, wanted = reached, 2 * reached
            live = base if self.sides[1].is_stored else new
            found = _judged(
                replace(found, coverage=live.coverage(episodes)),
                shifts := distributions.shifts(base, new, self.tolerance),
                list(dict.fromkeys([*base.opaque, *new.opaque])),
                is_last,
            )
            found = replace(
                found, episode_s=sum(s.episode_s for s in self.sides if not s.is_stored)
            )
            limit = distributions.other_limit(base, new, shifts)
            if found.verdict != "different" and limit:
                return replace(found, verdict="different", differences=limit, detail="")
            thorough = episodes >= THOROUGH_EPISODES or spent >= THOROUGH_SHARE * seconds
            settled = found.verdict == "equivalent" or found.needs_episodes is None
            if is_last or found.verdict == "different" or (settled and thorough):
                return found


def _judged(found: Comparison, shifts: list[Shift], opaque: list[str], is_last: bool) -> Comparison:
    episodes = found.coverage.episodes + found.coverage.cut
    outside = [each for each in shifts if not each.inside]
    found = replace(found, verdict="inconclusive", needs_episodes=None)
    if any(each.decisive for each in shifts) or (is_last and any(x.shown for x in outside)):
        differences = distributions.differences(shifts)
        return replace(found, verdict="different", differences=differences, detail="")
    if outside or episodes < LEAST_EPISODES:
        widest = max(outside or shifts, key=lambda each: each.reach)
        detail = f"Least sure: {widest}, ±{widest.half_interval:.2g}."
        needed = distributions.episodes_needed(shifts, episodes)
        return replace(found, detail=detail, needs_episodes=needed)
    if opaque:
        detail = f"The statistics agree, but they cannot stand for {', '.join(opaque[:5])}."
        return replace(found, detail=detail)
    detail = ""
    if shown := [each for each in shifts if each.shown]:
        detail = f"One shift is real, though small: {max(shown, key=lambda each: each.reach)}."
    return replace(found, verdict="equivalent", detail=detail)


def _with_places(found: Comparison, seeded: SeededComparison) -> Comparison:
    """Say where seeded play first showed each field that differs in distribution.

    Its errors say more than the shift of a mean, unless they only come from other starts.
    """
    places = {each.field: each for each in seeded.differences()}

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

    return replace(found, differences=list(map(placed, found.differences)))
