import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as reference

from envmeter import stats

rates = st.lists(st.floats(1e-3, 1e6), min_size=2, max_size=12)


@given(rates)
def test_an_interval_holds_its_value_and_scales_with_it(samples):
    value, low, high = stats.geometric_mean(samples)
    assert low <= value <= high
    assert stats.geometric_mean([7 * each for each in samples]).value == pytest.approx(7 * value)


@given(rates, st.floats(0.1, 10))
def test_pairing_cancels_shared_noise(samples, factor):
    ratio = stats.paired_ratio(samples, [factor * each for each in samples])
    assert ratio == pytest.approx((factor,) * 3)


def test_five_samples_cover_the_truth_95_times_in_100():
    rng = random.Random(0)
    draws = ([rng.lognormvariate(math.log(50), 0.2) for _ in range(5)] for _ in range(4000))
    assert sum(stats.geometric_mean(each).excludes(50) for each in draws) / 4000 == pytest.approx(
        0.05, abs=0.01
    )


def test_the_unpaired_difference_is_welchs():
    base, new = [1.0, 2.5, 2.0, 4.0], [3.0, 9.0, 6.5]
    expected = reference.ttest_ind(new, base, equal_var=False).confidence_interval()
    assert stats.difference(base, new)[1:] == pytest.approx(tuple(expected))


def test_one_sample_has_no_interval_and_a_zero_no_negative_bound():
    assert stats.geometric_mean([3.0]) == (pytest.approx(3.0), None, None)
    assert stats.geometric_mean([0.0, 1.0, 0.0]).low == 0


@pytest.mark.parametrize(
    ("estimate", "verdict"),
    [
        ((0.95, 0.91, 0.99), "slower"),
        ((1.05, 1.01, 1.09), "faster"),
        ((0.98, 0.975, 0.985), "same"),
        ((0.98, 0.96, 0.995), "inconclusive"),
        ((0.9, 0.7, 1.1), "inconclusive"),
        ((0.5, None, None), "inconclusive"),
    ],
)
def test_verdicts(estimate, verdict):
    assert stats.verdict(stats.Estimate(*estimate), 0.03) == verdict


def test_the_advised_rounds_settle_the_same_data_and_far_fewer_do_not():
    ratios = [0.85, 1.05, 0.9, 1.0]
    needed = stats.rounds_for_verdict(stats.geometric_mean(ratios), 4, 0.03)
    assert stats.verdict(stats.geometric_mean(ratios * math.ceil(needed / 4)), 0.03) == "slower"
    assert stats.verdict(stats.geometric_mean(ratios * (needed // 8)), 0.03) == "inconclusive"
