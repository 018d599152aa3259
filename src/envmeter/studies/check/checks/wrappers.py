"""Checks that each wrapper passes on the endings and the rewards of the layer inside it."""

from collections import defaultdict
from dataclasses import replace
from numbers import Real

from envmeter.model import codes
from envmeter.model.coverage import Coverage
from envmeter.play.differences import Evidence, Place
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check import layer_taps
from envmeter.studies.check.layer_taps import Returned
from envmeter.studies.check.results import NO_WRAPPERS, Result
from envmeter.studies.check.watcher import BaseWatcher

_HAZARD_REMEDY = "Unless that is meant, stop at the episode's end, and add up all the rewards."


class Watcher(BaseWatcher):
    code = codes.WRAPPER_MISMATCH

    def __init__(self, loop: EpisodeLoop) -> None:
        super().__init__(loop)
        self._steps = defaultdict[int, list[Returned]](list)
        """By depth, what a layer has returned within the current step of the one around it."""
        self._names = layer_taps.tap(loop.adapter.env, self._on_step, self._on_reset)
        self._wrong: str | None = None
        self._odd: str | None = None
        self._hazard: Evidence | None = None

    def fault_in(self, timestep: TimeStep) -> str | None:
        if self._odd and self._hazard is None:
            self._hazard = Evidence(Place.of(timestep), self._odd)
        return self._wrong

    def result(self, coverage: Coverage) -> Result:
        if len(self._names) == 1:
            return NO_WRAPPERS
        if self.fault or self._hazard is None:
            return super().result(coverage)
        self.fault = self._hazard
        return replace(super().result(coverage), harmless=True, remedy=_HAZARD_REMEDY)

    def _on_reset(self, depth: int) -> None:
        self._steps.pop(depth, None)
        self._steps.pop(depth + 1, None)  # A wrapper may take steps of its own in a reset.

    def _on_step(self, depth: int, outer: Returned) -> None:
        self._steps[depth] += [outer] if depth else []
        if inner := self._steps.pop(depth + 1, None):
            name = self._names[depth]
            if text := _changed_ending(inner[-1], outer):
                self._wrong = self._wrong or f"{name} {text}"
            elif text := _hidden_ending(inner, outer) or _dropped_rewards(inner, outer):
                self._odd = self._odd or f"{name} {text}"


def _changed_ending(inner: Returned, outer: Returned) -> str | None:
    """A wrapper may add an ending of either kind. It must not lose or swap those that it gets."""
    import numpy as np

    if np.shape(inner.terminated) != np.shape(outer.terminated):
        return None
    (was_terminated, was_truncated), (terminated, truncated) = (
        np.array(layer[1:3], bool) for layer in (inner, outer)
    )
    if (lost := was_truncated & ~was_terminated & ~truncated).any():
        becomes = "a termination" if (lost & terminated).any() else "no ending"
        return f"turns a truncation into {becomes}"
    if (was_terminated & ~terminated & truncated & ~was_truncated).any():
        return "turns a termination into a truncation"
    return None


def _hidden_ending(inner: list[Returned], outer: Returned) -> str | None:
    if getattr(outer.terminated, "ndim", 0):  # A vector goes on by itself.
        return None
    ends = [bool(step.terminated or step.truncated) for step in inner]
    if any(ends[:-1]):
        return "goes on stepping after the episode has ended"
    return "hides a termination" if ends[-1] and not (outer.terminated or outer.truncated) else None


def _dropped_rewards(inner: list[Returned], outer: Returned) -> str | None:
    """Return a text if it repeats an action, and gives only the last of the rewards."""
    rewards = [step.reward for step in inner]
    if not all(isinstance(reward, Real) for reward in (*rewards, outer.reward)):
        return None
    is_last_alone = outer.reward == rewards[-1] != sum(rewards)
    if is_last_alone and len(set(rewards)) > 1 and outer.reward != max(rewards):
        return f"returns only the last reward of the {len(rewards)} steps that it takes"
    return None
