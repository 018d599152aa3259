"""Training scripts that know nothing of envmeter: `python trainings.py NAME [KEY=VALUE ...]`.

Each prints the seconds that it trained for, and a digest of its final weights.
"""

import hashlib
import json
import sys
import time
from functools import partial

import gymnasium
import numpy as np
import torch
from torch import nn

torch.set_num_threads(1)


class Costly(gymnasium.Wrapper):
    """A task whose step also does `turns` of plain Python."""

    def __init__(self, task, turns):
        super().__init__(gymnasium.make(task))
        self.turns = turns

    def step(self, action):
        for _ in range(self.turns):
            pass
        return super().step(action)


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


def plain_ppo(envs=4, updates=20, horizon=128):
    vector = gymnasium.make_vec("CartPole-v1", envs, "sync")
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


def torchrl_collector(envs=2, batches=10):
    from tensordict.nn import TensorDictModule
    from torchrl import collectors
    from torchrl.envs import GymEnv, SerialEnv

    env = SerialEnv(envs, partial(GymEnv, "Pendulum-v1"))
    env.set_seed(0)
    net = nn.Sequential(nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, 1))
    policy = TensorDictModule(net, ["observation"], ["action"])
    optimiser = torch.optim.Adam(net.parameters(), 1e-3)
    collector = collectors.Collector(env, policy, frames_per_batch=200, total_frames=200 * batches)

    def train():
        for batch in collector:
            for _ in range(20):
                optimiser.zero_grad()
                (net(batch["observation"]) - batch["next", "reward"]).pow(2).mean().backward()
                optimiser.step()

    return net, train


if __name__ == "__main__":
    torch.manual_seed(0)
    np.random.seed(0)
    pairs = (each.split("=") for each in sys.argv[2:])
    options = {key: int(text) if text.isdigit() else text for key, text in pairs}
    network, learn = globals()[sys.argv[1]](**options)
    began = time.perf_counter()
    learn()
    weights = b"".join(each.detach().numpy().tobytes() for each in network.parameters())
    digest = hashlib.sha256(weights).hexdigest()[:16]
    print(json.dumps({"seconds": time.perf_counter() - began, "weights": digest}))
