"""`boost` on the real Stable-Baselines3, and each of its traps."""

from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from envs import known
from envs.training import Offset, pictured
from helpers import message, row, value
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize

import envmeter
from envmeter.trainers import sb3_sampler, signals
from envmeter.trainers.protocol import seed_everything
from envmeter.trainers.sb3 import Sb3

CARTPOLE = partial(gymnasium.make, "CartPole-v1")
SMALL = {"n_steps": 32, "batch_size": 32, "n_epochs": 2, "device": "cpu"}


def round_from(trainer, checkpoint, seed, workers=1, envs=2):
    trainer.restore(Path(checkpoint), seed)
    trainer.start(workers, envs, seed)
    rollout = trainer.sample(32)
    assert list(rollout.fingerprints) == [trainer.fingerprint()] * workers
    seed_everything(seed)
    trainer.learn(trainer.minibatch, trainer.epochs)
    return trainer.fingerprint()


@pytest.mark.extended
def test_sixteen_environments_gain_over_one_on_cartpole():
    report = envmeter.boost("CartPole-v1", at=2, candidates="1x1,2x8,1x1", repeats=6)
    base, large, twin = (each.metrics for each in report.tables["gains"])
    assert large["gain_over_base"].low > 0
    assert (large["samples"].value, large["updates"].value) == (2048, 320)
    assert twin["gain"] == base["gain"]
    assert base["gain"].low < base["gain"].high, "the repeats differ"
    assert value(report, "curvature_ratio", "signals") > 0
    assert report.machine["packages"]["stable_baselines3"]


@pytest.mark.extended
def test_continuous_actions_and_serverless_samplers():
    options = {"at": 0, "candidates": "1x1,1x2", "repeats": 1, "episodes": 2, "steps": 32}
    report = envmeter.boost("Hopper-v5", serverless=True, update="fixed", **options)
    assert value(report, "updates", envs=2) == 30
    assert value(report, "seconds", envs=2) > value(report, "cold_start_s", envs=2)


def test_a_checkpoint_of_eight_environments_whose_schedule_has_run_out():
    model = PPO("MlpPolicy", make_vec_env(CARTPOLE, 8), lambda left: left / 1000, seed=1, **SMALL)
    model.learn(500).save("done.zip")
    trainer = Sb3(CARTPOLE, {})
    trainer.restore(Path("done.zip"), 0)
    before = trainer.fingerprint()
    first, other, again = (round_from(trainer, "done.zip", seed) for seed in (0, 1, 0))
    assert first == again
    assert len({before, first, other}) == 3
    assert trainer._model.policy.optimizer.param_groups[0]["lr"] == pytest.approx(0.256 / 500)
    assert "decayed to zero" in trainer.note

    trainer.restore(Path("done.zip"), 0)
    trainer.start(1, 2, 0)
    trainer.sample(32)
    assert_the_signals_are_of_ppos_own_loss(trainer)
    trainer.stop()


def assert_the_signals_are_of_ppos_own_loss(trainer):
    model = trainer._model
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            signals, "curvature_and_noise", lambda loss, learnt, size, _: loss(torch.arange(size))
        )
        ours = torch.autograd.grad(trainer.signals(), list(model.policy.parameters()))
    model.max_grad_norm = 1e9
    trainer.learn(64, 1)
    for mine, parameter in zip(ours, model.policy.parameters(), strict=True):
        assert torch.allclose(mine, parameter.grad, atol=1e-4)


@pytest.mark.extended
def test_the_statistics_of_vecnormalize_are_found_used_and_reloaded_for_each_trial():
    env = VecNormalize(make_vec_env(Offset, 8, seed=0))
    model = PPO("MultiInputPolicy", env, 0.01, seed=0, **SMALL).learn(2500)
    model.save("rl_model_2500_steps.zip")
    trainer = Sb3(Offset, {})
    with pytest.raises(ValueError, match="statistics of its VecNormalize"):
        trainer.restore(Path("rl_model_2500_steps.zip"), 0)
    env.save("rl_model_vecnormalize_2500_steps.pkl")

    first = round_from(trainer, "rl_model_2500_steps.zip", 0, workers=2)
    seen = trainer._statistics.obs_rms["x"].count - env.obs_rms["x"].count
    assert seen == pytest.approx(2 * 2 * 32)
    assert round_from(trainer, "rl_model_2500_steps.zip", 0, workers=2) == first
    sides = [{"x": np.float32([x])} for x in [98] * 50 + [102] * 50]
    actions = np.array(trainer.act(sides))
    assert actions[:50].mean() < 0.2 < 0.8 < actions[50:].mean()
    trainer.stop()


