"""Builds the environments of `environments.toml` that an id alone does not.

Each function imports its own packages, since no venv holds them all.
"""


def cartpole_sync_vector(num_envs=4, **keywords):
    import gymnasium

    makers = [lambda: gymnasium.make("CartPole-v1", **keywords)] * num_envs
    return gymnasium.vector.SyncVectorEnv(makers)


def cartpole_native_vector(num_envs=4, **keywords):
    import gymnasium

    return gymnasium.make_vec("CartPole-v1", num_envs, "vector_entry_point", **keywords)


def pendulum_async_vector(num_envs=2, **keywords):
    import gymnasium

    return gymnasium.make_vec("Pendulum-v1", num_envs, "async", **keywords)


def highway_182(task, **keywords):
    """Make a task of highway-env 1.8.2, which registers nothing on import."""
    import gymnasium
    import highway_env

    if task not in gymnasium.registry:
        highway_env.register_highway_envs()
    return gymnasium.make(task, **keywords)


def minatar(game, **keywords):
    import gymnasium
    from minatar.gym import register_envs

    if f"MinAtar/{game}-v1" not in gymnasium.registry:
        register_envs()
    return gymnasium.make(f"MinAtar/{game}-v1", **keywords)


def metaworld_reach(**keywords):
    """Make Meta-World's reach task. The constructor's seed draws its 50 goals."""
    import gymnasium

    return gymnasium.make("metaworld:Meta-World/MT1", env_name="reach-v3", seed=0, **keywords)


def trading_env():
    """Make Gym-Trading-Env on 500 hours of a random walk, with two features."""
    import gymnasium
    import numpy as np
    import pandas as pd

    close = 100 * np.exp(np.cumsum(np.random.default_rng(0).normal(0, 0.01, 500)))
    prices = pd.DataFrame({"close": close}, pd.date_range("2020-01-01", periods=500, freq="h"))
    prices["feature_change"] = prices["close"].pct_change()
    prices["feature_trend"] = prices["close"] / prices["close"].rolling(24).mean()
    return gymnasium.make(
        "gym_trading_env:TradingEnv",
        df=prices.dropna(),
        positions=[-1, 0, 1],
        trading_fees=0.0001,
        verbose=0,
    )


def building_energy_storage():
    from building_energy_storage_simulation import BuildingSimulation, Environment

    return Environment(building_simulation=BuildingSimulation())
