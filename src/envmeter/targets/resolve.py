"""Finds the source that a target's address names."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from envmeter.errors import UsageError
from envmeter.model import Target
from envmeter.targets import addresses
from envmeter.targets.gym_ids import RegisteredId
from envmeter.targets.source import Factory, Source

SERVER_SCHEMES = ("ws", "wss", "http", "https")
# What comes before the first colon of a target, for libraries with tasks of their own.
SCHEMES = {
    "envpool": "envpool:Task",
    **{
        name: f"jax.{name}:Task"
        for name in ("gymnax", "brax", "playground", "jumanji", "pgx", "craftax")
    },
    "isaaclab": "isaaclab.launcher:Task",
    "dm_control": "dm_env:SuiteTask",
    "gem": "text.gem:Registered",
    "textarena": "text.textarena:Registered",
    "reasoning_gym": "text.reasoning_gym:Dataset",
    "verifiers": "text.verifiers:Taskset",
    **dict.fromkeys(SERVER_SCHEMES, "openenv.server:Server"),
}

_COMPILER_GYM = ("llvm-", "gcc-v", "loop_tool-", "mlir-")
"""The prefixes of CompilerGym's ids. Its scripts give them without the module that registers
them."""


def resolve(target: Target) -> Source:
    """Return the source that builds the target's environment, after importing what it needs."""
    address, args = target.address, target.args
    if target.dataset:
        graded: Source = addresses.in_adapters("rewards.tasks:RewardSource")(target)
        return graded
    scheme, _, task = address.partition(":")
    if task and scheme.lower() in SCHEMES:
        try:
            source: Source = addresses.in_adapters(SCHEMES[scheme.lower()])(address, args)
        except ModuleNotFoundError as error:
            raise addresses.missing(error) from None
        return source
    if address.endswith(addresses.PICKLE_SUFFIX):
        return Factory(addresses.load(address, "the target"), args, setup="")

    place, _, name = address.rpartition(":")
    is_compiler_gyms = place in ("", "compiler_gym") and name.startswith(_COMPILER_GYM)
    if is_compiler_gyms and find_spec("compiler_gym"):
        library = addresses.import_place("compiler_gym")
        compiler: Source = addresses.in_adapters("compilergym:Registered")(name, args, library)
        return compiler
    if not place and name.startswith("Isaac-") and find_spec("isaaclab"):
        return resolve(replace(target, address=f"isaaclab:{name}"))
    if not place:
        return RegisteredId(name, args, None)
    module = addresses.import_place(place)
    value = addresses.attribute(module, name)
    if value is None:
        source = RegisteredId(name, args, module)
    elif callable(value):
        source = Factory(value, args, _import_code(module, name.partition(".")[0]))
        source.name = name
    else:
        raise UsageError(
            f"{address} is a {type(value).__name__} object. Every worker builds its own "
            "environment, so name a class, or a function that returns a new one."
        )
    if addresses.is_path(place):
        source.setup = _path_setup(module) + source.setup
    return source


def _import_code(module: ModuleType, name: str) -> str:
    if addresses.has_own_name(module):
        return f"from {module.__name__} import {name}"
    return f"import runpy\n{name} = runpy.run_path({module.__file__!r})[{name!r}]"


def _path_setup(module: ModuleType) -> str:
    root = addresses.import_root(module)
    return "" if root == Path.cwd() else f"import sys\nsys.path.insert(0, {str(root)!r})\n"
