"""TorchRL, on the real library. Its counts are in the contract's tests."""

from types import SimpleNamespace

import contract
import numpy as np
import pytest
from envs import libraries
from helpers import codes

import envmeter
from envmeter.adapters.base import tensors
from envmeter.play.actors import RandomActor
from envmeter.play.episodes import Episode
from envmeter.play.first_row import FirstRowPlayer
from envmeter.play.loop import EpisodeLoop


def lengths(player, episodes):
    loop = EpisodeLoop(
        SimpleNamespace(vector=False), RandomActor(), open_player=lambda adapter: player
    )
    timesteps = loop.timesteps(Episode(seed) for seed in range(episodes))
    return [(timestep.step, timestep.outcome.truncated) for timestep in timesteps if timestep.ends]


def test_one_environment_and_the_first_row_of_a_batch_play_plain_actions():
    single = contract.build("envs.libraries:torchrl_single").player()
    first_row = FirstRowPlayer(contract.build("envs.libraries:torchrl_batch", envs=3))
    assert single.action_space().n == first_row.action_space().n == 2
    assert lengths(single, 2) == lengths(first_row, 2) == [(5, True)] * 2
    assert np.shape(single.reset(0).observation) == (4,)


def test_a_mask_is_followed():
    """Tic-tac-toe needs five legal moves to end."""
    adapter = contract.build("torchrl.envs:TicTacToeEnv")
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    assert adapter.masked
    assert set(adapter.advance(300).lengths) <= set(range(5, 10))


@pytest.mark.extended
def test_the_studies_of_data_take_it():
    assert codes(envmeter.check(libraries.torchrl_single, only="determinism"), "error") == []
    assert "identical" in codes(
        envmeter.diff(libraries.torchrl_batch, libraries.torchrl_batch, envs=2)
    )


def test_an_agents_mask_is_followed_where_it_is_nested():
    adapter = contract.build("envs.libraries:torchrl_game")
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    assert min(adapter.advance(100).lengths) >= 5


def test_frames_are_counted_as_gymnasium_counts_them():
    settings = {"env_name": "HalfCheetah-v5", "frame_skip": 2}
    assert contract.build("torchrl.envs:GymEnv", settings).describe().frame_skip == 10


@pytest.mark.parametrize(("transformed", "steps"), [(False, 10), (True, 12)])
def test_a_call_that_only_resets_a_row_of_envpool_is_no_step(transformed, steps):
    adapter = contract.build("envs.libraries:torchrl_pool", {"transformed": transformed}, envs=3)
    adapter.reset()
    adapter.choose = adapter.random_actions(0)
    assert adapter.advance(12)[:3] == (3 * steps, 6, [5] * 6)


def test_random_actions_on_the_cpu_do_not_start_cuda_or_move_the_global_generator(monkeypatch):
    import torch

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda _: pytest.fail("CUDA was started"))
    adapter = contract.build("envs.libraries:torchrl_single")
    (player := adapter.player()).reset(0)
    player.seed_actions(0)
    before = torch.get_rng_state()
    adapter.random_actions(0)
    player.sample()
    assert torch.equal(torch.get_rng_state(), before)


def test_every_cuda_device_in_use_is_waited_for_and_no_other(monkeypatch):
    import torch

    waited = []
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.cuda, "synchronize", waited.append)
    monkeypatch.setattr(torch._C, "_cuda_hasPrimaryContext", (1, 3).__contains__, raising=False)
    tensors.synchronise()
    assert waited == [1, 3]
