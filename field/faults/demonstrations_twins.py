"""Demonstrations of the faults that this folder's own environments reproduce.

Each function takes a function that makes the environment, and returns whether the fault shows.
"""

import copy
import random
import tracemalloc

import numpy as np
from plain_play import differ, episode, episode_return, push, started, toward_goal


def maniskill_unseeded_reset(make):
    return differ(started(make, 1).reset()[0], started(make, 1).reset()[0])


def minerl_seed_zero(make):
    return differ(make().reset(seed=0)[0], make().reset(seed=0)[0])


def sofagym_same_goal(make):
    env = started(make, 1)
    return not differ(env.reset()[0], env.reset()[0])


def text_game_global_seed(make):
    env, before = started(make), random.getstate()
    env.reset()
    return random.getstate() != before


def simglucose_same_scenario(make):
    env = make()
    return not differ(env.reset(seed=1)[0], env.reset(seed=2)[0])


def libero_reset_in_step(make):
    played = make()
    episode(played, toward_goal, seed=0)
    return differ(played.reset()[0], started(make).reset()[0])


def dacbench_action_history(make):
    used = make()
    episode(used, seed=0)
    return differ(used.reset(seed=1)[0], make().reset(seed=1)[0])


def banana_step_counter(make):
    env = make()
    return len(episode(env, seed=0)) != len(episode(env, seed=0))


def taxi_start_is_destination(make):
    env = make()
    starts = [env.reset(seed=seed)[0] for seed in range(40)]
    return any(not differ(start[:2], start[2:]) for start in starts)


def mujoco_deep_copy(make):
    env = started(make)
    twin = copy.deepcopy(env)
    return differ(env.step(push())[0], twin.step(push())[0])


def is_disturbed_by_neighbour(make):
    env = started(make)
    alone = env.step(push())[0]
    neighbour = started(make, 1)
    env.reset(seed=0)
    neighbour.step(push())
    return differ(env.step(push())[0], alone)


def pybullet_default_robot(make):
    return is_disturbed_by_neighbour(make)


def deformable_client_id(make):
    return is_disturbed_by_neighbour(make)


def car_racing_reset_leak(make):
    env = started(make)
    tracemalloc.start()
    for _ in range(200):
        env.reset()
    return tracemalloc.get_traced_memory()[0] > 5e6


def doom_engine_outlives(make):
    env = started(make)
    env.close()
    running = env.engine.poll() is None
    env.engine.kill()
    return running


def supersuit_workers_outlive(make):
    vector = started(make)
    vector.close()
    return any(process.is_alive() for process in vector.processes)


def quadx_space_shape(make):
    env = make()
    return env.reset(seed=0)[0] not in env.observation_space


def first_action_is_unseen(make, part=slice(None)):
    observations = [started(make).step(action)[0][part] for action in (push(), -push())]
    return not differ(*observations)


def vizdoomgym_old_observation(make):
    return first_action_is_unseen(make)


def sinergym_action_delay(make):
    return first_action_is_unseen(make)


def osim_target_field_lag(make):
    return first_action_is_unseen(make, part=slice(2, 4))


def pommerman_live_board(make):
    env = make()
    board = env.reset(seed=0)[0]["board"]
    snapshot = board.copy()
    for _ in range(5):
        env.step(push())
    return differ(board, snapshot)


def fetch_render_changes_result(make):
    rendered, plain = started(make), started(make)
    rendered.step(push())
    plain.step(push())
    rendered.render()
    return differ(rendered.step(push())[0], plain.step(push())[0])


def calvin_scaled_action(make):
    action = push()
    started(make).step(action)
    return differ(action, push())


def pypownet_cleared_action(make):
    action = {"push": push()}
    started(make).step(action)
    return differ(action["push"], push())


def sinergym_ignored_actions(make):
    forward = episode(make(), lambda _: push(), seed=0)
    backward = episode(make(), lambda _: -push(), seed=0)
    return not differ(forward[-1][0], backward[-1][0])


def hovering_beats_success(make):
    def hover(observation):
        offset = observation[2:] - observation[:2]
        step = 10 * offset * (1 - 0.12 / np.linalg.norm(offset))
        return step / max(1, np.abs(step).max())

    hovering, succeeding = episode(make(), hover, seed=0), episode(make(), toward_goal, seed=0)
    return episode_return(hovering) > episode_return(succeeding)


def metaworld_success_terminates(make):
    return hovering_beats_success(make)


def metaworld_sweep_reward(make):
    return hovering_beats_success(make)


def pitfall_timer(make):
    steps = episode(make(), lambda _: np.zeros(2, np.float32), seed=0)
    return any(observation[-1] == 0 and not terminated for observation, _, terminated, *_ in steps)


def allowed_action_does_nothing(make):
    env, generator = make(), np.random.default_rng(0)
    for seed in range(10):
        before, _ = env.reset(seed=seed)
        for _ in range(30):
            action = generator.choice(np.flatnonzero(before["action_mask"]))
            after, _, terminated, _, _ = env.step(action)
            if not differ(before["observation"], after["observation"]):
                return True
            if terminated:
                break
            before = after
    return False


def prisoner_first_mask(make):
    return allowed_action_does_nothing(make)


def pgx_2048_mask(make):
    return allowed_action_does_nothing(make)


def muzero_last_move_win(make):
    env, generator = make(), np.random.default_rng(0)

    def legal(observation):
        return generator.choice(np.flatnonzero(observation["action_mask"]))

    return any(episode(env, legal, seed)[-1][1] == 0 and env.has_line(1) for seed in range(100))


def envpool_totals_after_truncation(make):
    def balance(observation):
        return int(observation @ [0.1, 0.5, 10, 2] > 0)

    env = make()
    episode(env, balance, seed=0)
    steps = episode(env, balance)
    return steps[-1][4]["episode"]["l"] != len(steps)


def raw_reward_order(make):
    steps = episode(make(), seed=0)
    return not np.isclose(steps[-1][4]["episode"]["r"], episode_return(steps))


def sb3_terminal_observation(make):
    vector, info = started(make), {}
    while "final_obs" not in info:
        info = vector.step(np.zeros(vector.num_envs, int))[4]
    return isinstance(info["final_obs"][info["_final_obs"].argmax()], dict)


def flatten_wrong_space(make):
    env = make()
    return env.reset(seed=0)[0] not in env.observation_space


def envpool_fixed_layout(make):
    env = make()
    return not differ(env.reset(seed=1)[0], env.reset(seed=2)[0])


def panda_second_close(make):
    env = started(make)
    env.close()
    try:
        env.close()
    except ConnectionError:
        return True
    return False
