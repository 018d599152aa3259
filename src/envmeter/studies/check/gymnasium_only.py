"""Worker-side code of the checks that apply only to a single Gymnasium environment."""

import re
import warnings
from collections.abc import Iterator, Sequence
from inspect import signature
from typing import Any

from envmeter.adapters.base import Outcome
from envmeter.adapters.gymnasium.env import is_gymnasium
from envmeter.engine.replay.play import Move
from envmeter.errors import Unsupported
from envmeter.model.secret_patterns import hide_in_output

_WARNING_MARKUP = re.compile(r"\x1b\[\d*m|WARN: ")


def run_env_checker(env: Any) -> tuple[str | None, list[str]]:
    """Run Gymnasium's `check_env`. Return its error, if any, and its warnings."""
    if not is_gymnasium(env):
        raise Unsupported("it takes only single gymnasium.Env objects")
    from gymnasium.utils.env_checker import check_env

    # These checks would open a window, and build a second instance. Gymnasium 0.29 has only one.
    skipped = {"skip_render_check", "skip_close_check"} & signature(check_env).parameters.keys()
    objection = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            check_env(env.unwrapped, **dict.fromkeys(skipped, True))
        except Exception as error:
            objection = hide_in_output(f"{type(error).__name__}: {error}")
    advice = (str(each.message) for each in caught if "WARN: " in str(each.message))
    return objection, list(dict.fromkeys(_WARNING_MARKUP.sub("", each) for each in advice))


def as_stored(space: Any, value: Any) -> Any:
    """Convert an observation as a vector does, unless that would turn it into another kind."""
    import numpy as np
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        return {key: as_stored(part, value[key]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map(as_stored, space, value))
    if not isinstance(
        space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    ):
        return value
    array = np.asarray(value)
    stored = array.astype(space.dtype, copy=False)
    return (
        stored if array.dtype.kind == space.dtype.kind == "f" or (stored == array).all() else array
    )


def through_vector(env: Any, played: Sequence[Move]) -> Iterator[Move]:
    """Repeat moves in a vector of two, and yield them with the second environment's outcomes.

    The vector resets by itself, on the call after an episode's end, or before Gymnasium 1.0 in it.
    """
    from gymnasium import Env
    from gymnasium.vector.utils import concatenate, create_empty_array, iterate

    space, action, first_of_next = env.single_action_space, None, None

    def second(batch: Any) -> Any:
        return list(iterate(env.observation_space, batch))[1]

    for move in played:
        if move.step == move.episode == 0:
            # Both get the same seed, so that the same actions are legal for both.
            yield move._replace(outcome=Outcome(second(env.reset(seed=[move.seed] * 2)[0])))
            continue
        if first_of_next:
            yield move._replace(outcome=first_of_next)
            first_of_next = None
            continue
        action = move.action if move.step else action
        batch = concatenate(space, [action] * 2, create_empty_array(space, 2))
        observations, rewards, terminated, truncated, info = env.step(batch)
        flags = bool(terminated[1]), bool(truncated[1])
        observation = second(observations)
        if any(flags) and isinstance(env, Env):  # As a vector is before Gymnasium 1.0.
            first_of_next = Outcome(observation)
            observation = as_stored(env.single_observation_space, info["final_observation"][1])
        yield move._replace(outcome=Outcome(observation, rewards[1], *flags))
