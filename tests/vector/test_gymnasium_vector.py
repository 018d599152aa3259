import subprocess
import sys
from contextlib import closing, contextmanager

import gymnasium
import numpy as np
import pytest
from envs.vectored import INFOS, Troubled
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers
from hypothesis import given
from hypothesis import strategies as st
from vector_cases import ANY, assert_same, varied

from envmeter import SharedVectorEnv
from envmeter.vector import channel, limits, pool


@contextmanager
def both(env_fns, workers=2, context=None, **settings):
    with closing(SharedVectorEnv(env_fns, workers, context=context, **settings)) as shared:
        with closing(SyncVectorEnv(env_fns, **settings)) as sync:
            yield shared, sync


def play(shared, sync, steps, seed=0):
    """Compare at the end, so that a result that a later step overwrites is caught."""
    found, expected = [shared.reset(seed=seed)], [sync.reset(seed=seed)]
    sync.action_space.seed(seed)
    for _ in range(steps):
        actions = sync.action_space.sample()
        found.append(shared.step(actions))
        expected.append(sync.step(actions))
        ended = expected[-1][2] | expected[-1][3]
        if sync.metadata["autoreset_mode"] is AutoresetMode.DISABLED and ended.any():
            found.append(shared.reset(options={"reset_mask": ended, "level": 3}))
            expected.append(sync.reset(options={"reset_mask": ended, "level": 3}))
    assert_same(found, expected)


@given(
    observations=ANY,
    actions=ANY,
    size=st.integers(1, 7),
    workers=st.integers(1, 3),
    longest=st.integers(1, 6),
    infos=st.sampled_from(INFOS),
    mode=st.sampled_from(AutoresetMode),
    seed=st.integers(0, 1000),
)
def test_it_gives_what_the_serial_vector_gives(
    observations, actions, size, workers, longest, infos, mode, seed
):
    env_fns = varied(size, observations, actions, longest=longest, infos=infos)
    with both(env_fns, workers, autoreset_mode=mode) as (shared, sync):
        assert shared.single_observation_space == sync.single_observation_space
        assert (shared.num_envs, shared.metadata) == (sync.num_envs, sync.metadata)
        play(shared, sync, 12, seed)
        assert_same(shared.get_attr("log"), sync.get_attr("log"))


