"""Inspects a stack of Gym-style wrappers: spaces, frame skip, episode limit and action mask."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any

from envmeter.adapters.base.actions import MASK_ATTRIBUTES, Chooser
from envmeter.adapters.base.event_loop import Blocking
from envmeter.model import Work
from envmeter.targets.signatures import signature_of

# Added by `make` to every environment; a vector form does the same work without them.
_DEFAULT_WRAPPERS = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker"}
_INNER_NAMES = ("env", "venv", "aec_env", "_env")
_LIMIT_ATTRIBUTES = ("_max_episode_steps", "max_episode_steps", "max_steps")
_SKIP_ATTRIBUTES = ("frame_skip", "frameskip", "_frameskip", "_skip")


def layers(env: Any) -> list[Any]:
    """Return the wrappers from the outside in, and last the environment itself."""
    stack = [env]
    while hasattr(inner := own_attribute(stack[-1], *_INNER_NAMES), "step") and len(stack) < 100:
        stack.append(inner)
    return stack


def own_attribute(layer: Any, *names: str) -> Any:
    """Return the first of these attributes that the layer has without forwarding, or None.

    Never look through `vars` or `__dict__`: from then on, CPython reads the object's attributes
    more slowly, which takes a sixth off CartPole's rate.
    """
    for name in names:
        with suppress(AttributeError):
            if (value := object.__getattribute__(layer, name)) is not None:
                return value
    return None


def describe(env: Any) -> Work:
    stack = layers(env)
    spec = own_attribute(stack[-1], "spec")
    limits = (own_attribute(layer, *_LIMIT_ATTRIBUTES) for layer in stack)
    names = (type(layer).__name__ for layer in stack[:-1] if not isinstance(layer, Blocking))
    return Work(
        task=getattr(spec, "name", None),
        version=getattr(spec, "version", None),
        observation=space_text(getattr(env, "observation_space", None)),
        action=space_text(getattr(env, "action_space", None)),
        frame_skip=frame_skip(stack),
        episode_limit=min(
            (int(limit) for limit in limits if isinstance(limit, Integral)), default=0
        ),
        wrappers=tuple(name for name in names if name not in _DEFAULT_WRAPPERS),
    )


def frame_skip(stack: list[Any]) -> int | None:
    """Return the product of all layers' frame skips, or None if one of them skips at random."""
    total = 1
    for layer in stack:
        skip = own_attribute(layer, *_SKIP_ATTRIBUTES)
        if isinstance(skip, tuple | list):
            return None
        total *= int(skip) if isinstance(skip, Integral) else 1
    return total


def space_text(space: Any) -> str | None:
    """Describe a space's kind, shape and type. Bounds are left out: they do not change the work."""
    if space is None:
        return None
    parts = getattr(space, "spaces", None)
    if isinstance(parts, Mapping):
        return "{" + ", ".join(f"{key}: {space_text(parts[key])}" for key in sorted(parts)) + "}"
    if isinstance(parts, tuple | list):
        return "(" + ", ".join(str(space_text(part)) for part in parts) + ")"
    kind = type(space).__name__
    if hasattr(space, "nvec"):
        return f"{kind}({space.nvec.tolist()})"
    if hasattr(space, "n"):
        return f"{kind}({space.n})"
    if getattr(space, "shape", None) is not None:
        dtype = getattr(space, "dtype", kind)  # In gymnax it is a class, such as `jnp.float32`.
        return f"{'x'.join(map(str, space.shape)) or 'scalar'} {getattr(dtype, '__name__', dtype)}"
    return kind


def mask_attribute(env: Any) -> tuple[Any, str] | None:
    """Return the layer and name of a mask that is an attribute, or a method without arguments."""
    for layer in layers(env):
        for name in MASK_ATTRIBUTES:
            mask = own_attribute(layer, name)
            if mask is not None and not (callable(mask) and _needs_arguments(mask)):
                return layer, name
    return None


def mask_from_attribute(env: Any) -> Chooser | None:
    """Return a function that reads the action mask, if the environment keeps it as an attribute."""
    if not (place := mask_attribute(env)):
        return None
    if callable(method := getattr(*place)):
        return lambda observation, info: method()
    return lambda observation, info: getattr(*place)


def _needs_arguments(method: Any) -> bool:
    try:
        signature_of(method).bind()
    except TypeError:
        return True
    return False
