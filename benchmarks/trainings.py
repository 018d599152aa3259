"""Training scripts that know nothing of envmeter: `python trainings.py NAME [KEY=VALUE ...]`.

Each prints when its training began and ended, and a digest of its final weights.
"""

import atexit
import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import torch
from torch import nn

ROUND, BLOCK = 512, 1024
"""The steps between two updates in the scripts that take `turns`, and those of a block."""


class Costly(gymnasium.Wrapper):
    """A task whose step also does `turns` of plain Python.

    If `BLOCK_TIMES` names a file, every other block of steps does half of them, and the file gets
    the moments at which the blocks begin.
    """

    steps, block_starts, alternates = 0, [], "BLOCK_TIMES" in os.environ

    def __init__(self, task, turns):
        super().__init__(gymnasium.make(task))
        self.turns = turns

    def step(self, action):
        block, within = divmod(Costly.steps, BLOCK)
        Costly.steps += 1
        if within == 0:
            Costly.block_starts.append(time.perf_counter())
        for _ in range(self.turns // 2 if self.alternates and block % 2 else self.turns):
            pass
        return super().step(action)


def costly_cartpole(turns=0, render_mode=None):
    return Costly("CartPole-v1", turns)


gymnasium.register("Costly-v0", costly_cartpole)
if Costly.alternates:
    atexit.register(lambda: Path(os.environ["BLOCK_TIMES"]).write_text(str(Costly.block_starts)))


def sb3_ppo(vector="DummyVecEnv", envs=8, turns=0, updates=3, horizon=2048, evaluate=False):
    from stable_baselines3 import PPO
    from stable_baselines3.common import callbacks, vec_env

    if vector == "SharedVecEnv":
        from envmeter import SharedVecEnv as kind
    else:
        kind = getattr(vec_env, vector)
    start = {"start_method": "fork"} if vector == "SubprocVecEnv" else {}
    env = kind([partial(Costly, "CartPole-v1", turns)] * envs, **start)
    model = PPO("MlpPolicy", env, n_steps=horizon // envs, n_epochs=4, seed=0, device="cpu")
    watcher = callbacks.EvalCallback(
        gymnasium.make("CartPole-v1"), eval_freq=horizon // envs // 2, verbose=0
    )
    return model.policy, lambda: model.learn(horizon * updates, watcher if evaluate else None)


def sb3_sac(steps=500):
    from stable_baselines3 import SAC

    model = SAC("MlpPolicy", "Pendulum-v1", batch_size=64, seed=0, device="cpu")
    return model.policy, lambda: model.learn(steps)


def plain_ppo(envs=4, updates=20, horizon=128, turns=0):
    vector = gymnasium.vector.SyncVectorEnv([partial(costly_cartpole, turns)] * envs)
    net = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 3))
    optimiser = torch.optim.Adam(net.parameters(), 1e-3)

    def judge(seen):
        out = net(seen)
        return torch.distributions.Categorical(logits=out[..., :2]), out[..., 2]

    def train():
        seen = torch.as_tensor(vector.reset(seed=0)[0])
        for _ in range(updates):
            steps = []
            for _ in range(horizon):
                with torch.no_grad():
                    choice, _ = judge(seen)
                action = choice.sample()
                after, reward, ended, cut, _ = vector.step(action.numpy())
                going = torch.as_tensor(~(ended | cut))
                steps.append(
                    (seen, action, choice.log_prob(action), torch.as_tensor(reward), going)
                )
                seen = torch.as_tensor(after)
            states, actions, before, returns, going = map(torch.stack, zip(*steps, strict=True))
            for at in reversed(range(horizon - 1)):
                returns[at] += 0.98 * going[at] * returns[at + 1]
            for _ in range(16):
                choice, value = judge(states)
                gain, ratio = (returns - value).detach(), (choice.log_prob(actions) - before).exp()
                loss = (
                    -torch.min(ratio * gain, ratio.clamp(0.8, 1.2) * gain) + (returns - value) ** 2
                )
                optimiser.zero_grad()
                loss.mean().backward()
                optimiser.step()

    return net, train


def torchrl_collector(envs=2, batches=10, turns=0, frames=200):
    from tensordict.nn import TensorDictModule
    from torchrl import collectors
    from torchrl.envs import GymWrapper, SerialEnv

    env = SerialEnv(envs, lambda: GymWrapper(Costly("Pendulum-v1", turns)))
    env.set_seed(0)
    net = nn.Sequential(nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, 1))
    policy = TensorDictModule(net, ["observation"], ["action"])
    optimiser = torch.optim.Adam(net.parameters(), 1e-3)
    collector = collectors.Collector(
        env, policy, frames_per_batch=frames, total_frames=frames * batches
    )

    def train():
        for batch in collector:
            for _ in range(20):
                optimiser.zero_grad()
                (net(batch["observation"]) - batch["next", "reward"]).pow(2).mean().backward()
                optimiser.step()

    return net, train


