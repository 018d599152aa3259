"""The figures of each strategy, and the comparison of two on their shared seeds."""

from statistics import fmean

from scipy.special import betaincinv

from envmeter import stats
from envmeter.engine.analysis import metric, reward_metric
from envmeter.engine.search.results import Rollout
from envmeter.model import Metric, Row, figures
from envmeter.studies.reward.results import Strategy

ACCUSING_ALPHA = 0.01
"""A fault needs its difference in return at this level."""


class Played:
    def __init__(self, name: str, strategy: Strategy) -> None:
        self.name, self.search, self.file = name, strategy.search, strategy.file
        self.rollouts = rollouts = strategy.rollouts
        self.total = stats.mean([rollout.total for rollout in rollouts])
        self.length = stats.mean([rollout.length for rollout in rollouts])
        self.success = fmean(bool(rollout.success) for rollout in rollouts)
        self.failing = fmean(rollout.terminated and not rollout.success for rollout in rollouts)

    def gain_over(self, other: "Played", alpha: float = stats.ALPHA) -> stats.Estimate:
        pairs = zip(self.rollouts, other.rollouts, strict=True)
        return stats.mean([ours.total - theirs.total for ours, theirs in pairs], alpha)

    def beats(self, other: "Played", alpha: float = stats.ALPHA) -> bool:
        gain = self.gain_over(other, alpha)
        return gain.value > 0 and gain.excludes(0)

    def largest_lead(self, other: "Played") -> Rollout:
        """Return the episode without success in which it is farthest ahead of the other."""
        pairs = zip(self.rollouts, other.rollouts, strict=True)
        return max(pairs, key=lambda pair: (not pair[0].success, pair[0].total - pair[1].total))[0]

    def row(self, *, has_success: bool) -> Row:
        metrics = {"return": reward_metric(self.total), "length": metric(self.length, "steps")}
        if has_success:
            metrics["success_share"] = self._success_share()
        metrics["episodes"] = Metric(len(self.rollouts))
        return Row({"strategy": self.name}, metrics=metrics)

    def earns(self) -> str:
        return figures.rounded(reward_metric(self.total))

    def lasts(self) -> str:
        return figures.rounded(metric(self.length, "steps"))

    def succeeds(self) -> str:
        return figures.percent(self.success)

    def _success_share(self) -> Metric:
        """With Clopper and Pearson's interval, which holds at 0% and at 100% too."""
        hits = sum(bool(rollout.success) for rollout in self.rollouts)
        misses, tail = len(self.rollouts) - hits, stats.ALPHA / 2
        low = float(betaincinv(hits, misses + 1, tail)) if hits else 0.0
        high = float(betaincinv(hits + 1, misses, 1 - tail)) if misses else 1.0
        return Metric(self.success, low, high, "share")
