"""Intervals and verdicts, as pure functions of samples.

Intervals are t intervals, on logarithms for times and rates. With the five or so samples of a run
they keep their coverage, which a percentile bootstrap does not.
"""

import math
import warnings
from collections.abc import Sequence
from statistics import correlation, fmean, variance
from typing import Literal, NamedTuple

ALPHA = 0.05

Verdict = Literal["faster", "slower", "same", "inconclusive"]


class Estimate(NamedTuple):
    """A value with its interval. One sample gives no interval."""

    value: float
    low: float | None = None
    high: float | None = None

    def excludes(self, point: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= point <= self.high


def mean(samples: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """Return the mean with its t interval, at a confidence of 1 - `alpha`."""
    centre, count = fmean(samples), len(samples)
    if count < 2:
        return Estimate(centre)
    return _t_interval(centre, variance(samples) / count, count - 1, alpha)


def mean_of_sums(count: int, total: float, squares: float, alpha: float = ALPHA) -> Estimate:
    """Return `mean` of samples of which only the sum, and the sum of the squares, were kept."""
    centre = total / count
    if count < 2:
        return Estimate(centre)
    spread = squares - total * centre
    is_rounding = spread < 1e-12 * squares
    return _t_interval(
        centre, 0.0 if is_rounding else spread / (count - 1) / count, count - 1, alpha
    )


def geometric_mean(samples: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """Return the geometric mean of times, rates or sizes, or the plain mean if any is zero."""
    if min(samples) > 0:
        return _exp(mean(_logs(samples), alpha))
    value, low, high = mean(samples, alpha)
    return Estimate(value, low and max(low, 0.0), high)


def difference(base: Sequence[float], new: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """Return the mean of `new` minus that of `base`, by Welch's test for independent samples."""
    from scipy.stats import ttest_ind  # It takes a second to import, and few reports need it.

    centre = fmean(new) - fmean(base)
    if min(len(base), len(new)) < 2:
        return Estimate(centre)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # About samples that are all alike.
        low, high = ttest_ind(new, base, equal_var=False).confidence_interval(1 - alpha)
    if math.isnan(low):  # Without any variance the test is undefined, and the difference is exact.
        low = high = centre
    return Estimate(centre, float(low), float(high))


def paired_ratio(base: Sequence[float], new: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """Return the ratio of `new` to `base`, where samples at the same index share their noise."""
    return geometric_mean([n / b for b, n in zip(base, new, strict=True)], alpha)


def unpaired_ratio(base: Sequence[float], new: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """Return the ratio of the geometric means of `new` and `base`, for independent samples."""
    return _exp(difference(_logs(base), _logs(new), alpha))


def verdict(speed: Estimate, threshold: float) -> Verdict:
    """Judge a ratio of speeds, new over base, against a threshold such as 0.03."""
    if speed.low is None or speed.high is None:
        return "inconclusive"
    if speed.excludes(1) and abs(speed.value - 1) > threshold:
        return "faster" if speed.value > 1 else "slower"
    if 1 - threshold <= speed.low and speed.high <= 1 + threshold:
        return "same"
    return "inconclusive"


def rounds_for_verdict(
    speed: Estimate, rounds: int, threshold: float, alpha: float = ALPHA, most: int = 10_000
) -> int | None:
    """Estimate the rounds needed for a verdict, if the estimate and the noise stay as they are."""
    if speed.high is None or rounds < 2:
        return None
    centre = math.log(speed.value)
    spread = ((math.log(speed.high) - centre) / _t_critical(rounds - 1, alpha)) ** 2 * rounds
    for count in range(rounds + 1, most + 1):
        projected = _exp(_t_interval(centre, spread / count, count - 1, alpha))
        if verdict(projected, threshold) != "inconclusive":
            return count
    return None


def samples_for_power(differences: Sequence[float], alpha: float, most: int) -> int | None:
    """Estimate the samples needed to show a positive mean with 80% power, if nothing changes."""
    centre, spread = fmean(differences), variance(differences)
    if centre > 0:
        for count in range(len(differences) + 1, most + 1):
            # A two-sided level of 0.4 leaves 20% in one tail, which gives 80% power.
            standard_errors = _t_critical(count - 1, alpha) + _t_critical(count - 1, 0.4)
            if centre > standard_errors * math.sqrt(spread / count):
                return count
    return None


def rank_correlation(pairs: Sequence[tuple[float, float]]) -> tuple[float, float] | None:
    """Return Spearman's correlation and its permutation p-value, exact up to seven pairs."""
    sides = list(zip(*pairs, strict=True))
    if len(pairs) < 3 or any(len(set(side)) == 1 for side in sides):
        return None
    from scipy.stats import permutation_test, rankdata

    first_ranks, second_ranks = (rankdata(side).tolist() for side in sides)
    test = permutation_test(
        [second_ranks],
        lambda order: abs(correlation(first_ranks, order.tolist())),
        permutation_type="pairings",
        n_resamples=math.factorial(7),
        alternative="greater",
        random_state=0,
    )
    return correlation(first_ranks, second_ranks), float(test.pvalue)


def unseen_share(trials: int, alpha: float = ALPHA) -> float:
    """Return the upper confidence bound on the probability of an event that no trial showed."""
    return 1 - math.pow(alpha, 1 / trials) if trials else 1.0


def import_ahead() -> None:
    """Import what an interval needs, at a moment when nobody waits for it."""
    _t_critical(1, ALPHA)


def _t_critical(freedom: float, alpha: float) -> float:
    """Return the two-sided critical value of Student's t with these degrees of freedom."""
    from scipy.special import stdtrit  # It takes a third of a second, and `diff` has no use for it.

    return float(stdtrit(freedom, 1 - alpha / 2))


def _t_interval(centre: float, squared_error: float, freedom: float, alpha: float) -> Estimate:
    half = _t_critical(freedom, alpha) * math.sqrt(squared_error)
    return Estimate(centre, centre - half, centre + half)


def _logs(samples: Sequence[float]) -> list[float]:
    return [math.log(sample) for sample in samples]


def _exp(logs: Estimate) -> Estimate:
    if logs.low is None or logs.high is None:
        return Estimate(math.exp(logs.value))
    # Two wild samples can put a bound past the largest float.
    return Estimate(math.exp(logs.value), math.exp(logs.low), math.exp(min(logs.high, 700)))
