"""Runs the user's command with the hook on its path, and ends it early if asked to."""

import math
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from envmeter.errors import UsageError
from envmeter.runner.reaper import is_alive
from envmeter.studies.watch.monitor import Monitor
from envmeter.studies.watch.options import Options
from envmeter.studies.watch.results import Ending, Reading

HOOK = Path(__file__).with_name("hook")
SAVE_S, SIGNAL_S = 2.0, 1.0
GRACE_S = {signal.SIGINT: 30.0, signal.SIGTERM: 5.0, signal.SIGKILL: 5.0}
"""How long the command has to end after each signal, before it gets the next."""

Process = subprocess.Popen[bytes]


class CommandResult(NamedTuple):
    start: float
    end: float
    ending: Ending
    status: int
    readings: list[Reading]


def launch(
    options: Options,
    folder: Path,
    prefix: Sequence[str] = (),
    variables: dict[str, str] | None = None,
    **arguments: Any,
) -> Process:
    """Start the command with the hook, which writes to the new `folder`.

    By default it shares our terminal and our process group, so Ctrl-C reaches it as usual. Under
    the `prefix` of a sandbox, it inherits no open file.
    """
    if not shutil.which(program := options.command[0]):
        fix = (
            "Put python before it." if program.endswith(".py") else "Check its name and your PATH."
        )
        raise UsageError(f"Cannot run {program}: there is no such program. {fix}")
    shutil.copytree(HOOK, folder / "_envmeter_hook", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(HOOK / "start.py", folder / "sitecustomize.py")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    of_hook = {"PYTHONPATH": path, "ENVMETER_WATCH_TARGET": options.target or ""}
    environ = os.environ | of_hook | (variables or {})
    try:
        words = [*prefix, *options.command]
        return subprocess.Popen(words, env=environ, close_fds=bool(prefix), **arguments)
    except OSError as error:
        fix = " Put python before it." if program.endswith(".py") else ""
        raise UsageError(f"Cannot run {program}: {error.strerror}.{fix}") from None


def follow(
    process: Process, seconds: float | None, save: Callable[[CommandResult], bool]
) -> CommandResult:
    """Wait until the command ends, the time is up, or `save` says that it has seen enough.

    `save` is called now and then, with the outcome that Ctrl-C would give.
    """
    start, monitor = time.perf_counter(), Monitor()
    ending: Ending = "exited"
    deadline, save_at = start + (seconds or math.inf), start + SAVE_S
    try:
        while not _exits_within(
            process, min(monitor.interval_s, SAVE_S, deadline - time.perf_counter())
        ):
            monitor.read(_process_tree(process.pid))
            if save_at <= (now := time.perf_counter()) < deadline:
                save_at = now + SAVE_S
                if save(CommandResult(start, now, "interrupted", 0, monitor.readings)):
                    deadline = now
            if now >= deadline:
                ending = "out of time"
                break
    except KeyboardInterrupt:
        ending = "interrupted"
    code = process.returncode or 0
    status = code if code >= 0 else 128 - code
    return CommandResult(start, time.perf_counter(), ending, status, monitor.readings)


def _exits_within(process: Process, seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(max(seconds, 0.0))
    return process.returncode is not None


@contextmanager
def watching_for_signals() -> Iterator[Callable[[], bool]]:
    """Yield a function that tells whether a signal went to our whole group, and not just to us.

    A terminal or a scheduler signals the group, and so ends an idle process that we keep in it.
    """
    with subprocess.Popen("read -r line", shell=True, stdin=subprocess.PIPE) as witness:
        yield lambda: _exits_within(witness, SIGNAL_S)


def stop(process: Process, *, was_signalled: bool) -> None:
    """Signal the command and its descendants until they end. Ctrl-C skips to the next signal."""
    tree = _process_tree(process.pid)
    if was_signalled:  # It may be saving, and a further signal would break into that.
        _wait_for_tree(process, tree, None)
    for number, grace_s in GRACE_S.items():
        if number == signal.SIGINT and signal.getsignal(number) is signal.SIG_IGN:
            continue  # The command inherited our handler, so it ignores SIGINT too.
        if process.poll() is None:
            tree = list({*tree, *_process_tree(process.pid)})
        for member in tree:
            with suppress(psutil.Error, ProcessLookupError):
                # Ctrl-C reaches only our group. A launcher such as torchrun passes it on to its
                # workers, and a second SIGINT would break into their saving.
                is_reached = member.pid == process.pid or os.getpgid(member.pid) == os.getpgrp()
                if is_reached or number != signal.SIGINT:
                    member.send_signal(number)  # psutil makes sure that the id is still its own.
        if _wait_for_tree(process, tree, grace_s):
            return


def _wait_for_tree(process: Process, tree: list[psutil.Process], seconds: float | None) -> bool:
    """Wait for the whole process tree to end. Return False on a time-out or on Ctrl-C."""
    start = time.monotonic()
    with suppress(KeyboardInterrupt):
        while seconds is None or time.monotonic() - start < seconds:
            if process.poll() is not None and not any(map(is_alive, tree)):
                return True
            time.sleep(0.02)
    return False


def _process_tree(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []
