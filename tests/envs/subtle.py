"""Faults that no single step shows. Each environment is sound unless it is given a `fault`."""

import random
import time

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper


class Ladder(gymnasium.Env):
    """Climb down, wait or climb up. The top ends the episode."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}
    observation_space = spaces.Box(0, 6, (2,), np.float32)
    action_space = spaces.Discrete(3)

    def __init__(self, fault=None, render_mode=None):
        self.fault, self.render_mode, self.forces = fault, render_mode, np.zeros(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if self.fault == "reseeds":
            random.seed(seed)
        self.rung, self.age = int(self.np_random.integers(5)), 0
        self.wind = random.random() if self.fault == "reseeds" else self.np_random.random()
        return self._observe(), {}

    def step(self, action):
        before, self.rung = self._observe(), int(np.clip(self.rung + action - 1, 0, 6))
        self.age += 1
        self.forces[:] = self.age
        info = {"forces": self.forces if self.fault == "shares info" else self.forces.copy()}
        observation = before if self.fault == "lags" else self._observe()
        return observation, self.rung / 6, self.rung == 6, self.age >= 12, info

    def render(self):
        if self.fault == "draws":
            self.wind = self.np_random.random()
        return np.full((4, 4, 3), 40 * self.rung, np.uint8)

    def _observe(self):
        tops = {"rounds": 6.000001, "overshoots": 6.03, "exceeds": 6.1}
        if self.fault in tops and self.rung == 6:
            return np.float32([tops[self.fault], self.wind])
        return np.array([self.rung, self.wind], float if self.fault == "doubles" else np.float32)


class Sticky(Ladder):
    """One step in twenty repeats the last action."""

    last = 0

    def reset(self, *, seed=None, options=None):
        if self.fault != "keeps the action":
            self.last = 0
        return super().reset(seed=seed)

    def step(self, action):
        self.last = self.last if self.np_random.random() < 0.05 else action
        return super().step(self.last)


class TossesCoin(Ladder):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rung = np.random.randint(2)
        return self._observe(), {}


class Heavy(Ladder):
    """A push takes a step to move it. It starts in motion, so that is no lag of the observation."""

    observation_space = spaces.Box(-99, 99, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        gymnasium.Env.reset(self, seed=seed)
        self.place, self.speed, self.age = 0.0, self.np_random.random(), 0
        return np.float32([self.place]), {}

    def step(self, action):
        self.place, self.speed = self.place + self.speed, self.speed + 0.1 * (action - 1)
        self.age += 1
        return np.float32([self.place]), -abs(self.place), False, self.age >= 12, {}


class Rooms(gymnasium.Env):
    """Walk on a grid of 3 by 3. The mask hides the moves into a wall."""

    observation_space = spaces.MultiDiscrete([3, 3])
    action_space = spaces.Discrete(4)
    MOVES = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])

    def __init__(self, fault=None, when_forbidden="stays", slips=0.0):
        self.fault, self.when_forbidden, self.slips = fault, when_forbidden, slips

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.age = self.np_random.integers(3, size=2), 0
        return self.place.copy(), {"action_mask": self._mask()}

    def step(self, action):
        early, self.age = self._mask(), self.age + 1
        if not early[action] and self.when_forbidden == "raises":
            raise ValueError("there is a wall")
        if not early[action] and self.when_forbidden == "moves anyway":
            action = early.argmax()
        if self.np_random.random() < self.slips:
            action = self.np_random.integers(4)
        self.place = np.clip(self.place + self.MOVES[action], 0, 2)
        mask = early if self.fault == "early" else self._mask()
        mask[0] |= self.fault == "generous"
        mask[0] &= not (self.fault == "generous" and self.place[1] == 2 and self.place[0] == 0)
        return self.place.copy(), 1.0, False, self.age >= 8, {"action_mask": mask}

    def _mask(self):
        return np.isin(self.place + self.MOVES, range(3)).all(1).astype(np.int8)


class Timed(gymnasium.ObservationWrapper):
    def __init__(self, fault=None):
        super().__init__(Ladder(fault))
        seconds = spaces.Box(0, np.inf, (), np.float64)
        self.observation_space = spaces.Dict(view=self.observation_space, execution_time=seconds)

    def observation(self, observation):
        return {"view": observation, "execution_time": np.array(time.perf_counter())}


class Wrapped(gymnasium.Wrapper):
    """Repeats each action twice, and keeps the episode's statistics."""

    def __init__(self, fault=None):
        super().__init__(Ladder())
        self.fault, self.total = fault, 0.0

    def reset(self, **arguments):
        self.total, self.length = self.total * (self.fault == "keeps total"), 0
        return super().reset(**arguments)

    def step(self, action):
        rewards = []
        for _ in range(2):
            observation, reward, terminated, truncated, info = super().step(action)
            rewards.append(reward)
            if (terminated or truncated) and self.fault != "steps on":
                break
        reward = rewards[-1] if self.fault == "drops rewards" else sum(rewards)
        self.total, self.length = self.total + reward, self.length + 1
        if terminated or truncated:
            info["episode"] = {"r": self.total, "l": self.length}
        if self.fault == "merges flags":
            terminated, truncated = terminated or truncated, False
        return observation, reward, terminated, truncated, info


