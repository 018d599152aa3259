"""Starts a worker's process: a new interpreter, or a fork for those who ask for one."""

import json
import multiprocessing
import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing import util
from pathlib import Path
from typing import Any, Protocol

from envmeter.vector import signals, worker
from envmeter.vector.recipes import Recipe
from envmeter.vector.worker import Link

BOOT = Path(__file__).with_name("boot.py")
START_METHODS = (None, "spawn", "forkserver", "fork")
"""Every start method except "fork" starts a new interpreter."""
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Process(Protocol):
    """The part of `multiprocessing.Process` that a vector uses."""

    @property
    def exitcode(self) -> int | None: ...
    def join(self, timeout: float | None = None) -> None: ...
    def kill(self) -> None: ...
    def close(self) -> None: ...


class Interpreter:
    """A worker in a new interpreter. It inherits no thread, lock, device or signal handler."""

    def __init__(self, link: Link, threads: int) -> None:
        """`threads` limits numerical libraries, unless the user has set a limit."""
        limits = dict.fromkeys(_THREAD_LIMITS, str(threads))
        if any(name in os.environ for name in limits):
            limits = {}
        # With one hash seed, a set has the same order for the environments of every worker.
        variables = {"PYTHONHASHSEED": "0", **limits, **os.environ}
        flags = util._args_from_interpreter_flags()  # type: ignore[attr-defined]
        path = [os.path.abspath(entry) for entry in sys.path]  # noqa: PTH100
        with signals.blocked(link.ignored_signals):
            self._popen = subprocess.Popen(
                [sys.executable, *flags, BOOT, json.dumps(link._asdict()), *path],
                env=variables,
                stdin=subprocess.DEVNULL,
                pass_fds=link.descriptors,
            )

    @property
    def exitcode(self) -> int | None:
        return self._popen.poll()

    def join(self, timeout: float | None = None) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(timeout)

    def kill(self) -> None:
        self._popen.kill()

    def close(self) -> None:
        """Do nothing, since this object holds no file descriptor."""


def fork(link: Link, recipe: Recipe) -> Process:
    """Fork through `multiprocessing`, so that its queues and locks work in the worker."""
    context, trainer = multiprocessing.get_context("fork"), multiprocessing.current_process()
    # Not a daemon, since a daemon's environments could not start processes of their own.
    process: Any = context.Process(target=worker.serve, args=(link, recipe), daemon=False)
    # `multiprocessing` forbids a daemon, such as a pool's worker, to have children, since they
    # could outlive it. Our workers end with their parent, so the flag is lifted for the fork.
    was_daemon, trainer.daemon = trainer.daemon, False
    try:
        with signals.blocked(link.ignored_signals):
            process.start()
    finally:
        trainer.daemon = was_daemon
    started: Process = process
    return started
