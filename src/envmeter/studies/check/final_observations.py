"""Finds a vector that resets within the step, and loses the last observation of an episode."""

from dataclasses import dataclass
from typing import Any

from envmeter.adapters.base import Adapter
from envmeter.adapters.base.tensors import to_host
from envmeter.adapters.base.vector import Vector
from envmeter.play.episodes import TimeStep
from envmeter.play.values import digest, leaves

LEAST_COPIES = 3
"""This many final observations in a row do not equal the next episode's first by chance."""


@dataclass(frozen=True)
class Loss:
    text: str
    truncated: bool
    """Whether an episode was truncated. Only then is a value learnt from its last observation."""
    by_design: bool = False
    remedy: str | None = None


class FinalObservations:
    def __init__(self, adapter: Adapter) -> None:
        self._vector = adapter if isinstance(adapter, Vector) else None
        self._ends = self._missing = self._copies = self._rewarded_after = 0
        self._truncated = self._changes = False
        self._just_ended: list[int] = []
        self._last = ""
        self._misshapen = 0

    def look_at(self, timestep: TimeStep) -> None:
        if self._vector is None or timestep.flags is None:
            return
        observation, rewards = timestep.outcome.observation, to_host(timestep.outcome.reward)
        # A call that only resets an environment gives it no reward.
        self._rewarded_after += any(rewards[index].any() for index in self._just_ended)
        self._changes |= timestep.step > 1 and digest(observation) != self._last
        self._last = digest(observation)
        self._just_ended = timestep.ended_rows
        self._truncated |= bool(timestep.flags[1].any())
        for index in self._just_ended:
            final = self._vector.final_observation(timestep.outcome.info, index)
            self._ends += 1
            self._missing += final is None
            if final is not None:
                self._copies += _is_row(final, observation, index)
                self._misshapen += not _has_form_of_row(final, observation)

    def loss(self) -> Loss | None:
        if self._vector is None or not (self._vector.resets_within_step or self._rewarded_after):
            return None
        if reason := self._vector.without_final_observations:
            return Loss(reason, self._truncated, by_design=True)
        how = "The vector resets within the step"
        if not self._vector.resets_within_step:
            how += " (it says otherwise, but gives a reward on the next call)"
        if self._missing:
            fault = f"for {self._missing} of {self._ends} episodes its info has no last observation"
        elif self._misshapen:
            fault = "the last observations in its info have other keys or shapes than the rest"
            remedy = "Transform them as the other observations are transformed."
            return Loss(f"{how}, and {fault}.", self._truncated, remedy=remedy)
        elif self._copies == self._ends >= LEAST_COPIES and self._changes:
            fault = f"all {self._ends} last observations in its info are the next episode's first"
        else:
            return None
        return Loss(f"{how}, and {fault}.", self._truncated)


def _is_row(single: Any, batch: Any, index: int) -> bool:
    rows = [digest(leaf[index]) for _, leaf in leaves(batch) if getattr(leaf, "ndim", 0)]
    return rows == [digest(leaf) for _, leaf in leaves(single)]


def _has_form_of_row(single: Any, batch: Any) -> bool:
    shapes = {path: tuple(getattr(leaf, "shape", ())) for path, leaf in leaves(single)}
    arrays = ((path, leaf) for path, leaf in leaves(batch) if getattr(leaf, "ndim", 0))
    return all(shapes.get(path) == leaf.shape[1:] for path, leaf in arrays)
