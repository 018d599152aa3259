"""The stopping rules keep their error rates, by simulation."""

import numpy as np
import pytest

from envmeter import stats
from envmeter.engine.timing import stopping

RUNS = 1500


def compared(ratios, threshold):
    for rounds in stopping.VERDICT_ROUNDS:
        speed = stats.geometric_mean(ratios[:rounds], stopping.verdict_alpha(rounds))
        if stopping.is_decided(speed, rounds, threshold):
            break
    return speed, rounds


def draws(truth, spread, rounds, runs=RUNS):
    return (truth * np.exp(np.random.default_rng(0).normal(0, spread, (runs, rounds)))).tolist()


@pytest.mark.parametrize(
    ("truth", "spread", "threshold"), [(1, 0.01, 0.005), (1, 0.03, 0.03), (0.97, 0.02, 0.03)]
)
def test_a_comparisons_interval_misses_the_truth_at_most_one_time_in_twenty(
    truth, spread, threshold
):
    ends = [compared(each, threshold)[0] for each in draws(truth, spread, 192, 500)]
    assert np.mean([each.excludes(truth) for each in ends]) <= 0.05


def test_a_clear_slowdown_is_settled_at_the_first_looks():
    ends = [compared(each, 0.03) for each in draws(0.95, 0.01, 192, 200)]
    assert {stats.verdict(speed, 0.03) for speed, _ in ends} == {"slower"}
    assert np.median([rounds for _, rounds in ends]) == 4


@pytest.mark.parametrize("spread", [0.03, 0.1, 0.15])
def test_stopping_at_a_precise_speedup_keeps_the_coverage(spread):
    misses = 0
    for ratios in draws(2, spread, stopping.PRECISION_ROUNDS[-1]):
        for rounds in stopping.PRECISION_ROUNDS:
            speedup = stats.geometric_mean(ratios[:rounds], stopping.PRECISION_ALPHA)
            if stopping.is_precise(speedup, rounds):
                break
        misses += speedup.excludes(2)
    assert misses / RUNS <= 0.05 + 2 * (0.05 / RUNS) ** 0.5
