"""Adds up an episode, a step at a time, into the figures that a search ranks it by."""

import math
from collections import defaultdict
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from envmeter.adapters.base import Outcome, tensors
from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.engine.search.results import Rollout
from envmeter.play.search import nearness
from envmeter.play.search.features import Features
from envmeter.play.search.nearness import Region

TIE_BREAK = 0.01


class Criteria(NamedTuple):
    """What all the episodes of a search are measured by."""

    success_keys: tuple[str, ...]
    features: Features
    scale: list[float]
    region: Region | None
    seeks_success: bool


class Tally:
    def __init__(self, seed: int, criteria: Criteria, *, in_detail: bool) -> None:
        self._seed, self._criteria, self._in_detail = seed, criteria, in_detail
        self._rewards: list[float] = []
        self._terms = defaultdict[str, float](float)
        self._visited: list[Any] = []
        self._success: bool | None = None
        self._at_success: list[float] = []
        self._non_finite_at: int | None = None
        self._terminated = False

    def add(self, outcome: Outcome) -> None:
        observation, reward, self._terminated, _, info = outcome[:5]
        if not math.isfinite(reward := _as_number(reward)):
            reward, self._non_finite_at = 0.0, self._non_finite_at or len(self._rewards) + 1
        self._rewards.append(reward)
        if self._criteria.seeks_success and observation is not UNKNOWN:
            self._visited.append(self._criteria.features(observation))
        if info and isinstance(info, Mapping):
            self._look_for_success(observation, info)
            if self._in_detail:
                for name, term in _reward_terms(info).items():
                    self._terms[name] += term

    def rollout(self, *, is_cut: bool) -> Rollout:
        return Rollout(
            self._seed,
            math.fsum(self._rewards),
            len(self._rewards),
            bool(self._terminated),
            self._success,
            is_cut,
            self._non_finite_at,
            self._at_success,
            distance=self._distance(),
            rewards=self._rewards if self._in_detail else [],
            terms=dict(self._terms),
        )

    def _distance(self) -> float:
        if self._success or not self._visited:
            return 0.0
        region, cells = (
            self._criteria.region,
            nearness.count_cells(self._visited, self._criteria.scale),
        )
        # Among one-hot observations all are equally far, so the places visited break ties.
        return (region.least_distance(self._visited) if region else 0.0) + TIE_BREAK / cells

    def _look_for_success(self, observation: Any, info: Mapping[Any, Any]) -> None:
        flags = [info[key] for key in self._criteria.success_keys if key in info]
        if self._success or not flags:
            return
        self._success = any(_as_number(flag) > 0 for flag in flags)
        if self._success and observation is not UNKNOWN:
            values = self._criteria.features(observation).tolist()
            if len(values) <= nearness.MOST_FEATURES and all(map(math.isfinite, values)):
                self._at_success = values


def _as_number(value: Any) -> float:
    """Several objectives count by their sum."""
    if isinstance(value, (float, Real)) or value is None:
        return float(value or 0.0)
    import numpy as np

    return float(np.sum(tensors.to_host(value)))


def _reward_terms(info: Mapping[Any, Any], prefix: str = "") -> dict[str, float]:
    terms: dict[str, float] = {}
    for key, value in info.items():
        name = f"{prefix}{key}"
        if "rew" in name.lower() and isinstance(value, Mapping) and not prefix:
            terms |= _reward_terms(value, f"{name}.")
        elif "rew" in name.lower() and isinstance(value, Real) and math.isfinite(value):
            terms[name] = float(value)
    return terms
