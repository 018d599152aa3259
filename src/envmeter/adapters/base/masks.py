"""Reads which actions are legal from an observation or its info: as a mask, or as a list."""

from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Integral
from typing import Any

from envmeter.adapters.base.actions import MASK_KEY, Chooser, is_discrete
from envmeter.adapters.base.protocol import Adapter
from envmeter.adapters.base.tensors import to_host

LIST_KEYS = ("legal_actions", "legal_moves")


def reader(
    adapter: Adapter, space: Any, observation: Any, info: Any, *, batched: bool = False
) -> Chooser | None:
    """Return a function that reads the mask from an observation and its info, if they hold one.

    `space` is that of one environment's actions. With `batched`, it reads a mask for each row.
    """
    if isinstance(observation, Mapping) and MASK_KEY in observation:
        return lambda observation, info: observation[MASK_KEY]
    if isinstance(info, Mapping) and MASK_KEY in info:
        return lambda observation, info: info.get(MASK_KEY)
    if not is_discrete(space) or listed(adapter, observation, info) is None:
        return None
    as_mask = partial(_as_mask, int(getattr(space, "start", 0)), int(space.n))

    def of_batch(observation: Any, info: Any) -> Any:
        rows = listed(adapter, observation, info)
        return list(map(as_mask, [None] * adapter.size if rows is None else rows))

    if batched:
        return of_batch
    return lambda observation, info: as_mask(listed(adapter, observation, info))


def listed(adapter: Adapter, observation: Any, info: Any = None) -> Any:
    """Return the `legal_actions` or `legal_moves` of an observation or its info, or None."""
    for holder in () if adapter.as_older_golden_file else (observation, info):
        for key in LIST_KEYS:
            legal = holder.get(key) if isinstance(holder, Mapping) else getattr(holder, key, None)
            if isinstance(legal, Iterable) and not isinstance(legal, str):
                return to_host(legal)
    return None


def _as_mask(start: int, count: int, legal: Any) -> list[bool]:
    """Read a list of actions, or a mask by such a name. All are allowed if it names none."""
    items = [] if legal is None else legal.tolist() if hasattr(legal, "tolist") else list(legal)
    if len(items) == count and all(item in (0, 1) for item in items) and not _is_both(legal, items):
        mask = list(map(bool, items))
    else:
        numbers = {item for item in items if isinstance(item, Integral)}
        mask = [action in numbers for action in range(start, start + count)]
    return mask if any(mask) else [True] * count


def _is_both(legal: Any, items: list[Any]) -> bool:
    """Return whether [0, 1] lists both of two actions. In flags, bytes or floats, it is a mask."""
    is_whole = all(isinstance(item, Integral) and not isinstance(item, bool) for item in items)
    return items == [0, 1] and is_whole and getattr(legal, "itemsize", 8) > 1
