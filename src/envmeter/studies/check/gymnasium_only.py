"""Worker-side code of the checks that apply only to a single Gymnasium environment."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from envmeter.adapters.base import Outcome
from envmeter.adapters.gymnasium.env import is_gymnasium
from envmeter.errors import Unsupported

_WARNING_MARKUP = re.compile(r"\x1b\[\d*m|WARN: ")


def run_env_checker(env: Any) -> tuple[str | None, list[str]]:
    """Run Gymnasium's `check_env`. Return its error, if any, and its warnings."""
    if not is_gymnasium(env):
        raise Unsupported("it takes only single gymnasium.Env objects")
    from gymnasium.utils.env_checker import check_env

    objection = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            # The skipped checks would open a window, and build a second instance.
            check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)
        except Exception as error:
            objection = f"{type(error).__name__}: {error}"
    advice = (str(each.message) for each in caught if "WARN: " in str(each.message))
    return objection, list(dict.fromkeys(_WARNING_MARKUP.sub("", each) for each in advice))


def as_arrays(space: Any, value: Any) -> Any:
    """Convert lists to arrays where a vector environment would, without casting the values."""
    import numpy as np
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        return {key: as_arrays(part, value[key]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map(as_arrays, space, value))
    return np.asarray(value) if space.shape and isinstance(value, list | tuple) else value


def through_vector(env: Any, seed: int, actions: list[Any]) -> Iterator[Outcome]:
    """Play one episode's actions in a vector of two, and yield the second one's outcomes."""
    from gymnasium.vector.utils import concatenate, create_empty_array, iterate

    space = env.single_action_space

    def second(batch: Any) -> Any:
        return list(iterate(env.observation_space, batch))[1]

    try:
        # Both get the same seed, so that the same actions are legal for both.
        yield Outcome(second(env.reset(seed=[seed, seed])[0]))
        for action in actions:
            batch = concatenate(space, [action] * 2, create_empty_array(space, 2))
            observations, rewards, terminated, truncated, _ = env.step(batch)
            yield Outcome(second(observations), rewards[1], bool(terminated[1]), bool(truncated[1]))
    finally:
        env.close()
