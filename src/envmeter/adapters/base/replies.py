"""Reads what `reset` and `step` return where no library fixes its form, errors included."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from envmeter.adapters.base.protocol import Counts, Outcome
from envmeter.errors import Unsupported

INVALID_MOVE = "invalid move"
"""The key of `info` under which a game's objection to a move is passed on."""
LONGEST_ERROR = 300
_UNREAD: dict[str, Any] = {}


class Refusal(NamedTuple):
    """Is the `info` of a step whose made-up action the environment refused, by raising."""

    message: str
    may_be_crash: bool
    """Whether the error could as well be a fault of the environment. A server does not say."""


def refusal_in(outcome: Outcome) -> Refusal | None:
    return outcome.info if isinstance(outcome.info, Refusal) else None


def counted(calls: int, episodes: int, lengths: Sequence[int], errors: Sequence[str]) -> Counts:
    """Count the work of calls. Those whose reply carried an error are not among the steps."""
    return Counts(calls - len(errors), episodes, lengths, errors=errors)


def reset_outcome(result: Any) -> Outcome:
    if type(result) is tuple and len(result) == 2 and isinstance(result[1], Mapping):
        return Outcome(result[0], info=result[1])
    return Outcome(result)


def step_outcome(result: Any) -> Outcome:
    if isinstance(result, Outcome):
        return result
    if agent_rewards_in(result) is not None:
        observations, rewards, *flags, infos = result
        ended = all(any(flag.get(agent) for flag in flags) for agent in flags[0])
        return Outcome(observations, sum(rewards.values()), ended, info=infos)
    if type(result) is tuple and len(result) in (4, 5):  # As in Gym or Gymnasium.
        observation, reward, terminated, *truncated, info = result
        return Outcome(observation, reward, bool(terminated), any(truncated), info)
    if type(result) is tuple and len(result) == 3:
        return Outcome(result[0], result[1], bool(result[2]))
    has = result.__contains__ if isinstance(result, Mapping) else partial(hasattr, result)
    if not (has("reward") or has("done")):
        return Outcome(result, info=_UNREAD)
    reward, info = _field(result, "reward"), _field(result, "metadata")
    ended = result.last() if hasattr(result, "step_type") else _field(result, "done")
    return Outcome(result, 0.0 if reward is None else reward, bool(ended), info=info)


def agent_rewards_in(result: Any) -> Mapping[Any, Any] | None:
    """Return each agent's reward, if this is the reply of PettingZoo's parallel API."""
    is_gym_like = type(result) is tuple and len(result) in (4, 5)
    is_by_agent = is_gym_like and all(isinstance(part, Mapping) for part in result[1:-1])
    return result[1] if is_by_agent else None


def player_outcome(result: Any) -> Outcome:
    """Read what a player's step returned. A user's may return Gymnasium's five values."""
    return Outcome(*result) if type(result) is tuple and len(result) == 5 else step_outcome(result)


def understood(outcome: Outcome) -> Outcome:
    """Refuse a step whose reward and end would only be guessed."""
    if outcome.info is _UNREAD:
        raise Unsupported(
            f"its step returns a {type(outcome.observation).__name__} with no reward or done, "
            "which envmeter cannot read: return those, or Gymnasium's five values"
        )
    return outcome


def error_in(reply: Any) -> str | None:
    """Return the error that a reply carries, such as a tool's. A number so named is not one."""
    if type(reply) is str:
        return None
    if isinstance(reply, Outcome):
        if refusal := refusal_in(reply):
            return refusal.message
        objection = reply.info.get(INVALID_MOVE) if isinstance(reply.info, dict) else None
        is_whole_reply = not isinstance(reply.observation, Mapping) or "done" in reply.observation
        return objection or (error_in(reply.observation) if is_whole_reply else None)
    error = _field(reply, "error") or _error_in_metadata(reply)
    message = error if isinstance(error, str) else _field(error, "message")
    if not message and _field(result := getattr(reply, "result", None), "is_error"):
        message = _field(next(iter(_field(result, "content") or ()), None), "text") or "tool error"
    return " ".join(message.split())[:LONGEST_ERROR] if message and type(message) is str else None


def _error_in_metadata(reply: Any) -> Any:
    """Return `metadata["error"]`, where OpenEnv's plain observation has to put an error."""
    metadata = _field(reply, "metadata")
    return metadata.get("error") if isinstance(metadata, Mapping) else None


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
