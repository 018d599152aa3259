"""Environments in child processes."""

import multiprocessing
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from envmeter.adapters import targets
from envmeter.errors import Unsupported
from envmeter.model.case import Target
from envmeter.model.codec import Json
from envmeter.targets.source import Instance


def make(target: Target, instance: Instance, decorate: Callable[[Any], Any] | None = None) -> Any:
    """A child gets the address and builds its own environment, so nothing has to be picklable."""
    env = targets.resolve(target).make(instance)
    return decorate(env) if decorate else env


def exit_code_in_child(target: Target, way: dict[str, Json], timeout_s: float) -> int | None:
    """0 if a child that is started this way can build and step the target; None if it hangs."""
    context: Any = multiprocessing.get_context(way.get("context"))
    child = context.Process(target=_live_briefly, args=(target,), daemon=way.get("daemon", True))
    child.start()
    child.join(timeout_s)
    code: int | None = child.exitcode
    child.kill()
    child.join()
    return code


def _live_briefly(target: Target) -> None:
    adapter = targets.adapt(make(target, Instance()), target.adapter)
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    with suppress(Unsupported):
        adapter.advance(1)
    os._exit(0)  # The verdict must not wait for a slow `close`, nor for forgotten helpers.
