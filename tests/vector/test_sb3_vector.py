from contextlib import closing

import numpy as np
import pytest
import torch
from envs.vectored import INFOS, Troubled
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from vector_cases import PLAIN, assert_same, containers, varied

from envmeter import SharedVecEnv


def play(vector, seed, steps=12):
    vector.seed(seed)
    vector.set_options([{"level": i} if i % 2 else {} for i in range(vector.num_envs)])
    vector.action_space.seed(seed)
    results = [vector.reset()]
    for _ in range(steps):
        actions = np.array([vector.action_space.sample() for _ in range(vector.num_envs)])
        results.append(vector.step(actions))
    return plain(results)


def plain(value):
    """DummyVecEnv's observations are an OrderedDict, and SubprocVecEnv's a dict."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return type(value)(map(plain, value)) if isinstance(value, tuple | list) else value


@settings(max_examples=80)
@given(
    observations=PLAIN | containers(PLAIN),
    actions=PLAIN,
    size=st.integers(1, 7),
    workers=st.integers(1, 3),
    longest=st.integers(1, 6),
    infos=st.sampled_from(INFOS),
    seed=st.integers(0, 1000),
)
def test_it_gives_what_the_dummy_vector_gives(
    observations, actions, size, workers, longest, infos, seed
):
    env_fns = varied(size, observations, actions, longest=longest, infos=infos)
    with closing(SharedVecEnv(env_fns, workers)) as shared, closing(DummyVecEnv(env_fns)) as dummy:
        assert_same(play(shared, seed), play(dummy, seed))
        assert_same(shared.get_attr("log"), dummy.get_attr("log"))
        if infos != "reused":  # The dummy's own copy of such an info goes on changing.
            assert_same(shared.reset_infos, dummy.reset_infos)


def test_ppo_ends_with_the_same_weights():
    def train(kind, **settings):
        vector = make_vec_env("CartPole-v1", 4, vec_env_cls=kind, vec_env_kwargs=settings)
        with closing(VecFrameStack(VecNormalize(vector), 2)) as wrapped:
            model = PPO("MlpPolicy", wrapped, n_steps=64, n_epochs=2, seed=3, device="cpu")
            return model.learn(1024).policy.state_dict()

    found, expected = train(SharedVecEnv, workers=2), train(DummyVecEnv)
    assert all(torch.equal(found[name], expected[name]) for name in expected)


def test_attributes_methods_and_images():
    (env_fn,) = varied(1)
    with closing(SharedVecEnv([env_fn, env_fn, lambda: Monitor(env_fn())], 2)) as vector:
        vector.reset()
        vector.set_attr("gain", 5, indices=1)
        assert vector.get_attr("gain", [1, 0, -2]) == [5, 1, 5]
        assert vector.env_method("scaled", 2, by=3, indices=[1, 2]) == [30, 6]
        assert vector.env_is_wrapped(Monitor) == [False, False, True]
        assert vector.has_attr("scaled")
        assert not vector.has_attr("wings")
        assert vector.render().shape == (8, 8, 3)


def test_a_spawned_child_and_an_error_in_it():
    env_fns = [Troubled, lambda: Troubled("raise")]
    with closing(SharedVecEnv(env_fns, 2, "spawn")) as vector:
        vector.reset()
        with pytest.raises(ZeroDivisionError, match="environment 1 of the vector"):
            vector.step(np.zeros(2, int))


def test_what_the_dummy_refuses_is_refused():
    env = Troubled()
    with pytest.raises(ValueError, match="new one"):
        SharedVecEnv([lambda: env] * 4, 2)
    with pytest.raises(NotImplementedError, match="Nested"):
        SharedVecEnv(varied(2, spaces.Tuple([spaces.Tuple([spaces.Discrete(2)])])), 2)
