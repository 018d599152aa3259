"""Lists the actions to try in a space. For a composite action, each choice sets one component."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import islice
from operator import getitem
from typing import Any

from envmeter.adapters.base import wrappers
from envmeter.adapters.base.actions import as_gymnasium_mask
from envmeter.engine.tasks.offered import listing
from envmeter.errors import UsageError
from envmeter.play.actors import ListActor
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest

MOST_CHOICES = 10_000


@dataclass(frozen=True)
class Choice:
    name: str
    make: Callable[[Any], Any]
    """Builds the action from a random legal one, which all choices at a state share."""
    allowed: Callable[[Any], bool] = lambda mask: True
    is_fixed: bool = False
    """Whether it is one fixed action, which random play could also draw."""


def choices(loop: EpisodeLoop) -> list[Choice]:
    if isinstance(listed := loop.actor.at_random, ListActor):
        return [_fixed(name, action) for name, action in listed.named(loop.env).items()]
    space_choices = list(islice(_space_choices(loop.action_space(), ""), MOST_CHOICES + 1))
    if not 0 < len(space_choices) <= MOST_CHOICES:
        problem = f"This action space cannot be reduced to 1 to {MOST_CHOICES:,} choices."
        raise UsageError(f"{problem} List the actions to try with --actions.")
    names = _names(loop.env) if space_choices[0].is_fixed else []
    if len(names) == len(space_choices):
        repeated = {name for name, count in Counter(names).items() if count > 1}
        return [
            replace(choice, name=f"{name} ({choice.name})" if name in repeated else name)
            for name, choice in zip(names, space_choices, strict=True)
        ]
    return space_choices


def legal(loop: EpisodeLoop, choices: list[Choice]) -> list[int]:
    if isinstance(loop.actor.at_random, ListActor) or (mask := loop.mask()) is None:
        return list(range(len(choices)))
    mask = as_gymnasium_mask(loop.action_space(), mask)
    return [index for index, choice in enumerate(choices) if choice.allowed(mask)]


def _fixed(name: str, action: Any, allowed: Callable[[Any], bool] = lambda mask: True) -> Choice:
    return Choice(name, lambda base: copy.copy(action), allowed, is_fixed=True)


def _names(env: Any) -> list[str]:
    """Read the action names from CompilerGym, Atari, MiniGrid or an `action_names` attribute."""
    for owner in (getattr(env, "action_space", None), *wrappers.layers(env)):
        for name in ("names", "action_names", "get_action_meanings", "actions"):
            if (names := listing(owner, name)) and all(isinstance(item, str) for item in names):
                return names
    return []


def _space_choices(space: Any, prefix: str) -> Iterator[Choice]:
    parts = getattr(space, "spaces", None)
    if isinstance(parts, Mapping | tuple | list):
        for key in parts if isinstance(parts, Mapping) else range(len(parts)):
            for choice in _space_choices(parts[key], f"{prefix}[{key}]"):
                yield _nested(key, choice)
    elif hasattr(space, "n") and not space.shape:
        start = int(getattr(space, "start", 0))
        for at in range(int(space.n)):
            name = f"{prefix}={start + at}" if prefix else str(start + at)
            yield _fixed(name, start + at, partial(_allows, (at,)))
    elif hasattr(space, "nvec") or hasattr(space, "n"):
        yield from _value_choices(space, prefix)
    elif hasattr(space, "low"):
        yield from _bound_choices(space, prefix)


def _value_choices(space: Any, prefix: str) -> Iterator[Choice]:
    import numpy as np

    sizes = np.broadcast_to(getattr(space, "nvec", 2), space.shape)
    starts = np.broadcast_to(getattr(space, "start", 0), space.shape)
    for index in np.ndindex(space.shape):
        for at in range(int(sizes[index])):
            value = int(starts[index]) + at
            choice = Choice(f"{prefix}{list(index)}={value}", partial(_with_item, index, value))
            masked = hasattr(space, "nvec")
            yield replace(choice, allowed=partial(_allows, (*index, at))) if masked else choice


def _bound_choices(space: Any, prefix: str) -> Iterator[Choice]:
    """Set one dimension to a bound, the others to mid-range. An infinite bound counts as 1 away."""
    import numpy as np

    low = np.broadcast_to(np.asarray(space.low, float), space.shape)
    high = np.broadcast_to(np.asarray(space.high, float), space.shape)
    low = np.where(np.isfinite(low), low, np.minimum(high, 0) - 1)
    high = np.where(np.isfinite(high), high, np.maximum(low, 0) + 1)
    middle = np.asarray((low + high) / 2).astype(space.dtype)
    for index in np.ndindex(space.shape):
        for word, bound in (("low", low), ("high", high)):
            name = f"{prefix}{list(index)}={word}"
            yield Choice(name, partial(_at_bound, index, bound[index], middle))


def _at_bound(index: Any, bound: Any, middle: Any, base: Any) -> Any:
    """Build the action when it is played: an array for each choice would take quadratic memory."""
    return _with_item(index, bound, middle)


def _allows(path: tuple[int, ...], mask: Any) -> bool:
    return bool(reduce(getitem, path, mask))


def _with_item(index: Any, value: Any, array: Any) -> Any:
    changed = copy.copy(array)
    changed[index] = value
    return changed


def _nested(key: Any, inner: Choice) -> Choice:
    def make(base: Any) -> Any:
        container = base if isinstance(base, dict) else list(base)
        changed = _with_item(key, inner.make(base[key]), container)
        return changed if isinstance(base, dict) else tuple(changed)

    return Choice(inner.name, make, lambda mask: mask[key] is None or inner.allowed(mask[key]))


def holds(action: Any, choice: Choice) -> bool:
    """Return whether an action makes this choice, whatever its other parts are."""
    return digest(choice.make(action)) == digest(action)
