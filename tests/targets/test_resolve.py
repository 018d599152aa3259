from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

import envmeter
from envmeter.model.case import Target
from envmeter.targets.resolve import resolve

PIECES = ["", ":", "/", ".", "..", "~nobody-here", ".py", ".pickle", "ws://", "[", "@", "é"]
PIECES += ["x" * 300, "envs", "known", "Walk", "CartPole-v1", "-v", "0", " ", "*", "dm_control:"]
PIECES += ["http://127.0.0.1"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
def test_any_target_resolves_or_is_refused_plainly(address):
    """Resolving builds nothing, and so connects to nothing."""
    with suppress(envmeter.UsageError):
        assert resolve(Target(address)).code(1)
