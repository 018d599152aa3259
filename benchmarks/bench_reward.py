"""How well does the search play, how long does it take, and does it foretell what PPO learns?"""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from statistics import median

import common
import numpy as np
import reward_tasks
from common import heading, row, value

import envmeter

SOLVED = {"CartPole-v1": 475, "Acrobot-v1": -100, "MountainCar-v0": -110, "Pendulum-v1": -200}
SEEDS = 10
PPO_STEPS, JUDGED_EPISODES = 200_000, 100
FORETOLD_BY = {"the task": "learnable", "to fail": "quitting-pays", "to linger": "farmable-reward"}


def classic():
    """Default runs. Target: under 20 s, and the first three solved 9 times in 10."""
    heading("Environment", "Solved at", "Solved", "Median return", "Median, s")
    for target, solved in SOLVED.items():
        returns, seconds = [], []
        for seed in range(SEEDS):
            start = time.perf_counter()
            report = envmeter.reward(target, seed=100 * seed)
            seconds.append(time.perf_counter() - start)
            returns.append(value(report, "strategies", "return", strategy="searched").value)
        count = f"{sum(total >= solved for total in returns)} of {SEEDS}"
        row(target, solved, count, f"{median(returns):.0f}", f"{median(seconds):.0f}")


def learned_by_ppo(family, reward):
    """Train Stable-Baselines3's PPO. Return what it learned, its success and its mean length."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    torch.set_num_threads(1)
    is_box = hasattr(family.observation_space, "low")
    envs = VecNormalize(make_vec_env(partial(family, reward), 32, seed=0), norm_obs=is_box)
    settings = {"n_steps": 64, "batch_size": 256, "n_epochs": 5, "learning_rate": 1e-3}
    model = PPO("MlpPolicy", envs, ent_coef=0.01, seed=0, **settings).learn(PPO_STEPS)
    env, ends = family(reward), []
    for seed in range(JUDGED_EPISODES):
        observation, terminated, truncated = env.reset(seed=10**6 + seed)[0], False, False
        while not (terminated or truncated):
            action = model.predict(envs.normalize_obs(observation))[0]
            observation, _, terminated, truncated, _ = env.step(action[()])
        ends.append((env.won, env.lost, env.age))
    success, failure, length = np.mean(ends, 0)
    learned = "the task" if success >= 0.5 else "to fail" if failure >= 0.5 else "to linger"
    return learned, success, length


def against_ppo(families):
    heading("Task", "Reward", "Design", "PPO learns", "Success", "Length", "`reward` says", "Agree")
    cases = [(family, name) for family in families for name in (*family.sound, *family.flawed)]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("spawn")) as pool:
        trained = list(pool.map(learned_by_ppo, *zip(*cases, strict=True)))
    agreed = 0
    for (family, name), (learned, success, length) in zip(cases, trained, strict=True):
        target = f"{reward_tasks.__file__}:{family.__name__}"
        report = envmeter.reward(target, env_arg={"reward": name})
        code, is_sound = report.findings[0].code, name in family.sound
        agrees = code == FORETOLD_BY[learned] or (
            is_sound and success < 0.5 and code == "not-learned"
        )
        agreed += agrees
        design, figures = "sound" if is_sound else "flawed", (f"{success:.0%}", f"{length:.0f}")
        row(family.__name__, name, design, learned, *figures, code, "yes" if agrees else "no")
    print(f"\n{agreed} of {len(cases)} agree.")


def ppo():
    """The tasks that the rules were developed with. Target: 27 of 30, with the next ten."""
    against_ppo(reward_tasks.FIRST)


def ppo_later():
    """The tasks that were written after the rules were fixed."""
    against_ppo(reward_tasks.LATER)


if __name__ == "__main__":
    common.main(classic, ppo, ppo_later)
