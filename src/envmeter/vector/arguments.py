"""Reads a vector's positional arguments, in the order of whichever vector it replaces."""

from collections.abc import Sequence
from enum import Enum
from numbers import Integral
from typing import Any

from gymnasium import Space

_NONE = type(None)
_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("copy", "shared_memory", "daemon"), (bool,)),
    **dict.fromkeys(("observation_space", "action_space"), (Space, _NONE)),
    **dict.fromkeys(("context", "start_method"), (str, _NONE)),
    "observation_mode": (str, tuple),
    "autoreset_mode": (str, Enum),
    "workers": (Integral, _NONE),
    "worker": (object,),
}


def named(values: Sequence[Any], orders: Sequence[str], keywords: dict[str, Any]) -> dict[str, Any]:
    """Turn positional `values` into keyword arguments, and merge them with `keywords`.

    Each of `orders` is a signature: parameter names with spaces between them. The first one whose
    types fit the values is used.
    """
    for names in map(str.split, orders):
        given = dict(zip(names, values, strict=False))
        fits = len(values) <= len(names) and all(_fits(*pair) for pair in given.items())
        if fits and not given.keys() & keywords.keys():
            return given | keywords
    raise TypeError(f"No vector takes the arguments {tuple(values)!r:.200}. Give them by name.")


def _fits(name: str, value: object) -> bool:
    is_flag_for_number = name == "workers" and isinstance(value, bool)
    return isinstance(value, _KINDS[name]) and not is_flag_for_number
