"""Adapters for PettingZoo, AEC and parallel. A step is one transition, however many agents act."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from envmeter.adapters.base import masks, wrappers
from envmeter.adapters.base.actions import Chooser, Sampler, presampled
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.protocol import NO_TASK, Adapter, Counts, Outcome, Task
from envmeter.errors import Unsupported
from envmeter.model import Work

OLDEST = (1, 22)


class _AgentChoosers(dict[Any, Chooser]):
    """Maps each agent to its chooser of random legal actions, made when the agent first acts."""

    def __init__(self, adapter: Adapter, seed: int, *, presample: bool = True) -> None:
        self._adapter, self._seed, self._presample = adapter, seed, presample

    def __missing__(self, agent: Any) -> Chooser:
        def first(observation: Any, info: Any) -> Any:
            space = self._adapter.env.action_space(agent)
            sampler = Sampler(space, 0) if self._presample else Sampler.on_copy(space)
            sampler.seed(self._seed + len(self))
            if mask := masks.reader(self._adapter, space, observation, info):
                self._adapter.masked = True
                self[agent] = lambda observation, info: sampler.legal(mask(observation, info))
            elif self._presample:
                self[agent] = presampled(sampler.any)
            else:
                self[agent] = lambda observation, info: sampler.any()
            return self[agent](observation, info)

        return first


class _MultiAgent(Adapter):
    reseeds = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        version = getattr(sys.modules["pettingzoo"], "__version__", "")
        if OLDEST > tuple(map(int, re.findall(r"\d+", version))) > ():
            raise Unsupported(f"PettingZoo {version} is too old: install 1.22 or later")

    def describe(self) -> Work:
        env, agents = self.env, getattr(self.env, "possible_agents", None)
        name = getattr(env, "metadata", {}).get("name")
        work = replace(wrappers.describe(env), task=name, episode_limit=None)
        if not agents:  # The agents are created during play.
            return replace(work, observation=None, action=None)
        return replace(
            work,
            observation=wrappers.space_text(env.observation_space(agents[0])),
            action=wrappers.space_text(env.action_space(agents[0])),
            details={"agents": len(agents)},
        )


class Aec(_MultiAgent):
    """A step is one agent's turn, or one cycle of all agents if the state updates once per cycle.

    Calls that only remove a finished agent are not counted.
    """

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, sys.modules["pettingzoo"].AECEnv)

    def reset(self, seed: int | None = None) -> None:
        self.env.reset(seed=seed)
        self._agent_steps, self._lengths = 0, list[int]()
        self._next_step = self._play().__next__
        self._next_step()

    def advance(self, calls: int) -> Counts:
        self._agent_steps, self._lengths = 0, []
        for _ in range(calls):
            self._next_step()
        return Counts(calls, len(self._lengths), self._lengths, self._agent_steps)

    def random_actions(self, seed: int) -> Chooser:
        agents = _AgentChoosers(self, seed)
        for agent in self.env.agents:  # This presamples actions, and shows whether there are masks.
            with suppress(ValueError):  # Out of turn, nothing may be legal.
                agents[agent](self.env.observe(agent), self.env.infos.get(agent))
        return lambda observation, info: agents[self._agent](observation, info)

    def player(self) -> Player:
        return _AecPlayer(self)

    def _play(self) -> Iterator[None]:
        """Play forever, yielding between steps: just before the first action of the next one."""
        env, step, last = self.env, self.env.step, self.env.last
        in_cycles = bool(env.metadata.get("is_parallelizable"))
        while True:
            length, acted = 0, set[Any]()
            for self._agent in env.agent_iter():
                observation, _, terminated, truncated, info = last()
                if terminated or truncated:
                    step(None)
                    continue
                if not (in_cycles and acted) or self._agent in acted:
                    yield
                    length += 1
                    acted.clear()
                acted.add(self._agent)
                step(self.choose(observation, info))
                self._agent_steps += 1
            self._lengths.append(length)
            env.reset()


class Parallel(_MultiAgent):
    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, sys.modules["pettingzoo"].ParallelEnv)

    def reset(self, seed: int | None = None) -> None:
        self._observations, self._infos = _with_infos(self.env.reset(seed=seed))
        self._length = 0

    def advance(self, calls: int) -> Counts:
        env, step, choose = self.env, self.env.step, self.choose
        observations, infos = self._observations, self._infos
        lengths, began, agent_steps = [], -self._length, 0
        for call in range(1, calls + 1):
            actions = choose(observations, infos)
            observations, _, _, _, infos = step(actions)
            agent_steps += len(actions)
            if not env.agents:
                observations, infos = _with_infos(env.reset())
                lengths.append(call - began)
                began = call
        self._observations, self._infos, self._length = observations, infos, calls - began
        return Counts(calls, len(lengths), lengths, agent_steps)

    def random_actions(self, seed: int) -> Chooser:
        choose = _for_all(self.env, _AgentChoosers(self, seed))
        # This presamples actions, and shows whether there are masks.
        choose(self._observations, self._infos)
        return choose

    def player(self) -> Player:
        return _ParallelPlayer(self)


def _with_infos(result: Any) -> tuple[Any, Any]:
    """Before PettingZoo 1.23, a parallel environment's `reset` returned only the observations."""
    return (result[0], result[1]) if isinstance(result, tuple) else (result, {})


