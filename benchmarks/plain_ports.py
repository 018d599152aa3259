"""Confirms, without envmeter, each difference that `diff` finds between real environments."""

import envpool
import gymnasium
import numpy as np

HANDS, HIT = 10_000, 1


def last_reward(task):
    env = gymnasium.make(task)
    env.reset(seed=1)
    while True:
        _, reward, fell, _, _ = env.step(env.action_space.low)
        if fell:
            return reward


def bust_with_usable_ace(envs):
    """The share of hands, hit until they bust, that still claim an ace that counts 11."""
    envs.reset()
    aces = []
    while len(aces) < HANDS:
        observation, _, bust, _, _ = envs.step(np.full(1, HIT))
        if bust[0]:
            aces.append(np.ravel(observation)[2])
    return np.mean(aces)


for task in ("InvertedPendulum-v4", "InvertedPendulum-v5"):
    print(f"{task} pays {last_reward(task)} as the pole falls.")
for library, envs in (
    ("Gymnasium", gymnasium.make_vec("Blackjack-v1", 1, "sync")),
    ("EnvPool", envpool.make_gymnasium("Blackjack-v1")),
):
    print(f"{library}: {bust_with_usable_ace(envs):.0%} of bust hands show a usable ace.")
