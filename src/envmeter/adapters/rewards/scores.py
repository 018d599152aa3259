"""Reads the reward out of whatever a reward function returns."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from envmeter.errors import UsageError, suggest

KEYS = ("score", "reward")


def score_in(result: Any, key: str | None = None) -> float | None:
    """Return the reward, or None if the function skipped the task.

    `key` names it in a dict. A tuple's first number is the reward, and a list holds its parts.
    """
    result = result.tolist() if hasattr(result, "tolist") else result
    if result is None or isinstance(result, Real):
        return None if result is None else float(result)
    if isinstance(result, Mapping):
        return score_in(result[_key_in(result, key)])
    if isinstance(result, list):
        parts = [score for part in result if (score := score_in(part, key)) is not None]
        return sum(parts) if parts else None
    if isinstance(result, tuple):
        dicts = [part for part in result if key and isinstance(part, Mapping)]
        numbers = [part for part in result if isinstance(part, Real) or hasattr(part, "tolist")]
        if dicts or numbers:
            return score_in([*dicts, *numbers][0], key)
    for name in (key,) if key else KEYS:
        if hasattr(result, name):
            return score_in(getattr(result, name))
    raise TypeError(f"the reward function returned {result!r:.80}, which holds no number")


def details_in(result: Any) -> dict[str, Any]:
    """Return the dict that a function gave with its reward, which becomes the step's `info`."""
    parts = result if isinstance(result, list | tuple) else [result]
    return next((dict(part) for part in parts if isinstance(part, Mapping)), {})


def _key_in(result: Mapping[str, Any], key: str | None) -> str:
    names = list(map(str, result))
    if key is not None:
        if key not in result:
            problem = f"The reward function returns no {key!r}.{suggest(key, names)}"
            raise UsageError(f"{problem} It returns: {', '.join(names)}.")
        return key
    numbers = [name for name, value in result.items() if isinstance(value, Real)]
    if usual := [name for name in KEYS if name in result]:
        return usual[0]
    if len(numbers) != 1:
        raise UsageError(
            f"The reward function returns {', '.join(names) or 'an empty dict'}. Say which is the "
            "reward with `grader --reward KEY`, or return it as `score`."
        )
    return numbers[0]
