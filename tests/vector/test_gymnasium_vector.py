import os
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial
from threading import Lock

import gymnasium
import numpy as np
import pytest
from envs.vectored import Troubled
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers
from vector_cases import assert_same, varied

from envmeter import SharedVectorEnv
from envmeter.vector import limits, pool
from envmeter.vector.memory import SharedFile


@contextmanager
def both(env_fns, workers=2, context="fork", **settings):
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


@pytest.mark.parametrize("name", ["CartPole-v1", "Blackjack-v1", "Taxi-v4", "Ant-v5"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_real_environments(name, mode):
    env_fns = [lambda: gymnasium.make(name, max_episode_steps=25)] * 5
    with both(env_fns, autoreset_mode=mode) as (shared, sync):
        play(shared, sync, 60)


@pytest.mark.parametrize("context", [None, "fork", "spawn", "forkserver"])
def test_every_start_method(context):
    with both(varied(5, infos="rich"), 3, context) as (shared, sync):
        play(shared, sync, 10)


@pytest.mark.parametrize(
    ("in_order", "by_name", "workers", "copy", "mode"),
    [
        ((True,), {}, 3, True, "NextStep"),
        ((False, "same", "SameStep"), {}, 3, False, "SameStep"),
        ((True, False, "fork", True, None, "same", "Disabled"), {}, 3, False, "Disabled"),
        ((None, None, False, False, "fork"), {}, 3, False, "NextStep"),
        ((2, AutoresetMode.SAME_STEP, False, "fork"), {}, 2, False, "SameStep"),
        ((1,), {"shared_memory": False, "daemon": False, "copy": False}, 1, False, "NextStep"),
    ],
    ids=["a flag", "sync", "async", "async 0.29", "ours", "by name"],
)
def test_it_takes_the_arguments_of_each_vector_that_it_replaces(
    in_order, by_name, workers, copy, mode, monkeypatch
):
    monkeypatch.setattr(limits, "usable_cores", lambda: 3)
    with closing(SharedVectorEnv(varied(4), *in_order, **by_name)) as vector:
        assert (vector.workers, vector.copy, vector.autoreset_mode.value) == (workers, copy, mode)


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
        monkeypatch.setattr(SharedFile, "view", None)  # Every pickle passes through it.
        assert vector.step(np.zeros(4, int))[0].tolist() == [[2]] * 4


def test_the_rows_are_dealt_to_a_worker_for_each_core(monkeypatch):
    assert pool.shares(8, 3) == [[0, 5, 6], [1, 4, 7], [2, 3]]
    monkeypatch.setattr(limits, "usable_cores", lambda: 3)
    with closing(SharedVectorEnv([Troubled] * 8)) as vector:
        assert len(set(vector.call("pid")) - {os.getpid()}) == vector.workers == 3


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda v: v.step(np.zeros((3, 3))), "3 actions for 4"),
        (lambda v: v.reset(seed=[1]), "1 seeds for 4"),
        (lambda v: v.reset(options={"reset_mask": [True] * 4}), "NumPy array"),
        (lambda v: v.reset(options={"reset_mask": np.zeros(4, bool)}), "one True"),
        (lambda v: v.set_attr("gain", [1]), "1 values for 4"),
        (lambda v: (v.close(), v.reset()), "closed"),
        (lambda v: v.envs, "use call and get_attr"),
        (lambda v: v.step_wait(), "step_async before"),
        (lambda v: (v.call_async("render"), v.step(np.zeros((4, 3)))), "call_wait before step"),
        (lambda v: SharedVectorEnv(varied(2), 2.5), "by name"),
        (lambda v: SharedVectorEnv(varied(2), context="thread"), "'spawn' or 'fork'"),
        (lambda v: SharedVectorEnv([partial(Troubled, Lock())]), "inside the function, or.*'fork'"),
        (lambda v: SharedVectorEnv([]), "at least one environment"),
        (lambda v: SharedVectorEnv(varied(2), 0), "at least 1"),
        (lambda v: SharedVectorEnv(varied(1) + varied(1, spaces.Discrete(2)), 2), "same spaces"),
    ],
)
def test_misuse_is_named(misuse, words):
    with closing(SharedVectorEnv(varied(4), 2, context="fork")) as vector:
        with pytest.raises(
            Exception,
            match=words,
        ):
            misuse(vector)


@pytest.mark.parametrize("name", ["SharedVectorEnv", "SharedVecEnv"])
def test_importing_it_loads_no_measuring_code(name):
    program = f"import sys; from envmeter import {name}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {each.split(".")[1] for each in modules if each.startswith("envmeter.")} == {"vector"}
