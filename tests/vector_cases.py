"""Random spaces, and an exact comparison of what two vectors return."""

from copy import deepcopy

import gymnasium
import numpy as np
from envs.vectored import Varied
from gymnasium import spaces
from hypothesis import strategies as st

_SHAPES = st.sampled_from([(), (1,), (3,), (2, 3)])
_DTYPES = st.sampled_from([np.float32, np.float64, np.uint8, np.int64, np.float16])
PLAIN = st.one_of(
    st.builds(lambda shape, dtype: spaces.Box(0, 9, shape, dtype), _SHAPES, _DTYPES),
    st.builds(
        lambda n, start: spaces.Discrete(n, start=start), st.integers(1, 5), st.integers(-2, 2)
    ),
    st.builds(spaces.MultiDiscrete, st.sampled_from([[2], [3, 4], [[2, 3], [4, 5]]])),
    st.builds(spaces.MultiBinary, st.sampled_from([1, 4, [2, 2]])),
)
_UNSIZED = st.one_of(
    st.builds(spaces.Text, st.just(6)),
    st.builds(lambda: spaces.Sequence(spaces.Discrete(3))),
    *[st.builds(lambda: spaces.OneOf([spaces.Discrete(2), spaces.Box(0, 1, (2,))]))]
    * hasattr(spaces, "OneOf"),
    st.builds(lambda: spaces.Graph(spaces.Box(0, 1, (2,)), spaces.Discrete(3))),
)


def containers(parts):
    tuples = st.lists(parts, min_size=1, max_size=3).map(spaces.Tuple)
    return tuples | st.dictionaries(st.sampled_from("zab"), parts, min_size=1).map(spaces.Dict)


FIXED = st.recursive(PLAIN, containers, max_leaves=4)
ANY = FIXED | FIXED | st.recursive(PLAIN | _UNSIZED, containers, max_leaves=3)


def varied(size, observation_space=None, action_space=None, **settings):
    both = observation_space, action_space
    both = [spaces.Box(0, 1, (3,)) if each is None else each for each in both]
    return [lambda: Varied(*deepcopy(both), **settings)] * size


class _CopiesInfos(gymnasium.Wrapper):
    def reset(self, **settings):
        return deepcopy(self.env.reset(**settings))

    def step(self, action):
        return deepcopy(self.env.step(action))


def copying_infos(env_fns):
    """For the serial vectors: they keep an info as it is, and a reused one goes on changing."""
    return [lambda env_fn=env_fn: _CopiesInfos(env_fn()) for env_fn in env_fns]


def assert_same(found, expected, path="result"):
    """Equal values, of the same types, dtypes and shapes, under the same keys in the same order."""
    assert type(found) is type(expected), path
    if isinstance(expected, dict):
        assert list(found) == list(expected), path
        for key in expected:
            assert_same(found[key], expected[key], f"{path}[{key!r}]")
    elif isinstance(expected, np.ndarray) and expected.dtype != object:
        np.testing.assert_array_equal(found, expected, path, strict=True)
    elif isinstance(expected, tuple | list | np.ndarray):
        assert len(found) == len(expected), path
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{path}[{index}]")
    else:
        assert found == expected, path
