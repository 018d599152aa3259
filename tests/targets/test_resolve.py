from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import envmeter
from envmeter.model.case import Target
from envmeter.targets.resolve import resolve
from envmeter.targets.source import check_arguments

PIECES = ["", ":", "/", ".", "..", "~nobody-here", ".py", ".pickle", "ws://", "[", "@", "é"]
PIECES += ["x" * 300, "envs", "known", "Walk", "CartPole-v1", "-v", "0", " ", "*", "dm_control:"]
PIECES += ["http://127.0.0.1"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
def test_any_target_resolves_or_is_refused_plainly(address):
    """Resolving builds nothing, and so connects to nothing."""
    with suppress(envmeter.UsageError):
        assert resolve(Target(address)).code(1)


class Prices:
    """It stands for a DataFrame."""


class Market:
    def __init__(self, prices: "Prices", window: int): ...


def by_name(train_df): ...


def plain(window: int, sizes: list[int]): ...


@pytest.mark.parametrize(
    ("factory", "advice"),
    [
        (Market, "JSON cannot hold prices, so write a factory"),
        (by_name, "JSON cannot hold train_df, so write a factory"),
        (plain, "--env-arg can set: window, sizes. For a value that JSON cannot hold"),
    ],
)
def test_an_argument_that_json_cannot_hold_needs_a_factory(factory, advice):
    with pytest.raises(envmeter.UsageError, match=advice):
        check_arguments(factory, {}, "it")
