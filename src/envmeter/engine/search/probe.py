"""The worker side of a search: plays policies on one environment, and sums up their episodes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, islice
from numbers import Real
from typing import Any

from envmeter.adapters.base import tensors
from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.engine.search.results import Rollout
from envmeter.errors import Unsupported
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.search import features, nearness, outputs
from envmeter.play.search.nearness import Region
from envmeter.play.search.policy import Layout, Policy, Weights
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe

SUCCESS_KEYS = ("is_success", "success")
LOOK_STEPS = 2000
"""The steps of random play by which the observation is standardised."""


class SearchProbe(EnvProbe):
    def build(self, index: int, horizon: int, success_key: str | None) -> None:
        self.load()
        self.add_instance(Instance(index))
        adapter = self.identified()[1]
        self.loop = self.one_row_loop(adapter)
        self.horizon, self._success_keys = horizon, (success_key,) if success_key else SUCCESS_KEYS
        self.channel.enter("step")

    def find_layout(self, seed: int) -> Layout:
        import numpy as np

        first = self.loop.reset(Episode(seed, seed)).outcome.observation
        actions = outputs.outputs_of(self.loop.action_space())
        if not (inputs := list(features.inputs_of(first, self.loop.observation_space()))):
            raise Unsupported("a search needs an observation that holds numbers")
        read, is_masked = features.Features(inputs), self.loop.mask() is not None
        played = (step for number in count(seed) for step in self._at_random(number))
        known = (step for step in played if step.outcome.observation is not UNKNOWN)
        seen = np.array([read(step.outcome.observation) for step in islice(known, LOOK_STEPS)])
        seen = np.where(np.isfinite(seen), seen, 0.0)
        is_one_hot = np.repeat(
            [part.kind == "one-hot" for part in inputs], [p.size for p in inputs]
        )
        mean = np.where(is_one_hot, 0.0, seen.mean(0))
        scale = np.where(is_one_hot | (seen.std(0) < 1e-8), 1.0, seen.std(0))
        return Layout(inputs, actions, mean.tolist(), scale.tolist(), is_masked)

    def use(self, layout: Layout, region: Region | None) -> None:
        self.layout, self._features, self._region = layout, features.Features(layout.inputs), region

    def play(
        self, policies: list[Weights | None], seeds: list[int], in_detail: bool = False
    ) -> list[list[Rollout]]:
        """Play each policy from each seed. None stands for random actions."""
        played = []
        for weights in policies:
            policy = Policy(self.layout, weights) if weights else None
            episodes = (self.timesteps(policy, seed) for seed in seeds)
            played.append([self.summed_up(steps, in_detail=in_detail) for steps in episodes])
        return played

    def timesteps(self, policy: Policy | None, seed: int) -> Iterator[TimeStep]:
        if policy is None:
            yield from self._at_random(seed)
            return
        yield self.loop.reset(Episode(seed, seed))
        yield from self.loop.steps(self._choices(policy), self.horizon)

    def summed_up(self, timesteps: Iterator[TimeStep], *, in_detail: bool) -> Rollout:
        last = next(timesteps)
        rewards, terms, seen = [], defaultdict[str, float](float), []
        success, at_success, non_finite_at = None, [], None
        for last in timesteps:
            observation, reward, _, _, info = last.outcome[:5]
            if not math.isfinite(reward := _as_number(reward)):
                reward, non_finite_at = 0.0, non_finite_at or last.step
            rewards.append(reward)
            if self._region and observation is not UNKNOWN:
                seen.append(self._features(observation))
            if info and isinstance(info, Mapping):
                if not success and (
                    flags := [info[key] for key in self._success_keys if key in info]
                ):
                    success = any(flags)
                    at_success = self._sample(observation) if success else []
                for name, term in _reward_terms(info).items() if in_detail else ():
                    terms[name] += term
            if last.ends:
                break
        return Rollout(
            last.seed,
            math.fsum(rewards),
            len(rewards),
            bool(last.outcome.terminated),
            success,
            is_cut=not last.ends,
            non_finite_at=non_finite_at,
            at_success=at_success,
            distance=self._region.least_distance(seen)
            if self._region and seen and not success
            else 0.0,
            rewards=rewards if in_detail else [],
            terms=dict(terms),
        )

    def _sample(self, observation: Any) -> list[float]:
        if observation is UNKNOWN or len(self.layout.mean) > nearness.MOST_FEATURES:
            return []
        values: list[float] = self._features(observation).tolist()
        return values if all(map(math.isfinite, values)) else []

    def _at_random(self, seed: int) -> Iterator[TimeStep]:
        yield self.loop.reset(Episode(seed, seed))
        yield from self.loop.steps((self.loop.sample() for _ in count()), self.horizon)

    def _choices(self, policy: Policy) -> Iterator[Any]:
        loop, is_masked = self.loop, self.layout.is_masked
        convert = tensors.actions_like(loop.last.outcome.observation)
        while True:
            yield convert(policy(loop.last.outcome.observation, loop.mask() if is_masked else None))


def _as_number(reward: Any) -> float:
    """Several objectives count by their sum."""
    if isinstance(reward, Real) or reward is None:
        return float(reward or 0.0)
    import numpy as np

    return float(np.sum(tensors.to_host(reward)))


def _reward_terms(info: Mapping[Any, Any], prefix: str = "") -> dict[str, float]:
    terms: dict[str, float] = {}
    for key, value in info.items():
        name = f"{prefix}{key}"
        if "rew" in name.lower() and isinstance(value, Mapping) and not prefix:
            terms |= _reward_terms(value, f"{name}.")
        elif "rew" in name.lower() and isinstance(value, Real) and math.isfinite(value):
            terms[name] = float(value)
    return terms
