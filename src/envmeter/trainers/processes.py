"""Objects in child processes, whose methods are called in parallel."""

import multiprocessing
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from envmeter.worker.failures import ChildFailed, describe

CLOSE_S = 5


class Processes:
    """They are spawned, not forked: that is safe for any environment, and a true cold start."""

    def __init__(self, kind: type, *arguments: Any) -> None:
        self._recipe = kind, arguments
        self._children: list[tuple[Any, Any]] = []

    def call(self, method: Callable[..., Any], each: Sequence[tuple[Any, ...]]) -> list[Any]:
        """One call in each of the first children, which are started if need be."""
        context = multiprocessing.get_context("spawn")
        while len(self._children) < len(each):
            ours, theirs = context.Pipe()
            child = context.Process(target=_serve, args=(theirs, *self._recipe))
            child.start()
            theirs.close()
            self._children.append((child, ours))
        pipes = [pipe for _, pipe in self._children[: len(each)]]
        for pipe, arguments in zip(pipes, each, strict=True):
            pipe.send((method.__name__, arguments))
        replies = [pipe.recv() for pipe in pipes]
        for failure in (failure for _, failure in replies if failure):
            raise ChildFailed(failure)
        return [result for result, _ in replies]

    def end(self) -> None:
        for _, pipe in self._children:
            with suppress(OSError):
                pipe.send(("close", ()))
        for child, pipe in self._children:
            pipe.poll(CLOSE_S)
            child.kill()
            child.join()
            pipe.close()
        self._children.clear()


def _serve(pipe: Any, kind: type, arguments: tuple[Any, ...]) -> None:
    held = kind(*arguments)
    while True:
        name, arguments = pipe.recv()
        try:
            pipe.send((getattr(held, name)(*arguments), None))
        except Exception as error:  # Whatever the environment raises, which may not pickle.
            pipe.send((None, describe(error, "sample")))
