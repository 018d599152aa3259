"""Ends whatever a run started, however the run ends.

A paused worker cannot notice that envmeter has died. So this file also runs as a small process of
its own, which is never paused, and cleans up when its pipe from envmeter closes.
"""

import json
import os
import select
import shutil
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

MARK = "ENVMETER_WORKER"
"""The variable that marks a worker. Descendants inherit it even if they leave its group."""

PSUTIL_HOME = str(Path(psutil.__file__).parent.parent)
"""Where psutil is. On a node that may be inside Ray, where a new interpreter would not look."""

JOURNAL = "created.jsonl"
"""In the run's folder: the guard's list of the files that workers created in the user's project."""

_GONE = (psutil.Error, ProcessLookupError, PermissionError)
_TRACKER = "multiprocessing.resource_tracker"


def marked(prefix: str, among: Iterable[int] | None = None) -> list[psutil.Process]:
    """List the live processes whose `MARK` starts with `prefix`. By default, all are searched."""
    processes = []
    for pid in psutil.pids() if among is None else among:
        with suppress(*_GONE, OSError):
            process = psutil.Process(pid)
            if process.environ().get(MARK, "").startswith(prefix):
                processes.append(process)
    return processes


def is_tracker(process: psutil.Process) -> bool:
    """Return whether a process is the resource tracker of `multiprocessing`.

    That helper unlinks shared memory once the processes that use it have ended.
    """
    try:
        return any(_TRACKER in word for word in process.cmdline())
    except _GONE:
        return False


def end(processes: Iterable[psutil.Process], groups: Iterable[int]) -> None:
    """Kill the processes and groups, but let resource trackers finish their clean-up first."""
    trackers = []
    for process in processes:
        with suppress(*_GONE):
            if is_tracker(process):
                process.resume()
                trackers.append(process)
            else:
                process.kill()
    deadline = time.monotonic() + 2
    while any(map(is_alive, trackers)) and time.monotonic() < deadline:
        time.sleep(0.005)
    for group in groups:
        with suppress(*_GONE):
            os.killpg(group, signal.SIGKILL)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except _GONE:
        return False


def watch(parent: int, prefix: str, folder: str) -> None:
    """Follow lines of `+group` and `-group` until the parent is gone, then clean up."""
    groups: set[int] = set()
    pending = b""
    while True:
        if not select.select([0], [], [], 1)[0]:
            if os.getppid() == parent:  # A fork of the parent may be keeping the pipe open.
                continue
            break
        if not (data := os.read(0, 4096)):
            break
        *lines, pending = (pending + data).split(b"\n")
        for number in map(int, lines):
            if number > 0:
                groups.add(number)
            else:
                groups.discard(-number)
    end(marked(prefix), groups)
    for _ in range(10):  # A process may have forked just before it was killed.
        if not (late := marked(prefix)):
            break
        end(late, ())
        time.sleep(0.01)
    remove_created(Path(folder, JOURNAL))
    shutil.rmtree(folder, ignore_errors=True)


def remove_created(journal: Path) -> None:
    """Remove what the journal lists. A folder stays if anybody else has put a file into it."""
    with suppress(OSError, ValueError):
        entries = map(json.loads, journal.read_text().split("\n")[:-1])
        for path in sorted({Path(p) for event, p in entries if event == "created"}, reverse=True):
            with suppress(OSError):
                if path.is_dir() and not path.is_symlink():
                    path.rmdir()
                else:
                    path.unlink()


if __name__ == "__main__":
    watch(int(sys.argv[1]), sys.argv[2], sys.argv[3])
