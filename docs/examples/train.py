"""Stable-Baselines3's PPO on LunarLander, for the page of `watch`."""

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

PPO("MlpPolicy", make_vec_env("LunarLander-v3", 4), n_steps=256, device="cpu").learn(8192)
