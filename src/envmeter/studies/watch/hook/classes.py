"""Finds environments and optimisers as their modules are imported, and puts timers on them."""

from __future__ import annotations

import builtins
import os
import sys
from types import FunctionType, ModuleType
from typing import Any

from . import facts, output, span_timers, timeline, timers, trial
from .timers import IN_SINGLE, IN_VECTOR

TARGET = "ENVMETER_WATCH_TARGET"
OPTIMISERS, COMPILER = "torch.optim.optimizer", "torch.compiler"
WRAPPER = "gymnasium.core.Wrapper"
IN_CLIENT = 0
"""A server's client is timed only in its async methods. Its plain ones may return at once."""
# Module -> the base classes that it defines, and whether each steps a batch.
BASES = {
    "gymnasium.core": {"Env": IN_SINGLE},
    "gymnasium.vector.vector_env": {"VectorEnv": IN_VECTOR},
    "gym.core": {"Env": IN_SINGLE},
    "stable_baselines3.common.vec_env.base_vec_env": {"VecEnv": IN_VECTOR},
    "envpool.python.envpool": {"EnvPoolMixin": IN_VECTOR},
    "torchrl.envs.common": {"EnvBase": IN_VECTOR},
    "tianshou.env.venvs": {"BaseVectorEnv": IN_VECTOR},
    "dm_env._environment": {"Environment": IN_SINGLE},
    "pettingzoo.utils.env": {"AECEnv": IN_SINGLE, "ParallelEnv": IN_SINGLE},
    "openenv.core.env_server.interfaces": {"Environment": IN_SINGLE},
    "openenv.core.env_client": {"EnvClient": IN_CLIENT},
}


def install() -> None:
    """Start the hook in this process, before the user's code runs."""
    timeline.start()
    place, _, name = os.environ.get(TARGET, "").rpartition(":")
    modules = {*BASES, *span_timers.HTTP_CLIENTS, OPTIMISERS, COMPILER, trial.OLD_MODULE, place}
    sys.meta_path.insert(0, _AfterImport(modules, name))
    sys._envmeter_span = span_timers.span  # type: ignore[attr-defined]
    timeline.FIRST_CALL_ACTIONS.append(lambda: span_timers.time_graders(name))
    timeline.NEW_KIND_ACTIONS.append(_time_wrapper)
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
        if module.__name__ == COMPILER:
            is_compiling = getattr(module, "is_dynamo_compiling", bool)
            sys._envmeter_is_compiling = is_compiling  # type: ignore[attr-defined]
        if module.__name__ == trial.OLD_MODULE:
            trial.swap_vector(module)
        span_timers.time_requests(module)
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


def _time_wrapper(kind: type) -> None:
    """Time the `step` of a wrapper, now that one of its class has been reset from outside."""
    if _is_wrapper(kind):
        owner: Any = next(base for base in kind.__mro__ if "step" in vars(base))
        if _is_untimed(step := vars(owner)["step"]) and not facts.is_async(step):
            owner.step = timers.timed(step, "step", IN_SINGLE)


def _is_untimed(method: object) -> bool:
    return isinstance(method, FunctionType) and not hasattr(method, timers.MARK)


def _is_wrapper(kind: type) -> bool:
    return any(f"{base.__module__}.{base.__name__}" == WRAPPER for base in kind.__mro__)


def _put_timers(kind: type, level: int) -> None:
    """Wrap the step and reset methods of a class and its bases, unless they are timed already.

    Most wrappers are inside another, where a timer only costs time. So their `step` is left to
    `_time_wrapper`.
    """
    # The old Gym's vectors are subclasses of Env, so only their names show what they are.
    if level != IN_CLIENT and any("Vec" in ancestor.__name__ for ancestor in kind.__mro__):
        level = IN_VECTOR
    skips_step = _is_wrapper(kind) and level == IN_SINGLE
    how = "client" if level == IN_CLIENT else "async"
    for owner in kind.__mro__:
        for name in {*timers.METHODS, *span_timers.ASYNC_METHODS} & vars(owner).keys():
            if not _is_untimed(method := vars(owner)[name]):
                continue
            if skips_step and name == "step" and not facts.is_async(method):
                continue
            if facts.is_async(method) and name in span_timers.ASYNC_METHODS:
                call = span_timers.ASYNC_METHODS[name]
                setattr(owner, name, span_timers.timed(method, call, how))
            elif not facts.is_async(method) and name in timers.METHODS and level != IN_CLIENT:
                setattr(owner, name, timers.timed(method, name, level))
