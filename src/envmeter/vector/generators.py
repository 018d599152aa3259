"""Gives each worker random streams of its own, which the trainer's seeds decide."""

import gc
import hashlib
import random
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from envmeter.vector import own_code

Generator = random.Random | np.random.Generator | np.random.RandomState
_NOT_SEARCHED = {*sys.stdlib_module_names, "numpy", "scipy", "torch", "sympy", "hypothesis"}
"""The generators of these packages are the global ones, or have no part in an environment."""
_CODE = (type, ModuleType, FunctionType)
_DEPTH, _MOST_PER_LEVEL = 4, 100_000


class GlobalSeeds(NamedTuple):
    """For each global generator, a digest of its state in the trainer."""

    python: bytes
    numpy: bytes
    torch: bytes


def from_trainer() -> GlobalSeeds:
    """Derive seeds from the trainer's global generators, without changing what they draw next.

    Each call gives other seeds, until the trainer seeds its generators again. To do so, it keeps a
    counter in the low bits of a Mersenne Twister's first word, which do not affect the output.
    """
    version, (first, *words), spare = random.getstate()
    if words[-1]:  # At position 0, which no draw leaves, that word is still to be used.
        random.setstate((version, (_increment_counter(first), *words), spare))
    numpy_state = np.random.get_state(legacy=False)
    numpy_seed = _digest(_with_arrays_as_bytes(numpy_state))
    if numpy_state["bit_generator"] == "MT19937" and numpy_state["state"]["pos"]:
        numpy_state["state"]["key"][0] = _increment_counter(int(numpy_state["state"]["key"][0]))
        np.random.set_state(numpy_state)
    torch = sys.modules.get("torch")
    torch_state = torch.get_rng_state().numpy().tobytes() if torch else b""
    return GlobalSeeds(_digest((first, words)), numpy_seed, _digest((numpy_seed, torch_state)))


def seed_globals(seeds: GlobalSeeds, salt: object) -> None:
    """In a worker: seed its global generators. `salt` sets it apart from the other workers."""
    random.seed(_derive_seed(seeds.python, salt))
    np.random.seed(_derive_seed(seeds.numpy, salt))
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(_derive_seed(seeds.torch, salt))  # The CPU's alone.


def is_generator(value: object) -> bool:
    # `isinstance` would make a lazy proxy load its object, so only the type is checked.
    return issubclass(type(value), Generator) and type(value) is not random.SystemRandom


def in_modules() -> Iterator[Generator]:
    """Yield the generators that loaded modules hold, at their top level or in their classes.

    In the user's own modules, it also looks into containers and objects.
    """
    user_modules = own_code.modules()
    global_generators = (random.random.__self__, np.random.random.__self__)  # type: ignore[attr-defined]
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in _NOT_SEARCHED:
            continue
        values = list(getattr(module, "__dict__", {}).values())
        classes = [value for value in values if issubclass(type(value), type)]
        values += [
            member
            for kind in classes
            if vars(kind).get("__module__") == name
            for member in vars(kind).values()
        ]
        if name in user_modules or name == "__main__":
            values += _nested_objects(values)
        yield from (
            value
            for value in values
            if is_generator(value) and not any(value is g for g in global_generators)
        )


def _nested_objects(values: list[Any]) -> list[Any]:
    """List the objects that these values refer to, down to `_DEPTH` levels."""
    referents: list[Any] = []
    for _ in range(_DEPTH):
        holders = [value for value in values if not issubclass(type(value), _CODE)]
        referents += (values := gc.get_referents(*holders)[:_MOST_PER_LEVEL])
    return referents


def state_of(generator: Generator) -> bytes:
    """Return a digest of a generator's state."""
    if isinstance(generator, random.Random):
        return _digest(generator.getstate())
    if isinstance(generator, np.random.RandomState):
        return _digest(_with_arrays_as_bytes(generator.get_state(legacy=False)))
    return _digest(_with_arrays_as_bytes(generator.bit_generator.state))


def branch(generator: Generator, salt: object) -> None:
    """Reseed a generator in place, with a seed derived from its state and the salt."""
    seed = _derive_seed(state_of(generator), salt)
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)


def _increment_counter(word: int) -> int:
    """Add 1 to the low 31 bits of a word, and keep its top bit."""
    return word & 2**31 | (word + 1) % 2**31


def _with_arrays_as_bytes(state: Any) -> Any:
    """Replace the arrays in a NumPy generator's state with bytes, since `repr` may shorten them."""
    if isinstance(state, dict):
        return {name: _with_arrays_as_bytes(part) for name, part in state.items()}
    return state.tobytes() if isinstance(state, np.ndarray) else state


def _digest(state: object) -> bytes:
    return hashlib.sha256(repr(state).encode()).digest()


def _derive_seed(state: bytes, salt: object) -> int:
    return int.from_bytes(_digest((state, salt))[:4], "little")
