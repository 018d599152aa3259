"""Whatever its weights, a small policy reads any observation and takes an action of the space."""

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from envmeter.errors import Unsupported
from envmeter.model import decode, encode
from envmeter.play.search import features, outputs
from envmeter.play.search.policy import Layout, Policy, Weights

LEAVES = st.sampled_from(
    [
        spaces.Discrete(4, start=-1),
        spaces.MultiDiscrete([2, 3], start=[5, 0]),
        spaces.MultiBinary(3),
        spaces.Box(-2, 3, (2, 2)),
        spaces.Box(0, np.inf, ()),
        spaces.Box(-np.inf, np.inf, (1,), np.float64),
        spaces.Box(0, 9, (2,), np.uint8),
    ]
)
SPACES = st.recursive(
    LEAVES,
    lambda parts: (
        st.lists(parts, min_size=1, max_size=2).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("ab"), parts, min_size=1).map(spaces.Dict)
    ),
    max_leaves=3,
)


@given(SPACES, SPACES, st.integers(0, 2), st.integers(0, 99))
@settings(max_examples=60)
def test_the_action_is_in_its_space(observations, actions, degree, seed):
    observations.seed(seed)
    observation = observations.sample()
    inputs = list(features.inputs_of(observation, observations))
    size = sum(part.size for part in inputs)
    layout = Layout(inputs, outputs.outputs_of(actions), [0.0] * size, [1.0] * size, False)
    assert decode(Layout, encode(layout)) == layout, "it travels from the worker"
    values = np.random.default_rng(seed).normal(size=layout.parameters(degree))
    assert actions.contains(Policy(layout, Weights(degree, values.tolist()))(observation))


@pytest.mark.parametrize("shape", [(64, 48, 3), (4, 64, 48), (64, 48)])
def test_an_image_is_averaged_over_a_grid(shape):
    image = np.zeros(shape, np.uint8)
    np.moveaxis(image, shape.index(64), 0)[:8] = 200
    reduced = features.Features(list(features.inputs_of(image, None)))(image)
    assert reduced.tolist() == pytest.approx([200] * 8 + [0] * 56)


@pytest.mark.parametrize("later", [np.zeros(3), {"state": np.zeros(2)}, "text"])
def test_an_observation_that_changes_its_form_is_unsupported(later):
    read = features.Features(list(features.inputs_of(np.zeros(2), None)))
    with pytest.raises(Unsupported, match="change their keys or shapes"):
        read(later)
