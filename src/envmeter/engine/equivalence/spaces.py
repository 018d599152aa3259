"""Describes a side's spaces in terms that all libraries share, and compares two descriptions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from envmeter.model import Json
from envmeter.play import portable_actions, values

UNBOUNDED = 1e30
"""Libraries write "no bound" as infinity, or as the largest float."""
LONGEST_BOUNDS = 64


def of_observations(space: Any) -> Json:
    """Return the bounds of each part of a space, or None for a part of an unknown kind."""
    parts = getattr(space, "spaces", None)
    if isinstance(parts, Mapping | tuple | list):
        keys = sorted(parts, key=str) if isinstance(parts, Mapping) else range(len(parts))
        return {"parts": {str(key): of_observations(parts[key]) for key in keys}}
    if (bounds := portable_actions.bounds_of(space)) is None:
        return None
    return {"low": _bound(bounds[0]), "high": _bound(bounds[1])}


def difference(base: Json, new: Json, name: str) -> str | None:
    """Describe the first bound that differs. Other fields and shapes show in the data itself."""
    if not base or not new or base.keys() != new.keys():
        return None
    if "parts" in base:
        shared = (key for key in base["parts"] if key in new["parts"])
        texts = (difference(base["parts"][k], new["parts"][k], f"{name}.{k}") for k in shared)
        return next(filter(None, texts), None)
    for key, word in (("low", "lower"), ("high", "upper")):
        if (a := base[key]) == (b := new[key]):
            continue
        count = max(len(a), len(b))
        if {len(a), len(b)} - {1, count}:
            return None
        pairs = enumerate(zip(a * (count // len(a)), b * (count // len(b)), strict=True))
        for index, (one, other) in pairs:
            if one != other:
                element = f"{name}[{index}]" if count > 1 else name
                return f"the {word} bound of {element} is {one} against {other}"
    return None


def _bound(bound: Any) -> list[str]:
    """Return one text for each element, or a single one if they are all alike or too many."""
    bound = np.where(np.abs(bound) >= UNBOUNDED, np.copysign(np.inf, bound), bound).ravel() + 0.0
    if len(np.unique(bound)) == 1:
        bound = bound[:1]
    if not 0 < len(bound) <= LONGEST_BOUNDS:
        return [f"{len(bound):,} values with the digest {values.digest(bound)}"]
    return [f"{number:.6g}" for number in bound]
