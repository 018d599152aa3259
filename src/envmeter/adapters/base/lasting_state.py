"""Holds still the state that standard wrappers keep across resets on purpose.

Seeded play under such wrappers never repeats, which would look like a fault and hide real ones.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from envmeter.adapters.base import wrappers

_STATISTICS = ("obs_rms", "return_rms", "ret_rms")
"""Where the normalisers of Gymnasium, Gym and Stable-Baselines3 keep their running means."""


def hold_still(env: Any) -> list[str]:
    """Freeze running statistics, and let a seed start a new game. Name the wrappers changed."""
    names = []
    for layer in _all_layers(env):
        statistics = list(_statistics_of(layer))
        for running in statistics:
            running.update = _skip_update
        if counts_lives := wrappers.own_attribute(layer, "was_real_done") is not None:
            layer.reset = partial(_new_game_if_seeded, layer)
        if statistics or counts_lives:
            names.append(type(layer).__name__)
    return list(dict.fromkeys(names))


def made_still(make: Callable[[], Any]) -> Any:
    hold_still(env := make())
    return env


def note(names: list[str]) -> list[str]:
    """Return what a report has to say about it, if anything."""
    text = (
        f"These wrappers keep state across resets on purpose, which was held still to test the "
        f"environment under them: {', '.join(names)}."
    )
    return [text] if names else []


def _all_layers(env: Any) -> Iterator[Any]:
    """Yield the wrappers, and those of each row of a vector that steps them in this process."""
    yield from (layers := wrappers.layers(env))
    rows = wrappers.own_attribute(layers[-1], "envs")
    for row in rows if isinstance(rows, list | tuple) else ():
        yield from wrappers.layers(row)


def _statistics_of(layer: Any) -> Iterator[Any]:
    for name in _STATISTICS:
        held = wrappers.own_attribute(layer, name)
        parts = held.values() if isinstance(held, Mapping) else [held]
        yield from (part for part in parts if hasattr(part, "update") and hasattr(part, "var"))


def _skip_update(batch: Any) -> None:
    pass


def _new_game_if_seeded(layer: Any, **arguments: Any) -> Any:
    """Atari's `EpisodicLifeEnv` ends an episode at a lost life, and its reset only plays on."""
    layer.was_real_done |= arguments.get("seed") is not None
    return type(layer).reset(layer, **arguments)
