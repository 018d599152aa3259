"""Checks that each observation lies in its space, and notes values that are constant or huge."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from envmeter.adapters.base.tensors import all_to_host, is_tensor
from envmeter.engine.analysis import listed
from envmeter.model import Code, codes
from envmeter.model.coverage import Coverage
from envmeter.model.figures import counted
from envmeter.play.differences import Evidence, Place, first_true, short, values_of
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check.checks.finite import non_finite
from envmeter.studies.check.ranges import Ranges
from envmeter.studies.check.results import Note, Result
from envmeter.studies.check.watcher import BaseWatcher

LEAST_STEPS = 100
"""With fewer, it means nothing that a value never changed."""
ROUNDING = 1e-5
"""A value that passes its bound by less than this share of it, or of 1, was only rounded."""
SLIGHT = 0.01
"""Nor does it matter by less than this share, unless the bounds are nearer to each other."""
_ROUNDED = "So little harms no learner, and may be rounding. Clip the value to quiet strict tools."
_OTHER_TYPE = "Vectors and buffers cast it without harm, but a network may refuse it. Cast it."


class Watcher(BaseWatcher):
    code = codes.OUT_OF_SPACE

    def __init__(self, loop: EpisodeLoop) -> None:
        super().__init__(loop)
        self._ranges, self._has_space = Ranges(batched=loop.batcher is not None), False
        self._hazard: Result | None = None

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
        for text, remedy in _why_outside(space, observation, "observation"):
            if remedy is None:
                return text
            evidence = f"In seeded play, {Evidence(Place.of(timestep), text)}."
            self._hazard = self._hazard or Result(self.code, evidence, remedy=remedy, harmless=True)
        return None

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
        result = self._hazard if self._hazard and not self.fault else super().result(coverage)
        return replace(result, notes=tuple(notes))


def _why_outside(space: Any, value: Any, path: str) -> Iterator[tuple[str, str | None]]:
    """Describe each part that lies outside. One that does no harm comes with its own remedy."""
    parts = getattr(space, "spaces", None)
    is_container = parts is not None and isinstance(value, dict | tuple | list)
    if isinstance(parts, dict) and isinstance(value, dict) and parts.keys() != value.keys():
        yield f"{path} has the keys {list(value)}, and its space {list(parts)},", None
    elif is_container and len(parts or ()) == len(value) and (outside := _outside(parts, value)):
        for key in outside:
            yield from _why_outside(space.spaces[key], value[key], f"{path}[{key!r}]")
    elif hasattr(space, "low") and hasattr(value, "dtype"):
        yield _why_outside_box(space, value, path)
    else:
        yield f"{path} is {short(value)}, which {short(space)} does not hold,", None


def _outside(parts: Any, value: Any) -> list[Any]:
    keys = parts if isinstance(parts, dict) else range(len(parts))
    return [key for key in keys if not parts[key].contains(value[key])]


def _why_outside_box(space: Any, value: Any, path: str) -> tuple[str, str | None]:
    import numpy as np

    if value.shape != tuple(space.shape):
        return f"{path} has the shape {value.shape}, and its space {tuple(space.shape)}", None
    other_type = f"{path} is {value.dtype}, and its space {space.dtype},"
    if value.dtype.kind not in "biuf":
        return other_type, None
    low, high = (np.broadcast_to(bound, value.shape) for bound in (space.low, space.high))
    nearest = np.clip(value.astype(float), low, high)
    size, width = np.maximum(abs(nearest), 1), high.astype(float) - low
    slack = np.maximum(ROUNDING * size, SLIGHT * np.minimum(size, width))
    is_far = abs(value - nearest) > (slack if np.dtype(space.dtype).kind == "f" else 0)
    if (index := first_true(is_far if is_far.any() else value != nearest)) is not None:
        digits = f"{value[index]:g}" if is_far.any() else repr(float(value[index]))
        text = f"{path}{list(index) or ''} is {digits}, outside [{low[index]:g}, {high[index]:g}],"
        return text, None if is_far.any() else _ROUNDED
    loses_nothing = np.dtype(space.dtype).kind == "f" or (value.astype(space.dtype) == value).all()
    return other_type, _OTHER_TYPE if loses_nothing else None
