"""One `reset`, `step` and `sample` over Gymnasium, PettingZoo and the text libraries."""

import copy
import importlib
import random
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

FIELD = Path(__file__).resolve().parents[1]


class Step(NamedTuple):
    observation: object
    reward: object
    done: bool
    info: object


def mask_in(observation, info):
    for holder in (observation, info):
        if isinstance(holder, dict) and "action_mask" in holder:
            return np.asarray(holder["action_mask"])
    return None


class Driver:
    """The base of all drivers. Random actions come from copies of the environment's spaces."""

    def __init__(self, env):
        self.env = env
        self.last = None
        self.seed_actions(0)

    def seed_actions(self, seed):
        self.random = random.Random(seed)
        self.samplers = {}

    def reset(self, seed=None):
        self.last = self.start(seed)
        return self.last

    def step(self, action):
        self.last = self.advance(action)
        return self.last

    def draw(self, owner, space, mask):
        if mask is not None and hasattr(space, "n") and mask.any():
            return int(self.random.choice(np.flatnonzero(mask)))
        if owner not in self.samplers:
            self.samplers[owner] = copy.deepcopy(space)
            self.samplers[owner].seed(self.random.randrange(2**31))
        return self.samplers[owner].sample()

    def choices(self):
        """Return the action space and mask (or None) of each agent that acts next."""
        return {}

    def observed(self):
        """Return the latest observations, each in a pair with its space."""
        return []

    def sample(self):
        ((agent, (space, mask)),) = self.choices().items()
        return self.draw(agent, space, mask)

    def close(self):
        if hasattr(self.env, "close"):
            self.env.close()


class Single(Driver):
    def start(self, seed):
        observation, info = self.env.reset(seed=seed)
        return Step(observation, None, False, info)

    def advance(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        return Step(observation, reward, bool(np.all(terminated) or np.all(truncated)), info)

    def choices(self):
        mask = mask_in(self.last.observation, self.last.info)
        return {None: (self.env.action_space, mask)}

    def observed(self):
        return [(self.env.observation_space, self.last.observation)]


class Vector(Single):
    """A vector resets its own sub-environments, so its play never ends."""

    def advance(self, action):
        observation, reward, _, _, info = self.env.step(action)
        return Step(observation, reward, False, info)

    def choices(self):
        return {None: (self.env.action_space, None)}


class EnvPool(Vector):
    """EnvPool takes its seed in the constructor, so a seeded reset builds a new pool."""

    def __init__(self, task, arguments):
        self.task, self.arguments = task, {"num_envs": 4} | arguments
        super().__init__(self.build(0))

    def build(self, seed):
        import envpool

        return envpool.make_gymnasium(self.task, seed=seed, **self.arguments)

    def start(self, seed):
        if seed is not None:
            self.env = self.build(seed)
        return super().start(None)

    def sample(self):
        rows = range(self.arguments["num_envs"])
        return np.array([self.draw(None, self.env.action_space, None) for _ in rows])

    def observed(self):
        return [(self.env.observation_space, row) for row in self.last.observation]


class Parallel(Driver):
    def start(self, seed):
        observations, infos = self.env.reset(seed=seed)
        return Step(observations, None, False, infos)

    def advance(self, actions):
        observations, rewards, _, _, infos = self.env.step(actions)
        return Step(observations, dict(rewards), not self.env.agents, infos)

    def choices(self):
        observations, _, _, infos = self.last
        return {
            agent: (self.env.action_space(agent), mask_in(observations[agent], infos.get(agent)))
            for agent in self.env.agents
        }

    def sample(self):
        return {agent: self.draw(agent, *choice) for agent, choice in self.choices().items()}

    def observed(self):
        observations = self.last.observation.items()
        return [(self.env.observation_space(agent), value) for agent, value in observations]


class AgentCycle(Driver):
    """A step is one agent's move. Agents that have ended are stepped with None."""

    def start(self, seed):
        self.env.reset(seed=seed)
        return self.next_turn(None)

    def advance(self, action):
        self.env.step(action)
        return self.next_turn(sum(self.env.rewards.values()))

    def next_turn(self, reward):
        while True:
            self.agent = self.env.agent_selection
            observation, _, terminated, truncated, info = self.env.last()
            if not (terminated or truncated):
                return Step(observation, reward, False, info)
            self.env.step(None)
            if not self.env.agents:
                return Step(observation, reward, True, info)

    def choices(self):
        mask = mask_in(self.last.observation, self.last.info)
        return {self.agent: (self.env.action_space(self.agent), mask)}

    def observed(self):
        return [(self.env.observation_space(self.agent), self.last.observation)]


class Gem(Single):
    choices, observed = Driver.choices, Driver.observed

    def sample(self):
        """Draw one of the game's own moves, and leave the global generator as it was."""
        state = random.getstate()
        random.seed(self.random.random())
        action = self.env.sample_random_action()
        random.setstate(state)
        return action


class TextArena(Driver):
    """A game for two. The messages that its wrappers keep are cleared at each reset."""

    def start(self, seed):
        layer = self.env
        while layer is not None:
            vars(layer).get("full_observations", {}).clear()
            layer = vars(layer).get("env")
        self.env.reset(num_players=2, seed=seed)
        return Step(self.env.get_observation()[1], None, False, {})

    def advance(self, action):
        player = self.env.state.current_player_id
        done, info = self.env.step(action)
        text = self.env.get_observation()[1]
        return Step(text, self.env.close()[0][player] if done else 0, done, info)

    def sample(self):
        moves = re.findall(r"\[(?!GAME|Player)[^\[\]]+\]", self.last.observation)
        return self.random.choice(moves[-9:])

    def close(self):
        """Do nothing, since TextArena's `close` only scores a game."""


class ReasoningGym(Driver):
    """An episode is one item, which the seed picks. The action is an item's answer or junk."""

    def start(self, seed):
        self.index = getattr(self, "index", 0) + 1 if seed is None else seed
        self.item = self.env[self.index]
        return Step(self.item["question"], None, False, {})

    def advance(self, action):
        return Step("", self.env.score_answer(action, self.item), True, {})

    def sample(self):
        return self.random.choice([self.item["answer"], "0"])


def construct(target, arguments):
    """Return what a Gymnasium id, `module:id`, `module:factory` or `file.py:factory` builds."""
    module, _, name = target.rpartition(":")
    if module.endswith(".py"):
        path = Path(module) if Path(module).exists() else FIELD / module
        sys.path.append(str(path.resolve().parent))
        module = path.stem
    if module and callable(factory := getattr(importlib.import_module(module), name, None)):
        return factory(**arguments)
    return importlib.import_module("gymnasium").make(name, **arguments)


def make(target, arguments):
    """Return a driver around a new instance of the target."""
    library, _, task = target.partition(":")
    if library == "envpool":
        return EnvPool(task, arguments)
    if library == "gem":
        return Gem(importlib.import_module("gem").make(task, **arguments))
    if library == "textarena":
        return TextArena(importlib.import_module("textarena").make(task, **arguments))
    if library == "reasoning_gym":
        create = importlib.import_module("reasoning_gym").create_dataset
        return ReasoningGym(create(task, size=10**9, seed=0, **arguments))
    env = construct(target, arguments)
    if hasattr(type(env), "agent_iter"):
        return AgentCycle(env)
    if any(base.__name__ == "ParallelEnv" for base in type(env).__mro__):
        return Parallel(env)
    if any(base.__name__ == "VectorEnv" for base in type(env).__mro__):
        return Vector(env)
    return Single(env)
