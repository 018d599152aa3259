"""Tries an action in a deep copy or a fork: faster than a replay, but not always exact."""

import os
import pickle
from collections.abc import Callable
from typing import Literal, TypeVar

from envmeter.play.loop import EpisodeLoop
from envmeter.worker.failures import ending

T = TypeVar("T")

RestoreMethod = Literal["snapshot", "fork", "replay"]


class ForkFailed(Exception):
    """The forked child died without a result. The message says how."""


def in_snapshot(loop: EpisodeLoop, work: Callable[[EpisodeLoop], T]) -> T:
    return work(loop.copy())


def in_fork(loop: EpisodeLoop, work: Callable[[EpisodeLoop], T]) -> T:
    """Run `work` in a child, which may crash. It skips clean-up, which is the parent's job."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with os.fdopen(writer, "wb") as file:
                pickle.dump(work(loop), file)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    with os.fdopen(reader, "rb") as file:
        try:
            result: T = pickle.load(file)
        except EOFError:
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            raise ForkFailed(f"the process {ending(code)}") from None
    os.waitpid(child, 0)
    return result
