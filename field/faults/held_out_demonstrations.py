"""Demonstrations of the faults of `reports_held_out.toml`.

Each function takes a function that makes the environment, and returns whether the fault shows.
"""

import tracemalloc

import numpy as np
from plain_play import differ, episode, episode_return, push, started, toward_goal


def lunar_lander_old_world(make):
    used = make()
    for seed in range(150):
        endings = [episode(env, seed=seed)[-1][0] for env in (used, make())]
        if differ(*endings):
            return True
    return False


def hopper_healthy_reward(make):
    steps = episode(make(), lambda _: np.zeros(3, np.float32), seed=0)
    _, reward, terminated, _, info = steps[-1]
    return terminated and np.isclose(reward - info["x_velocity"], 1)


def illegal_move_turn_order(make):
    env = started(make)
    for square in (0, 1, 0):  # The third move is illegal.
        env.step(square)
    for _ in env.agent_iter():
        env.step(None)
    env.reset(seed=0)
    first = env.agent_selection
    env.step(4)
    return env.agent_selection == first


def nethack_reset_leak(make):
    env = started(make)
    tracemalloc.start()
    for _ in range(500):
        env.reset()
    return tracemalloc.get_traced_memory()[0] > 2e6


def metaworld_previous_frame(make):
    used = started(make)
    used.step(push())
    return differ(used.reset(seed=0)[0], make().reset(seed=0)[0])


def babyai_locked_room(make):
    used = make()
    for seed in range(300):
        first, second = used.reset(seed=seed)[0], make().reset(seed=seed)[0]
        if first["mission"] != second["mission"] or differ(first["image"], second["image"]):
            return True
    return False


def dm_control_velocity_view(make):
    env = started(make)
    velocity = env.step(push())[0]["velocity"]
    snapshot = velocity.copy()
    env.step(push())
    return differ(velocity, snapshot)


def acrobot_inverted_reward(make):
    succeeding = episode(make(), toward_goal, seed=0)
    idle = episode(make(), lambda _: np.zeros(2, np.float32), seed=0)
    return episode_return(succeeding) <= episode_return(idle)


def supersuit_live_buffer(make):
    vector = started(make)
    actions = np.zeros(vector.num_envs, int)
    observations = vector.step(actions)[0]
    snapshot = observations.copy()
    vector.step(actions)
    return differ(observations, snapshot)


def gymnax_time_limit(make):
    _, _, terminated, _, info = episode(make(), lambda _: np.zeros(2, np.float32), seed=0)[-1]
    return terminated and not info["is_success"]