def usual_stack(fault=None):
    """Statistics are of the raw rewards, and the normalisers' means outlive a reset."""
    env = gymnasium.wrappers.RecordEpisodeStatistics(Carries() if fault else Ladder())
    return gymnasium.wrappers.NormalizeReward(gymnasium.wrappers.NormalizeObservation(env))


def usual_vector():
    vector = gymnasium.vector.SyncVectorEnv([Ladder] * 4)
    wrappers = gymnasium.wrappers.vector
    return wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(vector))


class Carries(Ladder):
    wins = 0

    def step(self, action):
        observation, reward, terminated, *rest = super().step(action)
        self.wins += 1
        return observation, reward + self.wins, terminated, *rest


class RemembersAWin(Ladder):
    """Only who reads the wind at each step climbs to the top. A fault shows up there."""

    observation_space = spaces.Box(0, 24, (2,), np.float32)
    wins = 0

    def step(self, action):
        gain = 1 if action == (2 if self.wind > 0.5 else 0) else -1
        self.rung, self.age, self.wind = max(self.rung + gain, 0), self.age + 1, self._gust()
        has_won = self.rung == 24
        if has_won and self.fault == "crashes":
            raise KeyError("trophy")
        self.wins += has_won
        prize = {"remembers": min(self.wins, 2), "pays more": 5}.get(self.fault, 1)
        return self._observe(), gain + prize * has_won, has_won, self.age >= 30, {}

    def _gust(self):
        return float(self.np_random.integers(2))


class Miners(ParallelEnv):
    metadata = {"name": "miners"}
    possible_agents = ["miner_0", "miner_1"]
    space = spaces.Discrete(2)

    def __init__(self, fault=None):
        self.fault = fault

    def observation_space(self, agent):
        return self.space

    action_space = observation_space

    def reset(self, seed=None, options=None):
        self.agents, self.age = list(self.possible_agents), 0
        observations = dict.fromkeys(self.agents, 0)
        return observations if self.fault == "old" else (observations, {})

    def step(self, actions):
        self.age += 1
        rewards = {agent: float(action) for agent, action in actions.items()}
        if self.fault in ("takes all", "counts all"):
            kept = rewards["miner_1"] * (self.fault == "counts all")
            rewards = {"miner_0": sum(rewards.values()), "miner_1": kept}
        flags = (dict.fromkeys(actions, flag) for flag in (False, self.age >= 20))
        self.agents = [] if self.age >= 20 else self.agents
        return dict(actions), rewards, *flags, {}


class MergedFlags(BaseParallelWrapper):
    def __init__(self):
        super().__init__(Miners())

    def step(self, actions):
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        return observations, rewards, truncated, terminated, infos


class Vault(gymnasium.Env):
    """`open` and then `done` earns 1. With a fault, the door is a class's, and stays open."""

    observation_space = action_space = spaces.Text(20)
    opened = set()

    def __init__(self, fault=None):
        self.fault = fault

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.door = int(self.np_random.integers(10**6))
        self.opened = Vault.opened if self.fault else set()
        return "closed", {}

    def step(self, action):
        self.opened.update([self.door] * (action == "open"))
        is_done = action != "open"
        return "open", float(is_done and self.door in self.opened), is_done, False, {}


def crack(observation):
    return "open" if observation == "closed" else "done"


class Rail(gymnasium.Env):
    """It has no chance, and its reset takes no seed."""

    observation_space, action_space = spaces.Box(-12, 12, (1,)), spaces.Discrete(2)

    def __init__(self, fault=None):
        self.lags = fault == "lags"

    def reset(self):
        self.place = self.age = 0
        return np.float32([0]), {}

    def step(self, action):
        before, self.place, self.age = self.place, self.place + 2 * action - 1, self.age + 1
        seen = np.float32([before if self.lags else self.place])
        return seen, 1.0, abs(self.place) == 3, self.age == 12, {}


class Sums(Ladder):
    """The last bit of its reward depends on the order of a sum."""

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward + sum(random.SystemRandom().sample([0.1, 0.2, 0.3], 3)), *rest


class Warm(Ladder):
    """If it is built to render, a used instance differs from a new one, rendered or not."""

    seeded = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seeded += seed is not None and self.render_mode is not None
        self.wind = self.wind / 2 if self.seeded > 1 else self.wind
        return self._observe(), {}


class Gusts(Ladder):
    """Its steps draw from the global generator, which a seeded reset seeds."""

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            random.seed(seed)
        return super().reset(seed=seed)

    def step(self, action):
        self.wind = random.random()
        return super().step(action)