def _for_all(env: Any, agents: _AgentChoosers) -> Chooser:
    """Return a chooser that picks an action for every live agent."""
    return lambda observations, infos: {
        agent: agents[agent](observations[agent], infos.get(agent)) for agent in env.agents
    }


class _AgentsPlayer(Player):
    has_one_action_space = False

    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter.env)
        self._adapter = adapter

    def seed_actions(self, seed: int) -> None:
        self._agents = _AgentChoosers(self._adapter, seed, presample=False)


class _AecPlayer(_AgentsPlayer):
    """One action is one agent's turn, and its reward is what that agent gets for it."""

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        self.env.reset(seed=seed, options=dict(task) or None)
        return self._observe(0.0)

    def mask(self) -> Any:
        latest = self._last.observation, self._last.info
        read = masks.reader(self._adapter, self.action_space(), *latest)
        return read and read(*latest)

    def action_space(self) -> Any:
        return self.env.action_space(self._observer)

    def observation_space(self) -> Any:
        return self.env.observation_space(self._observer)

    def sample(self) -> Any:
        return self._agents[self.env.agent_selection](self._last.observation, self._last.info)

    def step(self, action: Any) -> Outcome:
        agent = self.env.agent_selection
        self.env.step(action)
        return self._observe(self.env.rewards.get(agent, 0.0))

    def _observe(self, reward: Any) -> Outcome:
        """Step past finished agents, and return what the next live one, or the last, sees."""
        while True:
            self._observer = self.env.agent_selection
            observation, _, terminated, truncated, info = self.env.last()
            if terminated or truncated:
                self.env.step(None)
            if not (terminated or truncated) or not self.env.agents:
                self._last = Outcome(observation, reward, bool(terminated), bool(truncated), info)
                return self._last


class _ParallelPlayer(_AgentsPlayer):
    """The reward is the sum over all agents."""

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        observations, infos = _with_infos(self.env.reset(seed=seed, options=dict(task) or None))
        self._last = Outcome(observations, info=infos)
        return self._last

    def sample(self) -> Any:
        return _for_all(self.env, self._agents)(self._last.observation, self._last.info)

    def observation_space(self) -> Any:
        from gymnasium.spaces import Dict

        return Dict({agent: self.env.observation_space(agent) for agent in self._last.observation})

    def step(self, action: Any) -> Outcome:
        observations, rewards, _, _, infos = self.env.step(action)
        self.agent_rewards = rewards
        self._last = Outcome(observations, sum(rewards.values()), not self.env.agents, info=infos)
        return self._last
