"""Factories for the wrapper stacks and vectors of real releases.

Each imports its own packages, since every venv holds other ones.
"""


def cartpole_statistics(num_envs=2, same_step=False):
    import gymnasium as gym

    options = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP} if same_step else {}
    rows = [lambda: gym.make("CartPole-v1")] * num_envs
    return gym.wrappers.vector.RecordEpisodeStatistics(gym.vector.SyncVectorEnv(rows, **options))


def native_cartpole_vector(num_envs=2):
    from gymnasium.envs.classic_control.cartpole import CartPoleVectorEnv

    return CartPoleVectorEnv(num_envs=num_envs)


def normalized_reward_vector(num_envs=2):
    import gymnasium as gym

    rows = [lambda: gym.make("CartPole-v1")] * num_envs
    return gym.wrappers.vector.NormalizeReward(gym.vector.SyncVectorEnv(rows))


def normalized_car_racing():
    import gymnasium as gym

    if gym.__version__.startswith("0."):
        env = gym.wrappers.GrayScaleObservation(gym.make("CarRacing-v2"))
    else:
        env = gym.wrappers.GrayscaleObservation(gym.make("CarRacing-v3"))
    return gym.wrappers.NormalizeObservation(env)


def normalized_cartpole():
    """Return CartPole under the wrapper that was experimental before Gymnasium 1.0."""
    import gymnasium as gym

    if gym.__version__.startswith("0."):
        return gym.experimental.wrappers.NormalizeObservationV0(gym.make("CartPole-v1"))
    return gym.wrappers.NormalizeObservation(gym.make("CartPole-v1"))


def parking_with_wide_grid():
    from highway_env.envs.parking_env import ParkingEnv

    grid = {"type": "OccupancyGrid", "grid_step": [5, 5], "grid_size": [[-50, 50], [-200, 200]]}
    return ParkingEnv({"observation": grid})


def black_death(fixed=False):
    """Return a truncating game under `black_death_v3`.

    No release has the fix, so the fixed side passes on the endings of the wrapped game. No agent
    of this game dies early.
    """
    import supersuit
    from pettingzoo.mpe import simple_spread_v3
    from supersuit.multiagent_wrappers.black_death import black_death_par

    class KeepsEndings(black_death_par):
        def step(self, actions):
            transition = self.env.step(actions)
            self.agents = list(self.env.agents)
            return transition

    wrap = KeepsEndings if fixed else supersuit.black_death_v3
    return wrap(simple_spread_v3.parallel_env())


def agents_as_vector():
    import supersuit
    from pettingzoo.mpe import simple_spread_v3

    return supersuit.pettingzoo_env_to_vec_env_v1(simple_spread_v3.parallel_env())
