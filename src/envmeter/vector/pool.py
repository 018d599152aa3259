"""Spreads a vector's environments over worker processes, and calls them all at once.

The trainer's process holds no environment, so whatever it does affects all environments alike.
A "row" is an environment's index in the vector.
"""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.util import Finalize
from typing import Any

import numpy as np
from gymnasium.error import ClosedEnvironmentError

from envmeter.vector import generators, launch, limits, pickling, recipes, signals
from envmeter.vector.child import Child, Reply
from envmeter.vector.memory import Layout
from envmeter.vector.recipes import EnvFn
from envmeter.vector.resources import Resources
from envmeter.vector.shard import Description, Shard
from envmeter.vector.worker import Link

Call = list[Reply]
"""A call that is under way, or done: a reply for each worker."""


class Pool:
    """The worker processes of one vector.

    Hold its `lock` from the start of a call until the call's shared results are copied.
    """

    def __init__(
        self,
        kind: type[Shard],
        env_fns: Sequence[EnvFn],
        workers: int | None,
        start_method: str | None,
    ) -> None:
        if start_method not in launch.START_METHODS:
            raise ValueError(f"The start method is 'spawn' or 'fork', not {start_method!r}.")
        self.size, cores = len(env_fns), limits.usable_cores()
        self.shares = shares(self.size, cores if workers is None else workers)
        self.lock, self._owner = threading.RLock(), os.getpid()
        self._action_layout: Layout | None = None
        self._resources = resources = Resources(len(self.shares))
        self.files, self._children = resources.files, resources.children
        # The finalizer runs when the pool is collected, and at exit, but never in a fork of the
        # trainer.
        self._finalizer = Finalize(self, resources.release, exitpriority=10)
        try:
            self.descriptions = self._start(kind, env_fns, cores, forks=start_method == "fork")
        except BaseException:
            with suppress(Exception):
                self.close()
            raise

    def call(self, method: str, *arguments: Any) -> list[Any]:
        """Call a method of every shard with the same arguments, and return each worker's result."""
        with self.lock:
            return self.finish(self.start(method, lambda rows: arguments))

    def start(self, method: str, arguments_of: Callable[[list[int]], Any]) -> Call:
        """Start a method of every shard, with the arguments for its rows."""
        requests = [pickling.for_worker((method, arguments_of(rows))) for rows in self.shares]
        self._wait_until_idle()
        return [
            child.send(request) for child, request in zip(self._children, requests, strict=True)
        ]

    def start_step(self, arrays: list[Any] | None, split: Callable[[], Sequence[Any]]) -> Call:
        """Start a step with the batch `arrays`, through shared memory if that is possible.

        Otherwise `split` is called for the single actions, which are pickled.
        """
        self._wait_until_idle()
        if arrays is not None and self._share_actions(arrays):
            return [child.send(b"") for child in self._children]
        if len(actions := split()) != self.size:
            raise ValueError(f"Got {len(actions)} actions for {self.size} environments.")
        return self.start("step", lambda rows: ([actions[row] for row in rows],))

    def finish(self, call: Call, timeout: float | None = None) -> list[Any]:
        """Wait for a call, and return each worker's result."""
        self._check_usable()
        deadline = None if timeout is None else time.monotonic() + timeout
        for child, reply in zip(self._children, call, strict=True):
            child.wait_for(reply, deadline)
        return [reply.result() if reply.content else None for reply in call]

    def start_apply(
        self, function: Callable[..., Any], calls: Sequence[tuple[int, Any]]
    ) -> Callable[[float | None], list[Any]]:
        """Start `function(env, *arguments)` for each pair of a row and arguments.

        Return the function that waits for their results, in that order.
        """
        calls = [(range(self.size)[row], arguments) for row, arguments in calls]

        def arguments_of(rows: list[int]) -> tuple[Any, ...]:
            shard_rows = set(rows)
            return function, [call for call in calls if call[0] in shard_rows]

        def results(timeout: float | None) -> list[Any]:
            with self.lock:
                parts = zip(self.shares, map(iter, self.finish(call, timeout)), strict=True)
            results_of = {row: part for rows, part in parts for row in rows}
            return [next(results_of[row]) for row, _ in calls]

        with self.lock:
            call = self.start("apply", arguments_of)
        return results

    def apply(self, function: Callable[..., Any], calls: Sequence[tuple[int, Any]]) -> list[Any]:
        return self.start_apply(function, calls)(None)

    def close(self, timeout: float | None = None) -> None:
        """Close the environments, waiting at most `timeout`. A second call does nothing."""
        if os.getpid() != self._owner or self._resources.is_released:
            return
        self._finalizer.cancel()
        self._resources.release(self.lock, timeout)

    def _start(
        self, kind: type[Shard], env_fns: Sequence[EnvFn], cores: int, *, forks: bool
    ) -> list[Description]:
        """Start the workers, build their environments, and return the descriptions in row order."""
        fns_by_worker = [[env_fns[row] for row in rows] for rows in self.shares]
        count = len(self.shares)
        inherited = recipes.for_forks(fns_by_worker) if forks else []
        for number, rows in enumerate(self.shares):
            link = Link(
                number,
                count,
                rows,
                shard=f"{kind.__module__}:{kind.__name__}",
                trainer=self._owner,
                has_own_core=count <= cores,
                ignored_signals=signals.meant_for_trainer(),
                descriptors=self._resources.descriptors,
            )
            start: Callable[[Link], launch.Process]
            if forks:
                start = partial(launch.fork, recipe=inherited[number])
            else:
                start = partial(launch.Interpreter, threads=max(cores // count, 1))
            with signals.deferred():
                self._children.append(Child(link, start))
        packed = iter([None] * count if forks else recipes.for_interpreters(fns_by_worker))
        seeds = generators.from_trainer()
        parts = self.finish(self.start("build", lambda rows: (next(packed), seeds)))
        return in_row_order(self.shares, parts)

    def _share_actions(self, arrays: list[Any]) -> bool:
        """Copy a batch of actions into shared memory. Return False if it cannot be shared.

        The shared arrays take the batch's own dtypes, so that no action is rounded.
        """
        for array in arrays:
            if type(array) is not np.ndarray or array.shape[:1] != (self.size,):
                return False
        layout = [(array.shape, array.dtype) for array in arrays]
        if layout != self._action_layout:
            if any(dtype.hasobject for _, dtype in layout):
                return False
            self._action_layout = None
            self._actions = self.files.actions.arrays(layout)
            self.call("map_actions", layout)
            self._action_layout = layout
        for shared, array in zip(self._actions, arrays, strict=True):
            shared[...] = array
        return True

    def _wait_until_idle(self) -> None:
        self._check_usable()
        for child in self._children:
            child.settle()

    def _check_usable(self) -> None:
        if self._resources.is_released:
            raise ClosedEnvironmentError("The vector is closed.")
        if os.getpid() != self._owner:
            raise RuntimeError(
                "A vector works only in the process that made it. Make another here."
            )


def shares(envs: int, workers: int) -> list[list[int]]:
    """Return each worker's rows. They are assigned in snake order: 0, 1, 2, 2, 1, 0, and so on.

    Each worker then gets a fair part of the expensive rows, whether they are in a block or
    alternate.
    """
    if envs < 1:
        raise ValueError("A vector needs at least one environment.")
    if workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}.")
    count = min(workers, envs)
    turns = [*range(count), *reversed(range(count))]
    return [[row for row in range(envs) if turns[row % len(turns)] == n] for n in range(count)]


def in_row_order(shares: list[list[int]], parts: Sequence[Sequence[Any]]) -> list[Any]:
    """Merge the workers' lists, which have an item for each of their rows, in row order."""
    items = {
        row: item
        for pair in zip(shares, parts, strict=True)
        for row, item in zip(*pair, strict=True)
    }
    return [items[row] for row in range(len(items))]
