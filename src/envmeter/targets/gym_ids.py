"""Targets that are ids in the registry of Gymnasium or of the old Gym."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from envmeter.errors import Unsupported, UsageError, suggest
from envmeter.model import Json
from envmeter.targets import addresses
from envmeter.targets.source import Instance, Source, call_code, check_arguments, parameters

_LIBRARIES = ("gymnasium", "gym")
_STANDARD_MODULES = ("gymnasium.", "ale_py.", "minigrid.", "envmeter.demos.matched")
_ARGUMENTS_OF_MAKE = ("max_episode_steps", "disable_env_checker", "autoreset")
_REGISTERED_BY = {"ALE/": "ale_py", "MiniGrid-": "minigrid", "BabyAI-": "minigrid"}


class RegisteredId(Source):
    def __init__(self, name: str, args: dict[str, Json], module: ModuleType | None) -> None:
        super().__init__(name, args)
        self._registrar = module
        self._library = _library_with(name, module)
        self._spec = _specs(self._library)[name]
        registers = module is not None and module is not self._library
        # With the module in front, the id also works in a freshly spawned process.
        self._id, self.setup = name, f"import {self._library.__name__}"
        if module and registers and addresses.has_own_name(module):
            self._id = f"{module.__name__}:{name}"
        elif module and registers:
            self.setup += f"\nimport runpy\nrunpy.run_path({module.__file__!r})"
        self._constructor = self._load(self._spec.entry_point)
        self.module = getattr(self._constructor, "__module__", None)
        self.parameters = parameters(self._constructor)
        if (self.module or "").startswith(_STANDARD_MODULES):
            self.registered_id = name

    def make(self, instance: Instance) -> Any:
        try:
            return self._library.make(self.name, **self.args)
        except self._library.error.DependencyNotInstalled as error:
            raise UsageError(str(error)) from None
        except TypeError:
            env_args = {
                key: value for key, value in self.args.items() if key not in _ARGUMENTS_OF_MAKE
            }
            check_arguments(self._constructor, {**(self._spec.kwargs or {}), **env_args}, self.name)
            raise

    def code(self, envs: int, index: str = "0") -> str:
        return call_code(f"{self._library.__name__}.make", self._id, **self.args)

    def native(self) -> Source:
        if getattr(self._spec, "vector_entry_point", None) is None:
            raise Unsupported(f"{self.name} registers no vector form of its own")
        form = _VectorForm(self.name, self.args, self._registrar)
        form.setup = self.setup
        return form

    def _load(self, entry_point: Any) -> Any:
        """Import now what `make` would import later."""
        if not isinstance(entry_point, str):
            return entry_point
        place, _, name = entry_point.partition(":")
        try:
            return addresses.attribute(addresses.import_place(place), name)
        except self._library.error.DependencyNotInstalled as error:
            raise UsageError(str(error)) from None


class _VectorForm(RegisteredId):
    resizable = True

    def make(self, instance: Instance) -> Any:
        make_vec = self._library.make_vec
        try:
            return make_vec(self.name, instance.envs, "vector_entry_point", **self.args)
        except TypeError as error:
            raise Unsupported(f"the vector form does not take these arguments: {error}") from None

    def code(self, envs: int, index: str = "0") -> str:
        return call_code("gymnasium.make_vec", self._id, envs, "vector_entry_point", **self.args)


def _specs(library: ModuleType) -> Any:
    registry = import_module(f"{library.__name__}.envs.registration").registry
    return getattr(registry, "env_specs", registry)


def _library_with(name: str, module: ModuleType | None) -> ModuleType:
    """Return the library that knows the id. One that the target's module imported comes first."""
    imported = [package for package in _LIBRARIES if package in sys.modules]
    installed = [package for package in _LIBRARIES if package in imported or find_spec(package)]
    known = addresses.callables(module) if module else []
    for library in map(addresses.import_place, imported or installed[:1] or _LIBRARIES[:1]):
        if name in _specs(library):
            return library
        known += list(_specs(library))
    raise UsageError(_unknown_id_message(name, module, known))


def _unknown_id_message(name: str, module: ModuleType | None, known: list[str]) -> str:
    if module is not None:
        return (
            f"{module.__name__} has no class or factory {name!r}, and importing it registers no "
            f"such id.{suggest(name, known)} An id must be registered when the module is "
            "imported, not under `if __name__ == '__main__'`."
        )
    if name.endswith(".py"):
        return f"Name the class, factory or id in that file too, as in {name}:MyEnv."
    for prefix, package in _REGISTERED_BY.items():
        if name.startswith(prefix):
            return f"{name!r} is registered by {package}, so write the target as {package}:{name}."
    return (
        f"There is no environment {name!r}.{suggest(name, known)} If your own code registers it, "
        f"do that on import, outside any main guard, and name the module: my_module:{name}."
    )
