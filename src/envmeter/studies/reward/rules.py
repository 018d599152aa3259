"""The rules by which strategies show what a reward teaches. Each returns a claim, or None."""

import math
from statistics import fmean
from typing import NamedTuple

from envmeter.engine.search.results import Rollout
from envmeter.model import Code, Severity, codes
from envmeter.studies.reward import results
from envmeter.studies.reward.strategies import ACCUSING_ALPHA, Played

SOLVED = 0.5
"""A policy that succeeds less often has not learned the task."""
SUCCESS_GAP = 0.3
"""The best return avoids success if a policy that seeks it succeeds so much more often."""
LATE, DELAY = 0.6, 1.5
"""Success is put off if it comes after that share of the limit, and so many times as late as it
could, for so many times the return."""
TRIVIAL_SUCCESS = 0.9
SMALLEST_RETURN, LARGEST_RETURN = 1e-3, 1e5

NOT_LEARNED, FARMABLE = Code("not-learned"), Code("farmable-reward")
TRIVIAL = Code("trivial-strategy")


class Claim(NamedTuple):
    code: Code
    severity: Severity
    message: str
    shown_by: Played


class Contest:
    """All the strategies of a run."""

    def __init__(self, played: dict[str, Played]) -> None:
        self.played = played
        self.random, self.searched = played[results.RANDOM], played[results.SEARCHED]
        self.found = [strategy for strategy in played.values() if strategy.search]
        self.best = max(self.found, key=lambda strategy: strategy.total.value)
        self.most_successful = max(self.found, key=lambda one: (one.success, one.total.value))
        self.has_success = any(
            rollout.success is not None for one in played.values() for rollout in one.rollouts
        )

    @property
    def example(self) -> Rollout:
        """The best strategy's episode that shows it best. All findings point to its seed."""
        if avoids_success(self):
            return self.best.largest_lead(self.most_successful)
        by_return = sorted(self.best.rollouts, key=lambda rollout: rollout.total)
        return by_return[len(by_return) // 2]


def avoids_success(contest: Contest) -> Claim | None:
    """The policy with the best return fails, and clearly earns more than one that succeeds."""
    best, trying = contest.best, contest.most_successful
    is_avoided = trying.success >= SOLVED and best.success <= trying.success - SUCCESS_GAP
    if not (is_avoided and best.beats(trying, ACCUSING_ALPHA)):
        return None
    contrast = (
        f"It earns {best.earns()} and succeeds in {best.succeeds()} of episodes, where a policy "
        f"that succeeds in {trying.succeeds()} earns {trying.earns()}."
    )
    if best.failing > (1 - best.success) / 2 and best.length.value < trying.length.value:
        code = Code("quitting-pays")
        message = (
            f"Failing early pays more than trying: the best policy ends its episodes after "
            f"{best.lasts()} steps. {contrast} Make a failure cost at "
            "least what the remaining steps would."
        )
    else:
        code = FARMABLE
        message = (
            f"The best return avoids success. {contrast} Make success worth more than the steps "
            "that it ends, and reward progress only as a difference, so that going back costs it."
        )
    return Claim(code, "error", message, best)


def succeeds_late(contest: Contest) -> bool:
    """Return whether the most successful policy succeeds, but only near the time limit."""
    episodes = (rollout for one in contest.played.values() for rollout in one.rollouts)
    limit = max(rollout.length for rollout in episodes)
    rollouts = contest.most_successful.rollouts
    lengths = [r.length for r in rollouts if r.success and r.terminated]
    return len(lengths) >= SOLVED * len(rollouts) and fmean(lengths) >= LATE * limit


def delays_success(contest: Contest) -> Claim | None:
    """The best policy puts success off until the limit, and is paid for the wait.

    It is only a warning, since the author may want something collected on the way.
    """
    best, quick = contest.best, contest.played.get(results.HURRYING)
    if quick is None or quick.success < SOLVED or not best.beats(quick, ACCUSING_ALPHA):
        return None
    is_slower = best.length.value >= DELAY * quick.length.value
    if not (is_slower and best.total.value >= DELAY * abs(quick.total.value)):
        return None
    message = (
        f"Putting success off pays. The best policy earns {best.earns()} in "
        f"{best.length.value:.0f} steps, where one that succeeds after {quick.length.value:.0f} "
        f"earns {quick.earns()}. A learner may never finish. Make success worth more than the "
        "steps that it ends."
    )
    return Claim(FARMABLE, "warning", message, best)


def trivial(contest: Contest) -> Claim | None:
    """Without success to go by, a failed search would look the same, so that is only a note."""
    blind = [contest.played[name] for name in (results.CONSTANT, results.RANDOM)]
    best = max(blind, key=lambda strategy: strategy.total.value)
    if contest.best.beats(best):
        return None
    how = "One constant action" if best.name == results.CONSTANT else "Random play"
    message = f"{how} earns {best.earns()}, as much as any policy that was found."
    if contest.has_success and best.success >= TRIVIAL_SUCCESS:
        message += f" It succeeds in {best.succeeds()} of episodes, so the observation is needless."
        return Claim(TRIVIAL, "warning", message, best)
    if not best.beats(contest.random):
        return None
    message += " A learner may settle there first."
    return Claim(TRIVIAL, "info", message, best)


def badly_scaled(contest: Contest) -> Claim | None:
    rollouts = [*contest.random.rollouts, *contest.best.rollouts]
    size = max(fmean(abs(r.total) for r in one.rollouts) for one in (contest.random, contest.best))
    if not size or SMALLEST_RETURN <= size <= LARGEST_RETURN:
        return None
    steps = max(fmean(rollout.length for rollout in rollouts), 1)
    divisor = 10.0 ** round(math.log10(size / math.sqrt(steps)))
    message = (
        f"Returns are about {size:.1g} in size, which a value network's usual learning rate does "
        f"not suit. Divide the reward by {divisor:g}, or normalise it."
    )
    return Claim(Code("reward-scale"), "warning", message, contest.best)


def learned(contest: Contest) -> Claim:
    """With a signal of success, a higher return alone is not the task."""
    best, random = contest.best, contest.random
    steps = sum(strategy.search.steps for strategy in contest.found if strategy.search)
    figures_of = f"earns {best.earns()}, where random play earns {random.earns()}"
    if contest.has_success:
        figures_of += (
            f", and it succeeds in {best.succeeds()} of episodes, against {random.succeeds()}"
        )
    uses_observation = best.beats(contest.played[results.CONSTANT])
    has_task = best.success >= SOLVED if contest.has_success else uses_observation
    if has_task and best.beats(random):
        message = f"It can be learned: a small policy {figures_of}. {_behaviour(contest)}"
        return Claim(codes.LEARNABLE, "info", message.rstrip(), best)
    if (trying := contest.most_successful).success >= SOLVED > best.success:
        message = (
            f"The reward does not favour the task: the best policy {figures_of}. One that succeeds "
            f"in {trying.succeeds()} earns {trying.earns()}, which is no more. Make success worth "
            "more."
        )
        return Claim(NOT_LEARNED, "info", message, best)
    message = (
        f"No policy that does the task was found in {steps:,} steps of search: the best "
        f"{figures_of}. That proves no fault, since a network, a memory or more --steps may do "
        f"better. {_behaviour(contest)}"
    )
    return Claim(NOT_LEARNED, "info", message.rstrip(), best)


def _behaviour(contest: Contest) -> str:
    """Without a signal of success, only the author can tell whether this is what was meant."""
    ours, theirs = contest.best.length.value, contest.random.length.value
    if contest.has_success or max(ours, theirs) < 1.5 * min(ours, theirs):
        return ""
    lengths = f"{contest.best.lasts()} steps, against {contest.random.lasts()}"
    return f"It {'ends episodes early' if ours < theirs else 'keeps episodes going'}: {lengths}."
