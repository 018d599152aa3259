"""Carries the functions that build a worker's environments to that worker."""

import io
import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gymnasium.envs.registration import registry

from envmeter.vector import generators, pickling
from envmeter.vector.generators import Generator
from envmeter.vector.surroundings import Surroundings, split_registry

EnvFn = Callable[[], Any]


@dataclass(frozen=True)
class Recipe:
    env_fns: Sequence[EnvFn]
    shared_generators: list[Generator]
    """The generators that these functions hold, and that another worker has a copy of."""


@dataclass(frozen=True)
class PackedRecipe:
    """A recipe on its way to a new interpreter."""

    surroundings: Surroundings
    data: bytes

    def unpack(self) -> Recipe:
        self.surroundings.adopt()
        unpickler = pickle.Unpickler(io.BytesIO(self.data))
        specs, env_fns = unpickler.load()
        registry.update(specs)
        return Recipe(env_fns, unpickler.load())


def for_forks(shares: list[list[EnvFn]]) -> list[Recipe]:
    """Return a recipe for each forked worker, given each worker's `env_fns`."""
    packers, (specs, _) = [_Packer() for _ in shares], split_registry()
    for packer, env_fns in zip(packers, shares, strict=True):
        # The pickling only finds generators. A fork needs nothing to be picklable.
        with suppress(Exception):
            packer.dump((specs, env_fns))
    return list(map(Recipe, shares, _shared_generators(packers)))


def for_interpreters(shares: list[list[EnvFn]]) -> list[PackedRecipe]:
    """Return a pickled recipe for each new interpreter, given each worker's `env_fns`."""
    packers, (specs, other_specs) = [_Packer() for _ in shares], split_registry()
    for packer, env_fns in zip(packers, shares, strict=True):
        try:
            packer.dump((specs, env_fns))  # In one pickle, the script's code shares its globals.
        except Exception as error:  # Whatever `__reduce__` raises.
            raise TypeError(
                f"The functions that build the environments cannot be sent to a worker: {error}. "
                "Create such things inside the function, or give the start method 'fork'."
            ) from error
    for packer, shared in zip(packers, _shared_generators(packers), strict=True):
        packer.dump(shared)  # The pickler's memo makes these the same objects as in the functions.
    surroundings = Surroundings.of_trainer(other_specs)
    return [PackedRecipe(surroundings, packer.file.getvalue()) for packer in packers]


class _Packer(pickling.ToWorker):
    """A pickler that collects the random generators in what it pickles."""

    def __init__(self) -> None:
        self.file = io.BytesIO()
        self.generators: dict[int, Generator] = {}
        super().__init__(self.file)

    def reducer_override(self, value: Any) -> Any:
        if generators.is_generator(value):
            self.generators[id(value)] = value
        return super().reducer_override(value)


def _shared_generators(packers: list[_Packer]) -> list[list[Generator]]:
    """Return, for each packer, its generators that another packer has pickled too."""
    holders = Counter(key for packer in packers for key in packer.generators)
    return [[g for key, g in packer.generators.items() if holders[key] > 1] for packer in packers]
