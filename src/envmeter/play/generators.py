"""Reads and seeds random generators: the global ones of the process, and an environment's own."""

import ctypes
import random
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from envmeter.adapters.base import wrappers
from envmeter.play import values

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


def seed_all(env: Any, seed: int) -> None:
    """Seed every generator in sight: the global ones, C's, and those that the environment holds."""
    seed_globals(loaded(), seed)
    ctypes.CDLL(None).srand(seed)
    for layer in wrappers.layers(env):
        for value in getattr(layer, "__dict__", {}).values():
            if type(value).__name__ == "Generator" and hasattr(value, "manual_seed"):
                value.manual_seed(seed)
            elif _state(value) and (bits := getattr(value, "bit_generator", None)):
                bits.state = type(bits)(seed).state
            elif _state(value) and hasattr(value, "seed"):
                value.seed(seed)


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
