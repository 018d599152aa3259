"""Finds the lines at which an environment reads the clock, entropy or a global generator."""

import os
import random
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any
from unittest.mock import patch

from envmeter.studies.check.probe import CheckProbe
from envmeter.worker.failures import is_internal

LONGEST_S = 3.0
_CLOCKS = {"time", "perf_counter", "monotonic", "time_ns", "perf_counter_ns", "monotonic_ns", "now"}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_PASSING_THROUGH = ("/numpy/", "/gymnasium/utils/", "/gymnasium/spaces/", "/gymnasium/core.py")
_HARMLESS = ("/logging/", "/gymnasium/wrappers/", "<frozen importlib")


@dataclass
class Sources:
    """For each, the first place in the environment's own code, as `FILE:LINE`."""

    clock: str | None = None
    entropy: str | None = None
    global_generator: str | None = None


def trace(probe: CheckProbe, length: int) -> Sources:
    """Play up to `length` resets and steps under a profiler. It must be the first play."""
    sources, end = Sources(), time.monotonic() + LONGEST_S

    def note(kind: str, frame: FrameType | None) -> None:
        if getattr(sources, kind) is None:
            setattr(sources, kind, _own_line(frame))

    def on_event(frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and (kind := _kind_of(function)):
            note(kind, frame)
        elif event == "call" and _seeds_from_nothing(frame):
            note("entropy", frame)

    with ExitStack() as patches:
        for name, function in _numpys_global_functions():
            noting = _calling_first(lambda: note("global_generator", sys._getframe(2)), function)
            patches.enter_context(patch(f"numpy.random.{name}", noting))
        sys.setprofile(on_event)
        patches.callback(sys.setprofile, None)
        for _ in islice(probe.loop.timesteps(probe.episodes()), length):
            if time.monotonic() > end:
                break
    return sources


def _seeds_from_nothing(frame: FrameType) -> bool:
    return frame.f_code is random.Random.seed.__code__ and frame.f_locals["a"] is None


def _kind_of(function: Any) -> str | None:
    name, owner = function.__name__, getattr(function, "__self__", None)
    if function is os.urandom:
        return "entropy"
    if name in _CLOCKS and (owner is time or getattr(owner, "__name__", "") == "datetime"):
        return "clock"
    return "global_generator" if owner is random.random.__self__ else None  # type: ignore[attr-defined]


def _numpys_global_functions() -> Iterator[tuple[str, Callable[..., Any]]]:
    """A profiler does not see their calls, since Cython made them."""
    if numpy := sys.modules.get("numpy.random"):
        for name, function in list(vars(numpy).items()):
            if isinstance(getattr(function, "__self__", None), numpy.RandomState):
                yield name, function


def _calling_first(first: Callable[[], None], function: Callable[..., Any]) -> Callable[..., Any]:
    def both(*arguments: Any, **keywords: Any) -> Any:
        first()
        return function(*arguments, **keywords)

    return both


def _own_line(frame: FrameType | None) -> str | None:
    """Walk out of the libraries that were called. Return None if the caller is not the target."""
    while frame:
        file = frame.f_code.co_filename
        if any(part in file for part in _HARMLESS) or (is_internal(file) and file != __file__):
            return None
        is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages/" not in file
        if not (is_standard or file == __file__ or any(part in file for part in _PASSING_THROUGH)):
            shown = file.rpartition("-packages/")[2].removeprefix(f"{Path.cwd()}/")
            return f"{shown}:{frame.f_lineno}"
        frame = frame.f_back
    return None
