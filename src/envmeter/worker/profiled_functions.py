"""Turns a cProfile run into labelled functions."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from envmeter.worker.failures import is_internal

Key = tuple[str, int, str]
"""cProfile's key for a function: its file, line and name."""


@dataclass(frozen=True)
class Function:
    label: str
    """`dotted.module:function`, or cProfile's bare name for a built-in."""
    own_s: float
    cumulative_s: float
    calls: int
    caller: str | None = None
    """For a function outside the environment's code: the caller inside that spent longest in it."""
    line: int | None = None
    """The line number, set only if an earlier function in the same module has the same label."""

    @property
    def name(self) -> str:
        return self.label if self.line is None else f"{self.label} (line {self.line})"


class Labeller:
    """Turns cProfile's keys into `dotted.module:function` labels."""

    def __init__(self) -> None:
        self._modules: dict[str, str] = {}
        for name, module in list(sys.modules.items()):
            if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
                self._modules.setdefault(file, name)  # Later names are aliases.

    def module(self, file: str) -> str:
        return self._modules.get(file) or Path(file).stem.removeprefix("<frozen ").rstrip(">")

    def __call__(self, key: Key) -> str:
        file, _, name = key
        return name if file == "~" else f"{self.module(file)}:{name}"


def functions(profile: Any, is_own: Callable[[str], bool]) -> list[Function]:
    """List the functions in modules that `is_own` accepts, and their direct callees, by own time.

    A function from outside is charged only with the calls that came from inside.
    """
    profile.create_stats()
    label = Labeller()

    def inside(key: Key) -> bool:
        return key[0] != "~" and not is_internal(key[0]) and is_own(label.module(key[0]))

    listed: list[Function] = []
    seen = Counter[str]()
    for key, (_, calls, own_s, cumulative_s, callers) in sorted(profile.stats.items()):
        edges = {caller: edge for caller, edge in callers.items() if inside(caller)}
        if inside(key):
            function = Function(label(key), own_s, cumulative_s, calls)
        elif edges and not is_internal(key[0]):
            calls, _, own_s, cumulative_s = map(sum, zip(*edges.values(), strict=True))
            main = max(edges, key=lambda caller: edges[caller][3])
            function = Function(label(key), own_s, cumulative_s, calls, label(main))
        else:
            continue
        seen[function.label] += 1
        listed.append(replace(function, line=key[1]) if seen[function.label] > 1 else function)
    return sorted(listed, key=lambda function: -function.own_s)
