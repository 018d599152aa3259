"""`SharedVectorEnv` gives the data of `SyncVectorEnv`, on whichever Gymnasium is installed."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from envs.vectored import INFOS
from gymnasium.vector import SyncVectorEnv
from helpers import venv
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_cases import ANY, FIXED, assert_same, varied

from envmeter import SharedVectorEnv

TESTS = Path(__file__).parents[1]
MODES = [{"autoreset_mode": mode} for mode in getattr(gymnasium.vector, "AutoresetMode", ())]
# Older vectors cannot batch all spaces, and their copy of a reused info goes on changing.
SPACES, KINDS_OF_INFO = (ANY, INFOS) if MODES else (FIXED, [i for i in INFOS if i != "reused"])
CALLS = ["step"] * 8 + ["step_async", "reset", "reset some", "seed", "set_attr", "call"]


def make_call(vector, call, number, actions):
    if call == "step_async" and isinstance(vector, SharedVectorEnv):
        vector.step_async(actions)
        return vector.step_wait()
    if call.startswith("step"):
        return vector.step(actions)
    if call == "reset some" and MODES:
        mask = np.arange(vector.num_envs) % 2 == number % min(vector.num_envs, 2)
        return vector.reset(options={"reset_mask": mask})
    if call.startswith("reset"):
        return vector.reset(options={"level": number})
    if call == "seed":
        return vector.reset(seed=number)
    if call == "set_attr":
        return vector.set_attr("gain", [number + row for row in range(vector.num_envs)])
    return vector.call("scaled", number, by=2)


@settings(max_examples=40)
@given(
    observations=SPACES,
    actions=SPACES,
    size=st.integers(1, 7),
    workers=st.integers(1, 3),
    longest=st.integers(1, 6),
    infos=st.sampled_from(KINDS_OF_INFO),
    mode=st.sampled_from(MODES or [{}]),
    calls=st.lists(st.tuples(st.sampled_from(CALLS), st.integers(0, 99)), min_size=10, max_size=20),
)
def test_it_gives_what_the_serial_vector_gives(
    observations, actions, size, workers, longest, infos, mode, calls
):
    env_fns = varied(size, observations, actions, longest=longest, infos=infos)
    with (
        closing(SharedVectorEnv(env_fns, workers=workers, context="fork", **mode)) as shared,
        closing(SyncVectorEnv(env_fns, **mode)) as sync,
    ):
        assert shared.observation_space == sync.observation_space
        assert (shared.num_envs, shared.metadata) == (sync.num_envs, sync.metadata)
        sync.action_space.seed(size)
        found, expected = [], []
        for call, number in [("seed", size), *calls]:
            batch = sync.action_space.sample()
            found.append(make_call(shared, call, number, batch))
            expected.append(make_call(sync, call, number, batch))
            if call.startswith("step") and "DISABLED" in str(mode):
                ended = expected[-1][2] | expected[-1][3]
                for vector, results in [(shared, found), (sync, expected)] * bool(ended.any()):
                    results.append(vector.reset(options={"reset_mask": ended}))
        # Only now, so that a result that a later step overwrites is caught.
        assert_same(found, expected)
        assert_same(shared.get_attr("log"), sync.get_attr("log"))


def run_on(gymnasium_venv, *arguments):
    (packages,) = Path(venv(gymnasium_venv)).parents[1].glob("lib/*/site-packages")
    variables = os.environ | {"PYTHONPATH": f"{packages}:{TESTS}"}
    ended = subprocess.run(
        [sys.executable, *arguments], env=variables, capture_output=True, text=True, timeout=200
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.mark.extended
def test_so_it_does_on_gymnasium_1_0():
    test = f"{__file__}::test_it_gives_what_the_serial_vector_gives"
    assert "1 passed" in run_on("gymnasium10", "-m", "pytest", "-p", "no:cacheprovider", test)


@pytest.mark.extended
def test_a_single_file_ppo_on_gymnasium_0_29_ends_with_the_same_weights():
    ours, theirs = (
        run_on("gymnasium029", TESTS / "vector" / "single_file_ppo.py", vector)
        for vector in ("envmeter:SharedVectorEnv", "gymnasium.vector:SyncVectorEnv")
    )
    assert ours == theirs
    assert ours.startswith("0.29.1\n")
    assert ours.count("episode") > 20


@pytest.mark.extended
def test_check_finds_no_fault_in_the_vectors_of_gymnasium_0_29():
    command = ["-m", "envmeter", "check", "CartPole-v1", "--only", "vectors", "--json"]
    assert '"passed"' in run_on("gymnasium029", *command)
