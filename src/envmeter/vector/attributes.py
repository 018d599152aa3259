"""What a vector asks of an environment in a worker, besides its steps and resets."""

from typing import Any

import gymnasium

IS_BEFORE_1_0 = issubclass(gymnasium.vector.VectorEnv, gymnasium.Env)


def get(env: Any, name: str) -> Any:
    """Read an attribute of the environment, or of any of its wrappers."""
    return env.get_wrapper_attr(name)


def has(env: Any, name: str) -> bool:
    try:
        get(env, name)
    except AttributeError:
        return False
    return True


def assign(env: Any, name: str, value: Any) -> None:
    """Set an attribute as Gymnasium's vectors do: from 1.0 on, in the wrapper that has it."""
    if IS_BEFORE_1_0:
        setattr(env, name, value)
    else:
        env.set_wrapper_attr(name, value)


def call(env: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return get(env, name)(*args, **kwargs)


def call_or_get(env: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    attribute = get(env, name)
    return attribute(*args, **kwargs) if callable(attribute) else attribute


def is_wrapped(env: Any, wrapper_class: type) -> bool:
    while isinstance(env, gymnasium.Wrapper) and not isinstance(env, wrapper_class):
        env = env.env
    return isinstance(env, gymnasium.Wrapper)
