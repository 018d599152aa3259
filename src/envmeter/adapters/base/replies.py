"""Reads what `reset` and `step` return where no library fixes its form, errors included."""

from collections.abc import Mapping, Sequence
from typing import Any

from envmeter.adapters.base.protocol import Counts, Outcome

INVALID_MOVE = "invalid move"
"""The key of `info` under which a game's objection to a move is passed on."""
LONGEST_ERROR = 300


class _WithErrors(Counts):
    """Programs unpack `Counts`, so it cannot get a further field."""

    errors: Sequence[str]


def counted(calls: int, episodes: int, lengths: Sequence[int], errors: Sequence[str]) -> Counts:
    """Count the work of calls. Those whose reply carried an error are not among the steps."""
    counts = _WithErrors(calls - len(errors), episodes, lengths)
    counts.errors = errors
    return counts


def errors_among(counts: Counts) -> Sequence[str]:
    return counts.errors if isinstance(counts, _WithErrors) else ()


def reset_outcome(result: Any) -> Outcome:
    if type(result) is tuple and len(result) == 2 and isinstance(result[1], Mapping):
        return Outcome(result[0], info=result[1])
    return Outcome(result)


def step_outcome(result: Any) -> Outcome:
    if isinstance(result, Outcome):
        return result
    if type(result) is tuple and len(result) in (4, 5):  # As in Gym or Gymnasium.
        return Outcome(result[0], result[1], any(result[2:-1]), info=result[-1])
    reward, info = getattr(result, "reward", None), getattr(result, "metadata", None)
    ended = result.last() if hasattr(result, "step_type") else getattr(result, "done", False)
    return Outcome(result, 0.0 if reward is None else reward, bool(ended), info=info)


def error_in(reply: Any) -> str | None:
    """Return the error that a reply carries, such as a tool's. A number so named is not one."""
    if isinstance(reply, Outcome):
        objection = reply.info.get(INVALID_MOVE) if isinstance(reply.info, dict) else None
        return objection or error_in(reply.observation)
    error = getattr(reply, "error", None)
    message = error if isinstance(error, str) else _field(error, "message")
    if not message and _field(result := getattr(reply, "result", None), "is_error"):
        message = _field(next(iter(_field(result, "content") or ()), None), "text") or "tool error"
    return " ".join(message.split())[:LONGEST_ERROR] if message and type(message) is str else None


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
