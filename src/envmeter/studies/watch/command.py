"""Runs the user's command with the hook on its path, and ends it early if asked to."""

import math
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from envmeter.errors import UsageError
from envmeter.runner.reaper import is_alive
from envmeter.studies.watch.options import Options
from envmeter.studies.watch.results import Ending

HOOK = Path(__file__).with_name("hook")
SAVE_S = 2.0
GRACE_S = {signal.SIGINT: 30.0, signal.SIGTERM: 5.0, signal.SIGKILL: 5.0}
"""How long the command has to end after each signal, before it gets the next."""


class CommandResult(NamedTuple):
    start: float
    end: float
    ending: Ending
    status: int


def run(options: Options, folder: Path, save: Callable[[CommandResult], None]) -> CommandResult:
    """Run the command, and call `save` now and then with the outcome that Ctrl-C would give.

    The command shares our terminal and our process group, so Ctrl-C reaches it as usual.
    """
    shutil.copytree(HOOK, folder / "_envmeter_hook", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(HOOK / "start.py", folder / "sitecustomize.py")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    variables = {"PYTHONPATH": path, "ENVMETER_WATCH_TARGET": options.target or ""}
    start = time.perf_counter()
    try:
        process = subprocess.Popen(options.command, env=os.environ | variables, close_fds=False)
    except OSError as error:
        is_script = options.command[0].endswith(".py")
        fix = "Put python before it." if is_script else "Check its name, and your PATH."
        raise UsageError(f"Cannot run {options.command[0]}: {error.strerror}. {fix}") from None
    ending: Ending = "exited"
    deadline = start + (options.seconds or math.inf)
    try:
        while not _exits_within(process, min(SAVE_S, deadline - time.perf_counter())):
            if (now := time.perf_counter()) >= deadline:
                ending = "out of time"
                break
            save(CommandResult(start, now, "interrupted", 0))
    except KeyboardInterrupt:
        ending = "interrupted"
    end = time.perf_counter()
    if ending != "exited":
        _stop(process, got_ctrl_c=ending == "interrupted")
    code = process.wait()
    return CommandResult(start, end, ending, code if code >= 0 else 128 - code)


def _exits_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(max(seconds, 0.0))
    return process.returncode is not None


def _stop(process: "subprocess.Popen[bytes]", *, got_ctrl_c: bool) -> None:
    """Signal the command and its descendants until they end. Ctrl-C skips to the next signal."""
    tree = _process_tree(process.pid)
    if got_ctrl_c:  # A terminal signals the whole group. Anyone else may have signalled only us.
        _wait_for_tree(process, tree, None if _in_foreground() else 1.0)
    for number, grace_s in GRACE_S.items():
        if number == signal.SIGINT and signal.getsignal(number) is signal.SIG_IGN:
            continue  # The command inherited our handler, so it ignores SIGINT too.
        if process.poll() is None:
            tree = list({*tree, *_process_tree(process.pid)})
        for member in tree:
            with suppress(psutil.Error):
                member.send_signal(number)  # psutil makes sure that the id is still that process's.
        if _wait_for_tree(process, tree, grace_s):
            return


def _wait_for_tree(
    process: "subprocess.Popen[bytes]", tree: list[psutil.Process], seconds: float | None
) -> bool:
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


def _in_foreground() -> bool:
    with suppress(OSError), Path("/dev/tty").open("rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
