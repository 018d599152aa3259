"""Gives an environment's `reset` the `--env-arg`s that are meant for it, as a server would."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

from envmeter.model import Json
from envmeter.targets.signatures import signature_of


class _WithDefaults(partial[Any]):
    """A `partial` whose keywords hold against None, which wrappers and vectors pass by default."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        given = {k: v for k, v in kwargs.items() if v is not None or k not in self.keywords}
        return super().__call__(*args, **given)


def required_by(env: Any) -> list[str]:
    """Name the arguments without which `reset` cannot be called. `env` may be a class."""
    return [
        name
        for name, parameter in _parameters(env).items()
        if parameter.default is parameter.empty and parameter.kind in _NAMED
    ]


def takes(env: Any, name: str) -> bool:
    """Return whether `reset` takes this keyword. OpenEnv's takes any, if it has `**kwargs`."""
    parameters = _parameters(env)
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return name in parameters or (takes_any and hasattr(env, "reset_async"))


def bind(env: Any, arguments: Mapping[str, Json]) -> Any:
    """Make the arguments the defaults of this instance's `reset`, for whoever calls it."""
    if "seed" in required_by(env) and hasattr(env, "action_space"):
        arguments = {"seed": None, **arguments}  # In Gymnasium's API, that means no new seed.
    if arguments:
        env.reset = _WithDefaults(env.reset, **arguments)
        inherited = getattr(getattr(env, "reset_async", None), "__module__", "openenv.core.")
        if not inherited.startswith("openenv.core."):  # OpenEnv's own only calls `reset`.
            env.reset_async = _WithDefaults(env.reset_async, **arguments)
    return env


_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def _parameters(env: Any) -> dict[str, inspect.Parameter]:
    try:
        parameters = list(signature_of(env.reset).parameters.items())
    except (AttributeError, TypeError, ValueError):  # It has no `reset`, or a native one.
        return {}
    return dict(parameters[1:] if isinstance(env, type) else parameters)