def test_merged_statistics_are_those_of_all_the_data():
    parts = np.random.default_rng(0).normal(5, 3, (3, 40, 2))

    def moments_of(*data):
        (found := RunningMeanStd(shape=(2,))).update(np.concatenate(data))
        return found

    merged, whole = moments_of(parts[0]), moments_of(*parts)
    sb3_sampler.merge([merged], [[moments_of(parts[0], each)] for each in parts[1:]])
    assert np.allclose([merged.mean, merged.var], [whole.mean, whole.var])


def test_unfit_checkpoints_and_hyperparameters_are_named():
    PPO("MlpPolicy", "Pendulum-v1", **SMALL).save("other.zip")
    A2C("MlpPolicy", "CartPole-v1", device="cpu").save("a2c.zip")
    Path("torn.zip").write_bytes(Path("other.zip").read_bytes()[:5000])
    trainer = Sb3(CARTPOLE, {})
    for name, words in (("other", "do not match"), ("a2c", "than PPO"), ("torn", "not a whole")):
        with pytest.raises(ValueError, match=words):
            trainer.restore(Path(f"{name}.zip"), 0)
    with pytest.raises(envmeter.UsageError, match="Did you mean learning_rate"):
        Sb3(CARTPOLE, {"lerning_rate": 1})
    with pytest.raises(envmeter.UsageError, match="batch_size"):
        Sb3(CARTPOLE, {"batch_size": 0})
    with pytest.raises(envmeter.UsageError, match="Use --steps"):
        Sb3(CARTPOLE, {"n_steps": 1})


def test_gsde_draws_new_noise_for_each_episode_of_an_evaluation():
    trainer = Sb3(partial(gymnasium.make, "Pendulum-v1"), {"use_sde": True})
    trainer.restore(None, 0)
    assert len({float(each[0]) for each in trainer.act([np.ones(3, np.float32)] * 3)}) == 3


def test_each_schedule_is_revived_and_one_that_cannot_be_read_is_asked_for():
    model = PPO("MlpPolicy", "CartPole-v1", lambda x: x / 100, clip_range=lambda x: x / 5, **SMALL)
    model.learn(50).save("done.zip")
    (trainer := Sb3(CARTPOLE, {"learning_rate": 0.001})).restore(Path("done.zip"), 0)
    assert "clip_range=0.13" in trainer.note

    class Foreign:
        def __reduce__(self):
            return int, ([],)

    model.learning_rate = Foreign()
    model.save("foreign.zip")
    with pytest.raises(ValueError, match="--trainer-arg learning_rate"):
        Sb3(CARTPOLE, {}).restore(Path("foreign.zip"), 0)


def test_statistics_of_another_step_are_warned_of():
    env = VecNormalize(make_vec_env(Offset, 1))
    (model := PPO("MultiInputPolicy", env, **SMALL).learn(32)).save("early.zip")
    model.learn(96, reset_num_timesteps=False)
    env.save("vecnormalize.pkl")
    (trainer := Sb3(Offset, {})).restore(Path("early.zip"), 0)
    assert "are of step 128, and the weights of step 32" in trainer.note


def test_images_are_not_normalised_and_slow_samplers_show_signs_of_life():
    trainer, beats = Sb3(partial(pictured, step_s=0.02), {"normalize": True, "n_epochs": 1}), []
    trainer.beat = lambda: beats.append(1)
    trainer.restore(None, 0)
    trainer.start(1, 1, 0)
    beats.clear()
    trainer.sample(20)
    trainer.stop()
    assert len(beats) > 1
    assert trainer.learn(20, 1) == 1
    assert list(trainer._statistics.obs_rms) == ["x"]


@pytest.mark.extended
def test_an_error_in_a_sampler_is_shown_with_its_traceback():
    report = envmeter.boost(Offset, env_arg={"fails_in_samplers": True}, at=1)
    assert "the simulator is gone" in row(report).error
    assert "training.py" in message(report, "failed")
    assert report.exit_status == 3


def test_a_reward_that_is_not_one_number_is_refused():
    with pytest.raises(envmeter.UsageError, match="one number as a reward"):
        Sb3(known.Team, {})
