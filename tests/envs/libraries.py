"""Episodes of five steps, in the API of each library. Each imports its library when called."""

import sys
from types import SimpleNamespace
from unittest import mock

LENGTH = 5


def sb3(num_envs=3, subprocess=False):
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

    from envs.known import Walk

    makers = [lambda: Walk(LENGTH, frame_skip=2)] * num_envs
    return SubprocVecEnv(makers, "fork") if subprocess else DummyVecEnv(makers)


def ale_vector(num_envs=3):
    import ale_py

    plain = {"noop_max": 0, "use_fire_reset": False, "frameskip": 3}
    return ale_py.AtariVectorEnv("pong", num_envs, max_num_frames_per_episode=3 * LENGTH, **plain)


def rps(parallel=False):
    from pettingzoo.classic import rps_v2

    return (rps_v2.parallel_env if parallel else rps_v2.env)(max_cycles=LENGTH)


def gymnax_pendulum():
    import gymnax

    env, params = gymnax.make("Pendulum-v1")
    return env, params.replace(max_steps_in_episode=LENGTH)


def old_gym():
    import gym

    return gym.wrappers.TimeLimit(gym.make("Pendulum-v1").unwrapped, LENGTH)


def tensors(num_envs=3):
    import gymnasium
    import torch

    class Tensors(gymnasium.vector.VectorEnv):
        metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
        single_action_space = single_observation_space = gymnasium.spaces.Box(-1, 1, (2,))
        action_space = gymnasium.spaces.Box(-1, 1, (num_envs, 2))

        def reset(self, *, seed=None, options=None):
            self.age = torch.zeros(num_envs)
            return {"policy": torch.zeros(num_envs, 2)}, {}

        def step(self, actions):
            assert isinstance(actions, torch.Tensor)
            self.age = self.age % LENGTH + 1
            return {"policy": actions}, self.age, self.age == LENGTH, self.age < 0, {}

    env = Tensors()
    env.num_envs = num_envs
    return env


def brax_reacher():
    from brax import envs

    return envs.create("reacher", episode_length=LENGTH, backend="positional", batch_size=2)


def playground_cartpole():
    from mujoco_playground import registry

    changes = {"impl": "jax", "episode_length": LENGTH}
    return registry.load("CartpoleBalance", config_overrides=changes)


def jumanji_tour():
    """A tour of five cities has five moves, if all are legal. An illegal one ends it at once."""
    from jumanji import wrappers
    from jumanji.environments.routing.tsp import TSP, generator

    return wrappers.AutoResetWrapper(TSP(generator.UniformGenerator(LENGTH)))


def craftax_world():
    from craftax.craftax_classic.envs import craftax_symbolic_env as worlds

    small = worlds.StaticEnvParams(map_size=(16, 16))
    env = worlds.CraftaxClassicSymbolicEnvNoAutoReset(small)
    return env, env.default_params.replace(max_timesteps=LENGTH)


def torchrl_single():
    from torchrl import envs

    return envs.TransformedEnv(envs.GymEnv("CartPole-v1"), envs.StepCounter(LENGTH))


def torchrl_batch(num_envs=3):
    from torchrl import envs

    return envs.SerialEnv(num_envs, torchrl_single)


def envpool_dm():
    import envpool

    return envpool.make_dm("Pendulum-v1", num_envs=3, max_episode_steps=LENGTH)


def torchrl_game():
    from pettingzoo.classic import tictactoe_v3
    from torchrl import envs

    return envs.PettingZooWrapper(tictactoe_v3.env(), use_mask=True, categorical_actions=True)


def torchrl_pool(num_envs=3, transformed=False):
    """TorchRL's wrapper asks for the old Gym's spaces and for treevalue, which EnvPool has left."""
    import envpool
    from torchrl import envs
    from torchrl.envs.libs import gym

    sys.modules.setdefault("treevalue", SimpleNamespace(TreeValue=type("TreeValue", (), {})))
    pool = envpool.make_gymnasium("MountainCar-v0", num_envs=num_envs, max_episode_steps=LENGTH)
    with mock.patch.object(gym, "set_gym_backend", return_value=gym.set_gym_backend("gymnasium")):
        env = envs.MultiThreadedEnvWrapper(pool)
    return envs.TransformedEnv(env, envs.RewardSum()) if transformed else env
