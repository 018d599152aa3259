"""Checks that each observation lies in its space, and notes values that are constant or huge."""

from dataclasses import replace
from typing import Any

from envmeter.adapters.base.tensors import all_to_host, is_tensor
from envmeter.engine.analysis import listed
from envmeter.model import Code, codes
from envmeter.model.coverage import Coverage
from envmeter.model.figures import counted
from envmeter.play.differences import first_true, short, values_of
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check.checks.finite import non_finite
from envmeter.studies.check.ranges import Ranges
from envmeter.studies.check.results import Note, Result
from envmeter.studies.check.watcher import BaseWatcher

LEAST_STEPS = 100
"""With fewer, it means nothing that a value never changed."""


class Watcher(BaseWatcher):
    code = codes.OUT_OF_SPACE

    def __init__(self, loop: EpisodeLoop) -> None:
        super().__init__(loop)
        self._ranges, self._has_space = Ranges(batched=loop.batcher is not None), False

    def __call__(self, timestep: TimeStep) -> None:
        super().__call__(timestep)
        self._ranges.add(timestep.outcome.observation)

    def fault_in(self, timestep: TimeStep) -> str | None:
        observation, space = timestep.outcome.observation, self.loop.observation_space()
        if not hasattr(space, "contains"):
            return None
        parts = observation.values() if isinstance(observation, dict) else [observation]
        if any(map(is_tensor, parts)):
            observation = all_to_host(observation)
        self._has_space = True
        if space.contains(observation) or non_finite(values_of(timestep)):  # NaN has its own check.
            return None
        return _why_outside(space, observation, "observation")

    def result(self, coverage: Coverage) -> Result:
        if not self._has_space:
            return Result(skipped="it declares no space for its observations", applies=False)
        notes = []
        if (
            (constant := self._ranges.constant())
            and coverage.episodes
            and coverage.steps >= LEAST_STEPS
        ):
            text = (
                f"These never changed in {counted(coverage.steps, 'step')}: {listed(constant, 6)}. "
                "A sensor may be dead, or this play may not reach what changes it."
            )
            notes.append(Note(Code("constant-observation"), text))
        if largest := self._ranges.too_large():
            text = f"{largest}. Networks learn best from values near 1: scale or normalise it."
            notes.append(Note(Code("observation-scale"), text))
        return replace(super().result(coverage), notes=tuple(notes))


def _why_outside(space: Any, value: Any, path: str) -> str:
    parts = getattr(space, "spaces", None)
    if isinstance(parts, dict) and isinstance(value, dict) and parts.keys() != value.keys():
        return f"{path} has the keys {list(value)}, and its space {list(parts)},"
    if parts is not None and isinstance(value, dict | tuple | list) and len(parts) == len(value):
        for key in parts if isinstance(parts, dict) else range(len(parts)):
            if not parts[key].contains(value[key]):
                return _why_outside(parts[key], value[key], f"{path}[{key!r}]")
    if hasattr(space, "low") and hasattr(value, "dtype"):
        if value.shape != tuple(space.shape):
            return f"{path} has the shape {value.shape}, and its space {tuple(space.shape)}"
        if (index := first_true(~((value >= space.low) & (value <= space.high)))) is not None:
            bounds = (space.low, space.high)
            low, high = (bound[index] if getattr(bound, "ndim", 0) else bound for bound in bounds)
            return f"{path}{list(index) or ''} is {value[index]:g}, outside [{low:g}, {high:g}],"
        return f"{path} is {value.dtype}, and its space {space.dtype},"
    return f"{path} is {short(value)}, which {short(space)} does not hold,"
