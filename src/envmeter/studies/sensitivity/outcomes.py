"""The rewards of one action or one task over all its trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median, stdev

from envmeter import stats
from envmeter.engine.analysis import listed, reward_metric
from envmeter.model import Finding, Metric, codes


@dataclass
class Outcomes:
    name: str
    rewards: list[float] = field(default_factory=list)
    """The finite rewards; the others are only counted."""
    seconds: list[float] = field(default_factory=list)
    ended: int = 0
    non_finite: int = 0
    errors: list[str] = field(default_factory=list)

    def add(self, reward: float | None, seconds: float, ended: bool) -> None:
        self.ended += ended
        if reward is None:
            self.non_finite += 1
        else:
            self.rewards.append(reward)
            self.seconds.append(seconds)

    @property
    def was_never_rewarded(self) -> bool:
        """Whether all its rewards were zero. Nothing then bounds the size of a rare one."""
        return bool(self.rewards) and not any(self.rewards)

    def metrics(self) -> dict[str, Metric]:
        rewards = self.rewards
        spread = {
            "reward_median": median(rewards) if rewards else None,
            "reward_min": min(rewards, default=None),
            "reward_max": max(rewards, default=None),
            "reward_sd": stdev(rewards) if len(rewards) > 1 else None,
        }
        mean = stats.mean(rewards) if rewards else None
        non_zero = sum(map(bool, rewards)) / len(rewards) if rewards else None
        return {
            "reward": reward_metric(stats.Estimate(0.0) if self.was_never_rewarded else mean),
            **{name: Metric(value, unit="reward") for name, value in spread.items()},
            "non_zero": Metric(non_zero, unit="share"),
            "trials": Metric(len(rewards) + self.non_finite),
            "ended": Metric(self.ended),
            "non_finite": Metric(self.non_finite),
            "errors": Metric(len(self.errors)),
        }


def mean_ms(seconds: list[float]) -> Metric:
    if not seconds:
        return Metric(None, unit="ms")
    value, low, high = stats.mean([1000 * duration for duration in seconds])
    return Metric(value, low and max(low, 0.0), high, "ms")


def non_finite(outcomes: Sequence[Outcomes]) -> list[Finding]:
    affected = [
        f"{outcome.name} ({outcome.non_finite})" for outcome in outcomes if outcome.non_finite
    ]
    message = (
        f"Some rewards were NaN or infinite: {listed(affected)}. They are counted, and left out of "
        "the other figures. `envmeter check` looks for the step that gives them."
    )
    return [Finding(codes.NON_FINITE, "error", message)] if affected else []
