"""Reads and seeds random generators: the global ones of the process, and an environment's own."""

import ctypes
import random
import sys
from collections import deque
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import Any

from envmeter.adapters.base import wrappers
from envmeter.play import values

MOST_OBJECTS = 20_000
# The module whose generator it is -> the names of the functions that read and that seed it.
_GLOBAL = {
    "random": ("getstate", "seed"),
    "numpy.random": ("get_state", "seed"),
    "torch": ("get_rng_state", "manual_seed"),
}


def loaded() -> list[str]:
    """Name the modules with a global generator that this process has imported."""
    return [name for name in _GLOBAL if name in sys.modules]


def global_states() -> dict[str, str]:
    """Return a digest of the state of each global generator, by the name of its module."""
    return {name: _digest(getattr(sys.modules[name], _GLOBAL[name][0])()) for name in loaded()}


def changed_since(states: dict[str, str]) -> list[str]:
    return [name for name, state in global_states().items() if states.get(name) != state]


def seed_globals(names: Iterable[str], seed: int) -> None:
    for name in names:
        getattr(import_module(name), _GLOBAL[name][1])(seed)


def within(env: Any) -> list[Any]:
    """Find the generators that an environment holds, also in its parts, the nearest first."""
    generators, waiting, seen = [], deque([env]), {id(env)}
    while waiting:
        value = waiting.popleft()
        if _is_torchs(value) or _is_pythons_or_numpys(value):
            generators.append(value)
            continue
        if isinstance(value, dict | list | tuple):
            parts = value.values() if isinstance(value, dict) else value
        else:
            is_code = isinstance(value, type | ModuleType)
            parts = () if is_code else getattr(value, "__dict__", {}).values()
        for part in parts:
            if id(part) not in seen and len(seen) < MOST_OBJECTS:
                seen.add(id(part))
                waiting.append(part)
    return generators


def seed_all(held: list[Any], seed: int) -> None:
    """Seed the global generators, C's, and those of `within`, each in its own way."""
    seed_globals(loaded(), seed)
    ctypes.CDLL(None).srand(seed)
    for own_seed, generator in enumerate(held, seed * MOST_OBJECTS + 1):
        if _is_torchs(generator):
            generator.manual_seed(own_seed)
        elif bits := getattr(generator, "bit_generator", None):
            bits.state = type(bits)(own_seed).state
        else:
            generator.seed(own_seed % 2**32)


def _is_torchs(value: Any) -> bool:
    return type(value).__name__ == "Generator" and type(value).__module__.startswith("torch")


def _is_pythons_or_numpys(value: Any) -> bool:
    numpy = sys.modules.get("numpy.random")
    return isinstance(
        value, (random.Random, *((numpy.Generator, numpy.RandomState) if numpy else ()))
    )


def held_by(env: Any) -> dict[str, tuple[Any, str]]:
    """Find each generator that the environment holds, with a digest of its state."""
    owners = [getattr(layer, "__dict__", {}) for layer in wrappers.layers(env)]
    held = {name: (value, _state(value)) for owner in owners for name, value in owner.items()}
    return {name: (value, _digest(state)) for name, (value, state) in held.items() if state}


def _state(value: Any) -> Any:
    if isinstance(value, random.Random):
        return value.getstate()
    if type(value).__module__.startswith("numpy.random"):
        if hasattr(value, "bit_generator"):
            return value.bit_generator.state
        return value.__getstate__()
    return None


def _digest(state: Any) -> str:
    """Python's own state holds a tuple of 625 integers, which is quicker to hash as a whole."""
    is_pythons = isinstance(state, tuple) and isinstance(state[1], tuple)
    return values.digest_of_leaves((hash(state[1]), state[2]) if is_pythons else state)
