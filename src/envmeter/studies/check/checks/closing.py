"""Checks that `close` succeeds, and leaves no process behind."""

import time
from contextlib import suppress

import psutil

from envmeter.engine.analysis import listed
from envmeter.model import codes
from envmeter.runner import reaper
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.context import FEW_STEPS, CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result, Results

EXIT_GRACE_S = 1.0


def run(context: CheckContext) -> Results:
    if failure := context.discovery.close_failure:
        return {"close": Result(codes.CLOSE_FAILED, failure.text())}
    with context.fresh(closing=False) as worker:
        worker.call(CheckProbe.cycle, 1, FEW_STEPS)
        worker.call(CheckProbe.close)
        deadline = time.monotonic() + EXIT_GRACE_S
        while (left := _leftover_processes(worker)) and time.monotonic() < deadline:
            time.sleep(0.05)
    names = listed(left)
    evidence = f"After close(), these were still running, until envmeter ended them: {names}."
    return {"close": Result(codes.ORPHANS, evidence) if left else Result()}


def _leftover_processes(worker: LocalWorker) -> list[str]:
    names = []
    for process in {*worker.processes(), *reaper.marked(worker.mark)}:
        with suppress(psutil.Error):
            ours = (
                process.pid == worker.pid or reaper.is_tracker(process) or _is_fork_server(process)
            )
            if not ours and process.status() != psutil.STATUS_ZOMBIE:
                names.append(f"{process.name()} (pid {process.pid})")
    return sorted(names)


def _is_fork_server(process: psutil.Process) -> bool:
    """Python's own lives until its parent ends. Its children have the same command line."""
    parent = process.parent()
    serves = any("multiprocessing.forkserver" in word for word in process.cmdline())
    return serves and parent is not None and parent.cmdline() != process.cmdline()