@pytest.mark.parametrize("name", ["CartPole-v1", "Blackjack-v1", "Taxi-v4", "Ant-v5"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_real_environments(name, mode):
    env_fns = [lambda: gymnasium.make(name, max_episode_steps=25)] * 5
    with both(env_fns, autoreset_mode=mode) as (shared, sync):
        play(shared, sync, 60)


@pytest.mark.parametrize("context", ["fork", "spawn", "forkserver"])
def test_every_start_method(context):
    with both(varied(5, infos="rich"), 3, context) as (shared, sync):
        play(shared, sync, 10)


def test_actions_keep_the_callers_types():
    batches = [
        np.full((4, 3), 0.1),
        np.ones((4, 3), np.float32),
        [[0.5] * 3] * 4,
        np.ones((4, 900)),
    ]
    with both(varied(4, longest=10**6)) as (shared, sync):
        for vector in (shared, sync):
            vector.reset(seed=0)
            for batch in batches:
                vector.step(batch)
        assert_same(shared.get_attr("log"), sync.get_attr("log"))


def test_seeds_options_and_masks():
    mask = np.array([False, False, False, True])
    with both(varied(4, infos="numbers")) as (shared, sync):
        results = [
            [
                vector.reset(seed=[4, 3, 2, 1], options={"level": "hard"}),
                vector.reset(seed=[None, 7, None, 8]),
                vector.reset(seed=5, options={"reset_mask": mask}),
                vector.np_random_seed,
            ]
            for vector in (shared, sync)
        ]
        assert_same(*results)


def test_calls_attributes_and_rendering():
    with both(varied(3)) as (shared, sync):
        play(shared, sync, 2)
        assert_same(shared.render(), sync.render())
        shared.set_attr("gain", [1, 2, 3])
        assert shared.call("scaled", 5, by=2) == (10, 20, 30)
        shared.set_attr("gain", 4)
        assert shared.get_attr("gain") == (4, 4, 4)
        shared.set_attr("scaled", lambda: "x" * 10**6)
        assert shared.call("scaled") == ("x" * 10**6,) * 3


def test_gymnasiums_wrappers():
    def wrapped(vector):
        vector = wrappers.NormalizeObservation(wrappers.ClipAction(vector))
        return wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(vector))

    with both(varied(4, infos="numbers")) as vectors:
        shared, sync = map(wrapped, vectors)
        assert_same(shared.reset(seed=1), sync.reset(seed=1))
        for _ in range(20):
            actions = sync.action_space.sample()
            assert_same(shared.step(actions)[:4], sync.step(actions)[:4])
        assert list(shared.env.return_queue) == list(sync.env.return_queue) != []


def test_without_copies_the_next_step_overwrites_the_observations():
    with closing(SharedVectorEnv([Troubled] * 2, 2, copy=False)) as vector:
        first, _ = vector.reset()
        vector.step(np.zeros(2, int))
    assert first.tolist() == [[1], [1]]  # And they outlive the vector.


def test_a_step_without_an_info_pickles_nothing(monkeypatch):
    with closing(SharedVectorEnv([Troubled] * 4, 2)) as vector:
        vector.reset()
        vector.step(np.zeros(4, int))
        sizes, signal = [], channel._SIGNAL

        class Spy:
            size = signal.size

            def pack(self, number, size):
                sizes.append(size)
                return signal.pack(number, size)

            def unpack(self, data):
                sizes.append(signal.unpack(data)[1])
                return signal.unpack(data)

        monkeypatch.setattr(channel, "_SIGNAL", Spy())
        vector.step(np.zeros(4, int))
        assert sizes == [0, 0]


def test_the_parent_takes_the_smallest_share_and_the_cores_are_the_default(monkeypatch):
    assert pool.shares(8, 3) == [range(2), range(2, 5), range(5, 8)]
    monkeypatch.setattr(limits, "usable_cores", lambda: 3)
    with closing(SharedVectorEnv([Troubled] * 8)) as vector:
        assert len(set(vector.call("pid"))) == vector.workers == 3


def test_children_get_global_generators_of_their_own_that_the_parents_seeds_fix():
    def draws():
        import random

        random.seed(0)
        np.random.seed(0)
        with closing(SharedVectorEnv([Troubled] * 3, 3)) as vector:
            return vector.call("global_draws")

    first = draws()
    assert len({number for pair in first for number in pair}) == 6
    assert first == draws()


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda v: v.step(np.zeros((3, 3))), "3 actions for 4"),
        (lambda v: v.reset(seed=[1]), "1 seeds for 4"),
        (lambda v: v.reset(options={"reset_mask": [True] * 4}), "NumPy array"),
        (lambda v: v.reset(options={"reset_mask": np.zeros(4, bool)}), "one True"),
        (lambda v: v.set_attr("gain", [1]), "1 values for 4"),
        (lambda v: (v.close(), v.reset()), "closed"),
        (lambda v: SharedVectorEnv([]), "at least one environment"),
        (lambda v: SharedVectorEnv(varied(2), 0), "at least 1"),
        (lambda v: SharedVectorEnv(varied(1) + varied(1, spaces.Discrete(2)), 2), "same spaces"),
    ],
)
def test_misuse_is_named(misuse, words):
    with closing(SharedVectorEnv(varied(4), 2)) as vector:
        with pytest.raises((ValueError, TypeError, RuntimeError), match=words):
            misuse(vector)


@pytest.mark.parametrize("name", ["SharedVectorEnv", "SharedVecEnv"])
def test_importing_it_loads_no_measuring_code(name):
    program = f"import sys; from envmeter import {name}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {each.split(".")[1] for each in modules if each.startswith("envmeter.")} == {"vector"}
