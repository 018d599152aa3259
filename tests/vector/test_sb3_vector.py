from contextlib import closing

import numpy as np
import pytest
import torch
from envs.trainers_state import GlobalDraws
from envs.vectored import INFOS, Troubled
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from vector_cases import PLAIN, assert_same, containers, copying_infos, varied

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


@settings(max_examples=30)
@given(
    observations=PLAIN | containers(PLAIN),
    actions=PLAIN,
    size=st.integers(1, 7),
    workers=st.integers(1, 3),
    longest=st.integers(1, 6),
    infos=st.sampled_from(INFOS),
    seeds=st.lists(st.integers(0, 1000), min_size=1, max_size=2),
)
def test_it_gives_what_the_dummy_vector_gives(
    observations, actions, size, workers, longest, infos, seeds
):
    env_fns = varied(size, observations, actions, longest=longest, infos=infos)
    with (
        closing(SharedVecEnv(env_fns, "fork", workers=workers)) as shared,
        closing(DummyVecEnv(copying_infos(env_fns))) as dummy,
    ):
        for seed in seeds:
            for vector in (shared, dummy):
                vector.env_method("set_wrapper_attr", "gain", seed, indices=seed % size)
            assert_same(play(shared, seed), play(dummy, seed))
        assert_same(shared.get_attr("log"), dummy.get_attr("log"))
        assert_same(shared.reset_infos, dummy.reset_infos)


def test_ppo_ends_with_the_same_weights():
    def train(kind, **settings):
        vector = make_vec_env("CartPole-v1", 4, vec_env_cls=kind, vec_env_kwargs=settings)
        with closing(VecFrameStack(VecNormalize(vector), 2)) as wrapped:
            model = PPO("MlpPolicy", wrapped, n_steps=64, n_epochs=2, seed=3, device="cpu")
            return model.learn(1024).policy.state_dict()

    found, expected = train(SharedVecEnv, workers=2), train(DummyVecEnv)
    assert all(torch.equal(found[name], expected[name]) for name in expected)


def test_sac_ends_with_the_same_weights():
    def train(kind):
        with closing(make_vec_env("Pendulum-v1", 4, vec_env_cls=kind)) as vector:
            small = {"policy_kwargs": {"net_arch": [16]}, "batch_size": 16, "buffer_size": 1000}
            model = SAC("MlpPolicy", vector, learning_starts=700, seed=3, device="cpu", **small)
            return model.learn(900).policy.state_dict()

    found, expected = train(SharedVecEnv), train(DummyVecEnv)
    assert all(torch.equal(found[name], expected[name]) for name in expected)


def test_a_run_on_the_global_generators_repeats_under_its_seed():
    def observed(seed):
        with closing(SharedVecEnv([GlobalDraws] * 4, workers=2)) as vector:
            model = PPO("MlpPolicy", vector, n_steps=16, n_epochs=1, seed=seed, device="cpu")
            return model.learn(64).rollout_buffer.observations.ravel().tolist()

    first = observed(0)
    assert len(set(first)) == len(first)
    assert observed(0) == first
    assert not set(observed(1)) & set(first)


def test_dict_actions_go_by_key():
    space = spaces.Dict(turn=spaces.Discrete(3), push=spaces.Box(0, 1, (2,)))
    singles = [space.sample() for _ in range(3)]
    by_key = {key: np.array([each[key] for each in singles]) for key in reversed(space.spaces)}
    with closing(SharedVecEnv(varied(3, None, space, longest=10**6), workers=2)) as vector:
        vector.reset()
        for actions in (singles, np.array(singles), by_key):
            vector.step(actions)
        np.testing.assert_equal(vector.get_attr("log"), [[each] * 3 for each in singles])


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
