"""The window, the search and the causes of `load`, on invented times."""

import random
from dataclasses import replace
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envmeter.studies.load import causes, search, window
from envmeter.studies.load.results import Level, Times


def level(steps=1000, mean=0.02, **changes):
    quiet = Times(100, 0.0002)
    usual = Level(
        10,
        (100,) * 4,
        (100,) * 4,
        Times(steps, mean),
        Times(),
        0,
        0,
        None,
        0,
        0,
        None,
        quiet,
        0.1,
        quiet,
        True,
    )
    return replace(usual, **changes)


@given(period=st.floats(0.05, 1.3), phase=st.floats(0, 1))
def test_sessions_that_call_in_bursts_get_their_true_rate(period, phase):
    moments = [(number + phase) * period for number in range(-1, int(11 / period) + 1)]
    assert fmean(window.rates(moments, 0, 10)) == pytest.approx(1 / period, rel=0.03)


def test_the_interval_of_p99_holds_the_truth_and_needs_enough_calls():
    rng = random.Random(0)
    found = [window.times([rng.random() for _ in range(1000)]) for _ in range(200)]
    assert sum(each.p99_low <= 0.99 <= each.p99_high for each in found) >= 180
    assert window.times([0.1] * 100).p99_high is None


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"steps": 298}, "undecided"),
        ({"steps": 299}, "within"),
        ({"over_bound": 10}, "undecided"),
        ({"over_bound": 20}, "over"),
        ({"errors": 20}, "over"),
        ({"steps": 0}, "undecided"),
        ({"lost": 1}, "over"),
    ],
)
def test_a_bound_is_kept_only_on_enough_evidence(changes, verdict):
    assert search.verdict(level(**changes)) == verdict


@given(truth=st.integers(0, 5000), first=st.integers(1, 600))
def test_the_search_ends_within_a_tenth_of_the_most_sessions(truth, first):
    passed, count = {}, first
    while count:
        passed[count] = count <= truth
        count = search.next_load(passed, 4096, 1)
    best = max((count for count, ok in passed.items() if ok), default=0)
    assert min(truth, 4096) / 1.1 <= best <= truth
    assert len(passed) <= 18


@pytest.mark.parametrize(
    ("changes", "codes"),
    [
        ({}, []),
        ({"mean": 0.2}, ["queueing"]),
        ({"mean": 0.2, "client_lag": Times(100, 0.15)}, ["client-bound"]),
        ({"mean": 0.2, "client_cores": 0.95}, ["client-bound"]),
    ],
)
def test_our_own_client_is_never_taken_for_the_server(changes, codes):
    found = causes.findings({64: level(**changes)}, level(), served=True)
    assert [each.code for each in found] == codes


def test_the_search_tries_whole_groups_and_nothing_past_a_session_limit():
    assert search.next_load({16: True, 32: False}, 4096, 8) == 24
    assert search.next_load({32: True, 64: False}, 40, 1) == 40
    assert search.next_load({32: True, 40: True, 64: False}, 40, 1) is None
