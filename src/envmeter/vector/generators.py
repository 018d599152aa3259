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
_DEPTH, _MOST_A_LEVEL = 4, 100_000


class GlobalSeeds(NamedTuple):
    """For each global generator, a digest of its state in the trainer."""

    python: bytes
    numpy: bytes
    torch: bytes


def from_trainer() -> GlobalSeeds:
    """Derive seeds without drawing, so that the trainer gets the numbers that it would anyway.

    Each call gives other seeds, until the trainer seeds its generators anew. For that it counts in
    the low bits of a Mersenne Twister's first word, which are no part of the twister's real state.
    """
    version, (first, *words), spare = random.getstate()
    if words[-1]:  # At position 0, which no draw leaves, that word is still to be used.
        random.setstate((version, (_counted(first), *words), spare))
    numpy_state = np.random.get_state(legacy=False)
    numpy_seed = _digest(_text(numpy_state))
    if numpy_state["bit_generator"] == "MT19937" and numpy_state["state"]["pos"]:
        numpy_state["state"]["key"][0] = _counted(int(numpy_state["state"]["key"][0]))
        np.random.set_state(numpy_state)
    torch = sys.modules.get("torch")
    torch_state = torch.get_rng_state().numpy().tobytes() if torch else b""
    return GlobalSeeds(_digest((first, words)), numpy_seed, _digest((numpy_seed, torch_state)))


def seed_globals(seeds: GlobalSeeds, salt: object) -> None:
    """In a worker: seed its global generators. `salt` sets it apart from the other workers."""
    random.seed(_number(seeds.python, salt))
    np.random.seed(_number(seeds.numpy, salt))
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(_number(seeds.torch, salt))  # The CPU's alone.


def is_generator(value: object) -> bool:
    # By its type, since `isinstance` would wake a lazy proxy.
    return issubclass(type(value), Generator) and type(value) is not random.SystemRandom


def in_modules() -> Iterator[Generator]:
    """Yield the generators that loaded modules hold, at their top level or in their classes.

    In the user's own modules, it also looks into containers and objects.
    """
    own = own_code.modules()
    global_ones = (random.random.__self__, np.random.random.__self__)  # type: ignore[attr-defined]
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in _NOT_SEARCHED:
            continue
        values = list(getattr(module, "__dict__", {}).values())
        classes = [value for value in values if issubclass(type(value), type)]
        values += [
            v for c in classes if vars(c).get("__module__") == name for v in vars(c).values()
        ]
        if name in own or name == "__main__":
            values += _contents(values)
        yield from (v for v in values if is_generator(v) and not any(v is g for g in global_ones))


def _contents(values: list[Any]) -> list[Any]:
    found: list[Any] = []
    for _ in range(_DEPTH):
        holders = [value for value in values if not issubclass(type(value), _CODE)]
        found += (values := gc.get_referents(*holders)[:_MOST_A_LEVEL])
    return found


def state_of(generator: Generator) -> bytes:
    if isinstance(generator, random.Random):
        return _digest(generator.getstate())
    if isinstance(generator, np.random.RandomState):
        return _digest(_text(generator.get_state(legacy=False)))
    return _digest(_text(generator.bit_generator.state))


def branch(generator: Generator, salt: object) -> None:
    """Move a generator, in place, to a stream that its state and the salt decide."""
    seed = _number(state_of(generator), salt)
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)


def _counted(word: int) -> int:
    return word & 2**31 | (word + 1) % 2**31


def _text(state: Any) -> Any:
    """Spell a state of NumPy's out in full. Its `repr` may leave parts of an array out."""
    if isinstance(state, dict):
        return {name: _text(part) for name, part in state.items()}
    return state.tobytes() if isinstance(state, np.ndarray) else state


def _digest(state: object) -> bytes:
    return hashlib.sha256(repr(state).encode()).digest()


def _number(state: bytes, salt: object) -> int:
    return int.from_bytes(_digest((state, salt))[:4], "little")
