"""Works out a Gymnasium vector's spaces from those of its environments."""

from collections.abc import Sequence
from typing import Any

from gymnasium.vector import utils

from envmeter.vector.shard import Description
from envmeter.vector.spaces import are_equal, batch_layout


def of_vector(
    envs: Sequence[Description], observation_mode: Any, observations: Any, actions: Any
) -> tuple[Any, Any, Any]:
    """Return the spaces of a batch of observations, of one observation, and of one action.

    `observations` and `actions` are the single spaces that the caller gave, or None.
    """
    single = envs[0].observation_space if observations is None else observations
    actions = envs[0].action_space if actions is None else actions
    if isinstance(observation_mode, tuple):
        batched, single = observation_mode
    elif observation_mode == "different":
        batched = utils.batch_differing_spaces([env.observation_space for env in envs])
    elif observation_mode == "same":
        batched = utils.batch_space(single, len(envs))
    else:
        raise ValueError(
            f"observation_mode is 'same', 'different' or two spaces, not {observation_mode!r}."
        )
    for row, env in enumerate(envs):
        if observation_mode == "same":
            fits = are_equal(env.observation_space, single)
        else:
            fits = batch_layout(env.observation_space, 1) == batch_layout(single, 1)
        if not (fits and are_equal(env.action_space, actions)):
            raise RuntimeError(
                f"All environments of a vector need the same spaces. Environment {row} has "
                f"{env.observation_space} and {env.action_space}; "
                f"the vector has {single} and {actions}."
            )
    return batched, single, actions
