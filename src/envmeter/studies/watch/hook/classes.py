"""Finds environments and optimisers as their modules are imported, and puts timers on them."""

from __future__ import annotations

import builtins
import os
import sys
from types import FunctionType, ModuleType
from typing import Any

from . import output, timeline, timers
from .timers import IN_SINGLE, IN_VECTOR

TARGET = "ENVMETER_WATCH_TARGET"
OPTIMISERS = "torch.optim.optimizer"
# Module -> the base classes that it defines, and whether each steps a batch.
BASES = {
    "gymnasium.core": {"Env": IN_SINGLE},
    "gymnasium.vector.vector_env": {"VectorEnv": IN_VECTOR},
    "gym.core": {"Env": IN_SINGLE},
    "stable_baselines3.common.vec_env.base_vec_env": {"VecEnv": IN_VECTOR},
    "envpool.python.envpool": {"EnvPoolMixin": IN_VECTOR},
    "torchrl.envs.common": {"EnvBase": IN_VECTOR},
    "dm_env._environment": {"Environment": IN_SINGLE},
    "pettingzoo.utils.env": {"AECEnv": IN_SINGLE, "ParallelEnv": IN_SINGLE},
    "openenv.core.env_server.interfaces": {"Environment": IN_SINGLE},
}
_ASYNC = 0x80
"""The value of `inspect.CO_COROUTINE`. Importing `inspect` would slow every process's start."""


def install() -> None:
    """Start the hook in this process, before the user's code runs."""
    timeline.start()
    place, _, name = os.environ.get(TARGET, "").rpartition(":")
    sys.meta_path.insert(0, _AfterImport({*BASES, OPTIMISERS, place}, name))
    if name:
        _watch_when_defined(name)


class _AfterImport:
    """An import hook that wraps the usual loader, to add timers once a module has been run."""

    def __init__(self, modules: set[str], target: str) -> None:
        self._modules, self._target = modules, target

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self._modules:
            return None
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        self._modules.discard(name)  # Another finder may ask all of them in its turn.
        try:
            spec = next(
                filter(None, (finder.find_spec(name, path, target) for finder in others)), None
            )
        finally:
            self._modules.add(name)
        loader: Any = getattr(spec, "loader", None)
        if hasattr(loader, "exec_module") and not isinstance(loader, type):
            run = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                run(module)
                with output.never_failing():
                    self._instrument(module)

            with output.never_failing():
                loader.exec_module = exec_module
        return spec

    def _instrument(self, module: ModuleType) -> None:
        if module.__name__ == OPTIMISERS and hasattr(module, "register_optimizer_step_post_hook"):
            module.register_optimizer_step_post_hook(timers.after_update)
        for name, level in BASES.get(module.__name__, {}).items():
            _watch(getattr(module, name), level)
        if isinstance(kind := vars(module).get(self._target), type):
            _watch(kind, IN_SINGLE)


def _watch_when_defined(wanted: str) -> None:
    """Intercept class statements until one defines `wanted`, which may be in the main script."""
    build = builtins.__build_class__

    def build_class(body: Any, name: str, /, *bases: Any, **keywords: Any) -> Any:
        kind = build(body, name, *bases, **keywords)
        if name == wanted and hasattr(kind, "step"):
            builtins.__build_class__ = build
            with output.never_failing():
                _watch(kind, IN_SINGLE)
        return kind

    builtins.__build_class__ = build_class


def _watch(base: Any, level: int) -> None:
    """Put timers on a class, on its subclasses, and on any subclass that is defined later."""
    original_hook = vars(base).get("__init_subclass__")

    def on_subclass(cls: Any, /, **keywords: Any) -> None:
        if original_hook:
            original_hook.__func__(cls, **keywords)
        else:
            super(base, cls).__init_subclass__(**keywords)
        with output.never_failing():
            _put_timers(cls, level)

    base.__init_subclass__ = classmethod(on_subclass)
    kinds = [base]
    for kind in kinds:
        _put_timers(kind, level)
        kinds += type.__subclasses__(kind)


def _put_timers(kind: type, level: int) -> None:
    """Wrap the step and reset methods of a class and its bases, unless async or already timed."""
    # The old Gym's vectors are subclasses of Env, so only their names show what they are.
    if any("Vec" in ancestor.__name__ for ancestor in kind.__mro__):
        level = IN_VECTOR
    for owner in kind.__mro__:
        for name in timers.METHODS.keys() & vars(owner).keys():
            method = vars(owner)[name]
            is_plain = isinstance(method, FunctionType) and not method.__code__.co_flags & _ASYNC
            if is_plain and not hasattr(method, timers.MARK):
                setattr(owner, name, timers.timed(method, name, level))
