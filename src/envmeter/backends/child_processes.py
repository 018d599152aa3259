"""Builds environments in child processes, and tests whether a target survives in one."""

import faulthandler
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from envmeter import file_access
from envmeter.adapters.registry import adapt
from envmeter.errors import Unsupported
from envmeter.model import Json, Target
from envmeter.targets import Instance
from envmeter.targets.resolve import resolve

DUMP_STACKS = signal.SIGUSR2
"""A process that gets this signal writes its stacks to its standard error."""


def make_env(
    target: Target, instance: Instance, decorate: Callable[[Any], Any] | None = None
) -> Any:
    """Build an environment from its address, so that nothing has to be pickled for a child."""
    # A child that is a new interpreter inherits neither the file watch nor the signal handler.
    file_access.watch()
    faulthandler.register(DUMP_STACKS, 2)
    env = resolve(target).make(instance)
    return decorate(env) if decorate else env


def working_start(target: Target, timeout_s: float) -> dict[str, Json]:
    """Return the fewest arguments with which `AsyncVectorEnv` can start the target in a child.

    If nothing works, there are no arguments, and the case itself will show why.
    """
    import multiprocessing

    # A fork comes first even where it is not the default, since a script then needs no main guard.
    unnamed = sys.platform != "linux" or multiprocessing.get_context().get_start_method() == "fork"
    contexts: list[dict[str, Json]] = [{} if unnamed else {"context": "fork"}, {"context": "spawn"}]
    for context in contexts:
        for daemon in (True, False):  # Daemons cannot have children.
            if exit_code_in_child(target, context | {"daemon": daemon}, timeout_s) == 0:
                return context if daemon else context | {"daemon": daemon}
    return {}


def exit_code_in_child(target: Target, start: dict[str, Json], timeout_s: float) -> int | None:
    """Build and step the target in a child with these start settings. None means that it hung."""
    import multiprocessing  # Import late, since `--help` loads the backends.

    context: Any = multiprocessing.get_context(start.get("context"))
    child = context.Process(target=_step_once, args=(target,), daemon=start.get("daemon", True))
    child.start()
    child.join(timeout_s)
    code: int | None = child.exitcode
    child.kill()
    child.join()
    return code


def _step_once(target: Target) -> None:
    adapter = adapt(make_env(target, Instance()), target.adapter)
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    with suppress(Unsupported):
        adapter.advance(1)
    os._exit(0)  # The result must not wait for a slow `close`, nor for leftover helpers.
