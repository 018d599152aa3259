"""Shows a watcher what each wrapper, and the environment inside them, returns."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial, wraps
from typing import Any, NamedTuple

from envmeter.adapters.base import tensors, wrappers


class Returned(NamedTuple):
    """One layer's step. In a vector, the first three have a value for each row."""

    reward: Any
    terminated: Any
    truncated: Any
    info: Any


def tap(
    env: Any, on_step: Callable[[int, Returned], None], on_reset: Callable[[int], None]
) -> list[str]:
    """Have each layer report with its depth, as it returns. Return their names, outermost first."""
    layers = wrappers.layers(env)

    def after_step(depth: int, result: Any) -> None:
        if returned := _understood(result):
            on_step(depth, returned)

    def after_reset(depth: int, result: Any) -> None:
        on_reset(depth)

    for depth, layer in enumerate(layers if len(layers) > 1 else ()):
        # Stable-Baselines3's vector wrappers call each other's `step_wait`, and never `step`.
        is_sb3 = any(kind.__name__ == "VecEnv" for kind in type(layer).__mro__)
        _follow(layer, "step_wait" if is_sb3 else "step", partial(after_step, depth))
        _follow(layer, "reset", partial(after_reset, depth))
    return [type(layer).__name__ for layer in layers]


def _follow(layer: Any, name: str, after: Callable[[Any], None]) -> None:
    with suppress(AttributeError):  # A native object, or one with slots, cannot be tapped.
        original = getattr(layer, name)

        @wraps(original)
        def followed(*arguments: Any, **keywords: Any) -> Any:
            after(result := original(*arguments, **keywords))
            return result

        object.__setattr__(layer, name, followed)


def _understood(result: Any) -> Returned | None:
    """Read the step of Gymnasium, of a parallel PettingZoo environment, or of an SB3 vector."""
    if not isinstance(result, tuple):
        return None
    if len(result) == 5 and isinstance(result[2], Mapping):
        _, _, terminated, truncated, _ = result
        is_over = all(terminated[agent] or truncated.get(agent) for agent in terminated)
        flags = (is_over and any(by_agent.values()) for by_agent in (terminated, truncated))
        return Returned(None, next(flags), next(flags), None)
    if len(result) == 5:
        return Returned(*map(tensors.to_host, result[1:]))
    if len(result) == 4 and isinstance(result[3], list | tuple) and hasattr(result[2], "shape"):
        _, rewards, ended, infos = result
        cut = ended & [bool(info.get("TimeLimit.truncated")) for info in infos]
        return Returned(rewards, ended & ~cut, cut, infos)
    return None
