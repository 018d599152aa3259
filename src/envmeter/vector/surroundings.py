"""What a new interpreter takes over from the trainer, so that it builds the same environments.

A trainer often registers an id, or sets a value in a module of its own, before it makes a vector.
A worker that only imported those modules anew would build something else, and nobody would notice.
"""

import multiprocessing
import pickle
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from gymnasium.envs.registration import registry

from envmeter.vector import own_code, pickling, settings
from envmeter.vector.settings import Settings


@dataclass(frozen=True)
class _Module:
    """One of the user's own modules. Without a file, it is only a package above such a module."""

    file: str | None
    folders: list[str] | None
    values: Settings


@dataclass(frozen=True)
class Surroundings:
    """The trainer's `sys.argv`, modules and registry. In a worker it is also an import finder."""

    arguments: list[str]
    authentication: bytes
    """The trainer's authkey, by which the proxies of a `multiprocessing.Manager` reach their
    server."""
    modules: dict[str, _Module]
    specs: dict[str, bytes]
    """Gymnasium's registry, pickled by id, without the specs that hold the script's code."""

    @classmethod
    def of_trainer(cls, specs: dict[str, bytes]) -> "Surroundings":
        key = bytes(multiprocessing.current_process().authkey)
        return cls(list(sys.argv), key, dict(_own_modules()), specs)

    def adopt(self) -> None:
        """Apply the trainer's arguments, modules and registry to this worker."""
        sys.argv[:], multiprocessing.current_process().authkey = self.arguments, self.authentication
        sys.meta_path.insert(0, self)
        # A module that registers ids is imported after we have registered them.
        warnings.filterwarnings("ignore", ".*Overriding environment")
        for name, spec in self.specs.items():
            with suppress(Exception):  # Most specs are never used. A missing one raises when it is.
                registry[name] = pickle.loads(spec)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Import the user's modules from the trainer's files, with the trainer's settings."""
        if (module := self.modules.get(name)) is None:
            return None
        if module.file is None:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = module.folders or []
            return spec
        loader = _Loader(name, module.file, module.values)
        return spec_from_file_location(
            name, module.file, loader=loader, submodule_search_locations=module.folders
        )


class _Loader(SourceFileLoader):
    def __init__(self, name: str, file: str, values: Settings) -> None:
        super().__init__(name, file)
        self._values = values

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        settings.apply(self._values, module, self.get_source(self.name) or "")


def split_registry() -> tuple[dict[str, Any], dict[str, bytes]]:
    """Return the specs that hold the script's code, which go with `env_fns`, and the rest."""
    script_specs, other_specs = {}, {}
    for name, spec in list(registry.items()):
        with suppress(Exception):
            if str(spec.entry_point).startswith("__main__:"):
                spec = replace(spec, entry_point=resolve_name(spec.entry_point))
            if pickling.holds_code(pickled := pickling.for_worker(spec)):
                script_specs[name] = spec
            else:
                other_specs[name] = pickled
    return script_specs, other_specs


def _own_modules() -> Iterator[tuple[str, _Module]]:
    for name, module in own_code.modules().items():
        yield name, _Module(module.__file__, _folders(module), settings.read(module))
        while name := name.rpartition(".")[0]:
            if not getattr(above := sys.modules.get(name), "__file__", None):
                yield name, _Module(None, _folders(above), {})


def _folders(module: Any) -> list[str] | None:
    folders = getattr(module, "__dict__", {}).get("__path__")
    return None if folders is None else list(folders)
