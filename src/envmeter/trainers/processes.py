"""Objects in child processes, whose methods are called in parallel."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from envmeter.worker.channel import HEARTBEAT_S
from envmeter.worker.failures import ChildFailed, describe

CLOSE_S = 5


class Processes:
    """A pool of child processes. They are spawned: safe for any environment, and a cold start."""

    def __init__(self, heartbeat: Callable[[], None], kind: type, *arguments: Any) -> None:
        """Each child holds a `kind(heartbeat, *arguments)`, and its heartbeats are passed on."""
        self._heartbeat, self._constructor = heartbeat, (kind, arguments)
        self._children: list[tuple[Any, Any]] = []

    def call(self, method: Callable[..., Any], per_child: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Call the method in one child per argument tuple, starting children as needed."""
        context = multiprocessing.get_context("spawn")
        while len(self._children) < len(per_child):
            ours, theirs = context.Pipe()
            child = context.Process(target=_serve, args=(theirs, *self._constructor))
            child.start()
            theirs.close()
            self._children.append((child, ours))
        pipes = [pipe for _, pipe in self._children[: len(per_child)]]
        for pipe, arguments in zip(pipes, per_child, strict=True):
            pipe.send((method.__name__, arguments))
        replies = [self._reply(pipe) for pipe in pipes]
        if failures := [failure for _, failure in replies if failure]:
            raise ChildFailed(failures[0])
        return [result for result, _ in replies]

    def end(self) -> None:
        """Ask each child to close, wait up to `CLOSE_S` for it, and kill it."""
        for _, pipe in self._children:
            with suppress(OSError):
                pipe.send(("close", ()))
        for child, pipe in self._children:
            pipe.poll(CLOSE_S)
            child.kill()
            child.join()
            pipe.close()
        self._children.clear()

    def _reply(self, pipe: Any) -> Any:
        """Wait for a child's reply, passing on its heartbeats, which arrive as None."""
        while (reply := pipe.recv()) is None:
            self._heartbeat()
        return reply


def _serve(pipe: Any, kind: type, arguments: tuple[Any, ...]) -> None:
    """Run in a child: build the object, and answer calls to its methods."""
    last = time.monotonic()

    def heartbeat() -> None:
        nonlocal last
        if time.monotonic() - last > HEARTBEAT_S:
            pipe.send(None)
            last = time.monotonic()

    instance = kind(heartbeat, *arguments)
    while True:
        name, arguments = pipe.recv()
        try:
            pipe.send((getattr(instance, name)(*arguments), None))
        except Exception as error:  # Whatever the environment raises, which may not pickle.
            pipe.send((None, describe(error, "sample")))
