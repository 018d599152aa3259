"""Spreads a vector's shards over the parent and its children, and calls them all at once."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from itertools import pairwise
from multiprocessing.util import Finalize
from typing import Any

import cloudpickle
import numpy as np

from envmeter.vector import limits, signals
from envmeter.vector.channel import SPIN_S, dumps
from envmeter.vector.child import Child
from envmeter.vector.errors import ChildDied
from envmeter.vector.memory import Layout, SharedFile
from envmeter.vector.placement import Placement
from envmeter.vector.shard import EnvFn, Files, Shard
from envmeter.vector.spaces import batch_layout, leaves

EXIT_GRACE_S = 3.0


class Pool:
    """The first shard is the parent's own. Results are lists, with an item for each shard."""

    def __init__(
        self,
        kind: type[Shard],
        env_fns: Sequence[EnvFn],
        workers: int | None,
        start_method: str | None,
    ) -> None:
        self.size, cores = len(env_fns), limits.usable_cores()
        self.shares = shares(self.size, cores if workers is None else workers)
        context = multiprocessing.get_context(start_method)
        self.files = Files(SharedFile(), SharedFile())
        self.own = kind(self.shares[0], [env_fns[index] for index in self.shares[0]], self.files)
        self._children: list[Child] = []
        self._action_layout: Layout | None = None
        # It also runs when the pool is collected, and at exit before children are waited for.
        resources = self.own, self._children, self.files
        self._release = Finalize(self, _release, resources, exitpriority=10)
        each_has_a_core = len(self.shares) <= cores
        spin_s = SPIN_S if each_has_a_core else 0.0
        forks = context.get_start_method() == "fork"
        try:
            # Children start before the parent builds, so that they inherit no simulator's state.
            for share in self.shares[1:]:
                own_fns = [env_fns[i] if forks else _Pickled(env_fns[i]) for i in share]
                # Other ways to start can block, so they must stay open to Ctrl-C.
                with signals.deferred() if forks else nullcontext():
                    self._children.append(Child(context, kind(share, own_fns, self.files), spin_s))
            self.call("build")
        except BaseException:
            with suppress(Exception):
                self._release()
            raise
        self._placement = Placement(child.pid for child in self._children if each_has_a_core)
        self._fixed_actions = batch_layout(self.own.action_space, self.size) is not None

    def call(self, method: str, *arguments: Any) -> list[Any]:
        return self.call_each(method, lambda share: arguments)

    def call_each(self, method: str, arguments_of: Callable[[range], Any]) -> list[Any]:
        """Call a method of every shard, with the arguments for its share of the environments."""
        requests = [dumps((method, arguments_of(child.indices))) for child in self._children]
        self._settle()
        for child, request in zip(self._children, requests, strict=True):
            child.send(request)
        return self._gather(getattr(self.own, method)(*arguments_of(self.own.indices)))

    def apply(self, function: Callable[..., Any], calls: Sequence[tuple[int, Any]]) -> list[Any]:
        """Return `function(env, *arguments)` for each pair of an index and arguments, in order."""
        calls = [(range(self.size)[index], arguments) for index, arguments in calls]

        def calls_for(share: range) -> tuple[Any, ...]:
            return function, [call for call in calls if call[0] in share]

        parts = zip(self.shares, map(iter, self.call_each("apply", calls_for)), strict=True)
        results_of = {index: results for share, results in parts for index in share}
        return [next(results_of[index]) for index, _ in calls]

    def step(self, batch: Any, split: Callable[[Any], Sequence[Any]]) -> list[Any]:
        """Step every shard. `split` makes single actions of a batch that is not made of arrays."""
        self._settle()
        self._placement.update()
        if not self._share_actions(batch):
            actions = split(batch)
            if len(actions) != self.size:
                raise ValueError(f"Got {len(actions)} actions for {self.size} environments.")
            return self.call_each("step", lambda share: ([actions[index] for index in share],))
        for child in self._children:
            child.send(b"")
        return self._gather(self.own.step_shared())

    def check_spaces(self) -> None:
        first, *others = (spaces for shard in self.call("spaces") for spaces in shard)
        for index, spaces in enumerate(others, 1):
            if spaces != first:
                raise RuntimeError(
                    f"All environments of a vector need the same spaces. Environment {index} has "
                    f"{spaces[0]} and {spaces[1]}; the first has {first[0]} and {first[1]}."
                )

    def close(self) -> None:
        """Close the environments, and end the children. It does nothing the second time."""
        try:
            # After Ctrl-C a step may be stuck, and after a death there is no one to ask.
            if self._release.still_active() and not any(child.busy for child in self._children):
                with suppress(ChildDied):
                    self.call("close")
        finally:
            self._release()

    def _share_actions(self, batch: Any) -> bool:
        """Copy a batch into shared arrays of its own dtypes, so that no action is rounded."""
        if not self._fixed_actions:
            return False
        arrays = leaves(self.own.action_space, batch)
        for array in arrays:
            if type(array) is not np.ndarray or array.dtype.hasobject:
                return False
            if array.shape[:1] != (self.size,):
                return False
        layout = [(array.shape, array.dtype) for array in arrays]
        if layout != self._action_layout:
            self._action_layout = None
            self._actions = self.files.actions.arrays(layout)
            self.call("map_actions", layout)
            self._action_layout = layout
        for shared, array in zip(self._actions, arrays, strict=True):
            shared[...] = array
        return True

    def _settle(self) -> None:
        if not self._release.still_active():
            raise ValueError("The vector is closed.")
        for child in self._children:
            child.settle()

    def _gather(self, own_result: Any) -> list[Any]:
        return [own_result, *[child.receive() for child in self._children]]


def shares(envs: int, workers: int) -> list[range]:
    """Split the environments evenly. The parent has other work too, so its share is the least."""
    if envs < 1:
        raise ValueError("A vector needs at least one environment.")
    if workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}.")
    workers = min(workers, envs)
    return [range(*ends) for ends in pairwise(envs * n // workers for n in range(workers + 1))]


class _Pickled:
    """A function that reaches a spawned child even if it is a lambda."""

    def __init__(self, env_fn: EnvFn) -> None:
        self._data = cloudpickle.dumps(env_fn)

    def __call__(self) -> Any:
        return cloudpickle.loads(self._data)()


def _release(own: Shard, children: list[Child], files: Files) -> None:
    deadline = time.monotonic() + EXIT_GRACE_S
    with ExitStack() as steps:
        steps.callback(files.actions.close)
        steps.callback(files.results.close)
        for child in children:
            child.hang_up()
            steps.callback(child.stop, deadline)
        own.close()