def tianshou_a2c(envs=16, turns=0, updates=10, evaluate=False):
    from tianshou import algorithm, data, env, trainer
    from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.utils.net import common, discrete

    def collector(size, *buffer):
        vector = env.DummyVectorEnv([partial(costly_cartpole, turns)] * size)
        return data.Collector(a2c, vector, *buffer)

    net = common.Net(state_shape=4, hidden_sizes=[64, 64])
    actor = discrete.DiscreteActor(preprocess_net=net, action_shape=2, softmax_output=False)
    a2c = algorithm.A2C(
        policy=DiscreteActorPolicy(actor=actor, action_space=gymnasium.spaces.Discrete(2)),
        critic=discrete.DiscreteCritic(preprocess_net=net),
        optim=AdamOptimizerFactory(lr=1e-3),
    )
    settings = trainer.OnPolicyTrainerParams(
        training_collector=collector(envs, data.VectorReplayBuffer(ROUND, envs)),
        test_collector=collector(2) if evaluate else None,
        test_step_num_episodes=10,
        max_epochs=2,
        epoch_num_steps=ROUND * updates // 2,
        collection_step_num_env_steps=ROUND,
        verbose=False,
        show_progress=False,
    )
    return net, lambda: a2c.run_training(settings)


def skrl_a2c(envs=4, turns=0, updates=10, evaluate=False):
    from skrl.agents.torch.a2c import A2C
    from skrl.envs.wrappers.torch import wrap_env
    from skrl.memories.torch import RandomMemory
    from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
    from skrl.trainers.torch import SequentialTrainer

    env = wrap_env(gymnasium.vector.SyncVectorEnv([partial(costly_cartpole, turns)] * envs))
    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}

    def model(mixin, outputs):
        class Network(mixin, Model):
            def compute(self, inputs, role=""):
                return self.net(inputs["observations"]), {}

        Model.__init__(network := Network.__new__(Network), **spaces)
        mixin.__init__(network)
        network.net = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, outputs))
        return network

    models = {"policy": model(CategoricalMixin, 2), "value": model(DeterministicMixin, 1)}
    memory = RandomMemory(memory_size=(horizon := ROUND // envs), num_envs=envs)
    agent = A2C(models=models, memory=memory, cfg={"rollouts": horizon}, **spaces)
    settings = {"timesteps": horizon * updates, "headless": True, "disable_progressbar": True}
    trainer = SequentialTrainer(env=env, agents=agent, cfg=settings)
    return models["policy"], lambda: (trainer.train(), evaluate and trainer.eval())


def zoo_a2c(envs=4, turns=0, updates=10, evaluate=False):
    from rl_zoo3.train import train

    settings = {"policy": "MlpPolicy", "n_timesteps": ROUND * updates, "n_envs": envs}
    Path("zoo.yml").write_text(json.dumps({"Costly-v0": settings | {"n_steps": ROUND // envs}}))
    sys.argv[1:] = ["--algo=a2c", "--env=Costly-v0", "--conf-file=zoo.yml", "--seed=0"]
    sys.argv += ["--verbose=0"]
    sys.argv += ["--env-kwargs", f"turns:{turns}", "--eval-freq", str(ROUND if evaluate else -1)]
    return nn.Identity(), train


def rllib_ppo(envs=4, turns=0, updates=10, evaluate=False):
    """Run it only in a network namespace. It starts Ray as envmeter does, which contacts nobody."""
    from envmeter.model.paths import SCRATCH
    from envmeter.worker import ray_start

    os.environ[SCRATCH] = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, os.environ[SCRATCH], ignore_errors=True)
    ray_start.connect("local", {}, 2)
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.tune import register_env

    register_env("costly", lambda _: costly_cartpole(turns))
    config = PPOConfig().environment("costly", disable_env_checking=True)
    config.env_runners(num_env_runners=0, num_envs_per_env_runner=envs)
    config.training(train_batch_size_per_learner=ROUND, num_epochs=2)
    config.evaluation(evaluation_interval=2 if evaluate else None)
    ppo = config.build_algo()
    return nn.Identity(), lambda: [ppo.train() for _ in range(updates)]


if __name__ == "__main__":
    torch.manual_seed(0)
    np.random.seed(0)
    pairs = (each.split("=") for each in sys.argv[2:])
    options = {key: int(text) if text.isdigit() else text for key, text in pairs}
    if threads := options.pop("threads", 1):  # 0 leaves PyTorch's own number.
        torch.set_num_threads(threads)
    network, learn = globals()[sys.argv[1]](**options)
    began = time.perf_counter()
    learn()
    times = {"began": began, "ended": time.perf_counter()}
    weights = b"".join(each.detach().numpy().tobytes() for each in network.parameters())
    digest = hashlib.sha256(weights).hexdigest()[:16]
    print(json.dumps(times | {"weights": digest}))
