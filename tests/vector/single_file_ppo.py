"""PPO in the style of CleanRL, for Gymnasium 0.29. It has no main guard, as most scripts do not.

Its argument names the vector's class. It prints each episode, and then a digest of the weights.
"""

import hashlib
import sys
from pkgutil import resolve_name

import gymnasium
import torch
from torch import nn
from torch.distributions import Categorical

ENVS, STEPS, GAMMA = 4, 64, 0.99


def make_env():
    return gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make("CartPole-v1"))


print(gymnasium.__version__)
torch.manual_seed(1)
envs = resolve_name(sys.argv[1])([make_env] * ENVS)
inputs, choices = envs.single_observation_space.shape[0], envs.single_action_space.n
network = nn.Sequential(nn.Linear(inputs, 32), nn.Tanh(), nn.Linear(32, choices + 1))
optimizer = torch.optim.Adam(network.parameters(), 3e-3)
observation = torch.tensor(envs.reset(seed=1)[0])

for _ in range(6):
    rollout = []
    with torch.no_grad():
        for _ in range(STEPS):
            policy = Categorical(logits=network(observation)[:, 1:])
            action = policy.sample()
            following, reward, terminated, truncated, infos = envs.step(action.numpy())
            outcome = torch.tensor(reward).float(), torch.tensor(terminated | truncated)
            rollout.append((observation, action, policy.log_prob(action), *outcome))
            observation = torch.tensor(following)
            for info in filter(None, infos.get("final_info", ())):
                print("episode", info["episode"]["r"])
        observations, actions, old, returns, ends = map(torch.stack, zip(*rollout, strict=True))
        ahead = network(observation)[:, 0]
        for step in reversed(range(STEPS)):
            ahead = returns[step] = returns[step] + GAMMA * ahead * ~ends[step]
    for _ in range(4):
        output = network(observations)
        error = returns - output[..., 0]
        ratio = (Categorical(logits=output[..., 1:]).log_prob(actions) - old).exp()
        gain = torch.min(ratio * error.detach(), ratio.clamp(0.8, 1.2) * error.detach())
        optimizer.zero_grad()
        (0.5 * error.square() - gain).mean().backward()
        optimizer.step()

envs.close()
weights = nn.utils.parameters_to_vector(network.parameters()).detach().numpy()
print(hashlib.sha256(weights.tobytes()).hexdigest())
