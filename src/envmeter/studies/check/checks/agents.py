"""Checks that agents with one role get rewards alike, when they all play alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from numbers import Real
from typing import Any

from envmeter.adapters.base import wrappers
from envmeter.adapters.pettingzoo import Aec
from envmeter.engine.analysis import listed
from envmeter.model import codes
from envmeter.model.coverage import Coverage
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check.results import Result

LEAST_PAYOUTS, LEAST_EPISODES = 14, 3
"""Of two like agents, chance gives one all of so many payouts once in 8,000 plays."""
LEAST_LEADS, LEAD = 14, 1.8
_NUMBERING = re.compile(r"[\W_]*\d+$|(^|[\W_])[A-Za-z]$")


class Watcher:
    def __init__(self, loop: EpisodeLoop) -> None:
        self._loop = loop
        self._payouts = {"positive": Counter[Any](), "negative": Counter[Any]()}
        """How often an agent's reward took that sign. A run of such steps counts once."""
        self._last: dict[Any, float] = {}
        self._sizes: list[dict[Any, float]] = []
        """For each episode, the sum of the sizes of each agent's rewards."""

    def __call__(self, timestep: TimeStep) -> None:
        if not timestep.step:
            self._sizes.append(defaultdict(float))
            self._last = {}
            return
        is_aec = isinstance(self._loop.adapter, Aec)
        rewards = self._loop.adapter.env.rewards if is_aec else timestep.agent_rewards
        for agent, reward in rewards.items() if isinstance(rewards, Mapping) else ():
            if isinstance(reward, Real):
                now, before = float(reward), self._last.get(agent, 0.0)
                self._payouts["positive"][agent] += now > 0 >= before
                self._payouts["negative"][agent] += now < 0 <= before
                self._sizes[-1][agent] += abs(now)
                self._last[agent] = now

    def result(self, coverage: Coverage) -> Result:
        if not (groups := self._like_agents()):
            return Result(skipped="it has no two agents with one role", applies=False)
        if not self._loop.actor.makes_up_actions:
            return Result(skipped="only under random play do all agents play alike", applies=False)
        for agents in groups:
            if text := self._only_one_is_paid(agents) or self._one_always_leads(agents):
                return Result(codes.AGENT_IMBALANCE, f"Under random play, {text}.")
        return Result()

    def _like_agents(self) -> list[list[Any]]:
        """Group the agents that were always there by their spaces, and by their names' stems."""
        env, groups = self._loop.adapter.env, defaultdict[object, list[Any]](list)
        played = [sizes for sizes in self._sizes if sizes]
        for agent in played[0] if played else ():
            if all(agent in sizes for sizes in played):
                spaces = (env.observation_space(agent), env.action_space(agent))
                role = _NUMBERING.sub("", str(agent)), *map(wrappers.space_text, spaces)
                groups[role].append(agent)
        return [agents for agents in groups.values() if len(agents) > 1]

    def _only_one_is_paid(self, agents: list[Any]) -> str | None:
        for sign, payouts in self._payouts.items():
            paid = [agent for agent in agents if payouts[agent]]
            is_often = len(paid) == 1 and payouts[paid[0]] >= LEAST_PAYOUTS
            if is_often and len(self._sizes) >= LEAST_EPISODES:
                others = listed((str(agent) for agent in agents if agent != paid[0]), 4)
                return (
                    f"{paid[0]} got a {sign} reward {payouts[paid[0]]:,} times, and {others} never"
                )
        return None

    def _one_always_leads(self, agents: list[Any]) -> str | None:
        episodes = [sizes for sizes in self._sizes if any(sizes.get(agent) for agent in agents)]
        totals = {agent: sum(sizes[agent] for sizes in episodes) for agent in agents}
        first, second, *_ = sorted(agents, key=totals.__getitem__, reverse=True)
        leads = sum(sizes[first] > sizes[second] for sizes in episodes)
        if leads == len(episodes) >= LEAST_LEADS and totals[first] >= LEAD * totals[second]:
            return (
                f"the rewards of {first} were the largest in all {leads:,} episodes: "
                f"{totals[first]:.3g} in all, against {totals[second]:.3g} for {second}"
            )
        return None
