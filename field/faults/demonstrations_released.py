"""Demonstrations of the faults of real releases.

Each function takes a function that makes the environment, and returns whether the fault shows.
"""

import numpy as np
from plain_play import differ, episode, started


def humanoid_info_arrays(make):
    env = started(make)
    action = np.full(env.action_space.shape, 0.3, np.float32)
    lengths = env.step(action)[4]["tendon_length"]
    snapshot = lengths.copy()
    env.step(action)
    return differ(lengths, snapshot)


def black_death_truncation(make):
    env = started(make)
    for _ in range(25):  # The game is truncated after 25 cycles.
        truncations = env.step(dict.fromkeys(env.agents, 0))[3]
    return not all(truncations.values())


def waterworld_reward_owner(make):
    """Return whether only one pursuer ever gets the large reward for its own catch."""
    env, generator = make(), np.random.default_rng(0)
    best_rewarded = set()
    for seed in range(4):
        env.reset(seed=seed)
        while env.agents:
            actions = {agent: generator.uniform(-1, 1, 2).astype("f") for agent in env.agents}
            rewards = env.step(actions)[1]
            if max(rewards.values()) > 5:
                best_rewarded.add(max(rewards, key=rewards.get))
    return len(best_rewarded) == 1


def length_is_not_return(make):
    """Return whether a logged CartPole episode disagrees with the rewards that were handed out."""
    vector, total = started(make), 0
    for _ in range(60):
        _, rewards, terminated, _, info = vector.step(np.zeros(vector.num_envs, int))
        total += rewards[0]  # CartPole gives 1 for each real step.
        if terminated[0]:
            if info["episode"]["l"][0] != total:
                return True
            total = 0
    return False


def vector_statistics_length(make):
    return length_is_not_return(make)


def vector_statistics_same_step(make):
    return length_is_not_return(make)


def cartpole_vector_early_reset(make):
    vector, terminated = started(make), [False]
    while not terminated[0]:
        observations, _, terminated, _, _ = vector.step(np.zeros(vector.num_envs, int))
    return abs(observations[0, 2]) < 0.2  # The pole has fallen only beyond this angle.


def lunar_lander_bounds(make):
    env = make()
    steps = (step for seed in range(100) for step in episode(env, seed=seed))
    return any(step[0] not in env.observation_space for step in steps)


def reacher_reward_before_move(make):
    actions = np.array([[1, 1], [-1, -1]], np.float32)
    return not differ(*(started(make).step(action)[4]["reward_dist"] for action in actions))


def pendulum_alive_bonus(make):
    _, reward, terminated, _, _ = episode(make(), seed=0)[-1]
    return terminated and reward > 0


def ant_maze_sparse_reward(make):
    env = started(make)
    ant = env.unwrapped.ant_env
    ant.set_state(np.concatenate([env.unwrapped.goal, ant.data.qpos[2:]]), ant.data.qvel.copy())
    return env.step(np.zeros(8, np.float32))[1] == 0


def normalized_image_space(make):
    env = make()
    return env.reset(seed=0)[0] not in env.observation_space


def normalized_across_dimensions(make):
    env = make()
    episode(env, seed=0)
    return len(set(env.obs_rms.mean)) == 1


def normalized_reward_counts_resets(make):
    vector, real_steps = started(make), 0
    for _ in range(60):
        real_steps += np.count_nonzero(vector.step(np.zeros(vector.num_envs, int))[1])
    return round(vector.return_rms.count) != real_steps


def rainy_taxi_slips(make):
    """Return whether a slip to an open neighbour is missing from any move in the middle row."""
    taxi = make().unwrapped
    for column in (1, 2, 3):
        for action in range(4):
            outcomes = taxi.P[taxi.encode(2, column, 0, 1)][action]
            places = {tuple(taxi.decode(state))[:2] for _, state, _, _ in outcomes}
            if (2, column) in places:
                return True
    return False


def vizdoom_numpy_action(make):
    def screen_after(action):
        env = started(make)
        screens = [env.step(action)[0]["screen"] for _ in range(10)]
        env.close()
        return screens[-1]

    return differ(screen_after(2), screen_after(np.int64(2)))


def parking_empty_grid(make):
    presence = make().reset(seed=0)[0][0]
    return not presence.any()


def minesweeper_extra_step(make):
    env = started(make)
    safe_square = np.argwhere(env.hidden_grid == 0)[0]
    return len(episode(env, lambda _: safe_square, seed=0)) > env.max_episode_length


def connect_four_last_turn(make):
    env = started(make)
    for column in (0, 1, 0, 1, 0, 1, 0):
        mover = env.agent_selection
        env.step(column)
    return env.agent_selection == mover


def supersuit_terminal_observation(make):
    vector = started(make)
    for _ in range(25):  # The game is truncated after 25 cycles.
        infos = vector.step(np.zeros(vector.num_envs, int))[4]
    return "terminal_observation" not in infos[0]
