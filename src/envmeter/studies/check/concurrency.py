"""Checks of concurrent instances, fork safety, and processes that outlive `close`."""

import time
from contextlib import suppress
from dataclasses import replace

import psutil

from envmeter.engine.analysis import listed
from envmeter.engine.discovery.results import CONCURRENCY
from envmeter.model import codes
from envmeter.model.secret_patterns import hide_in_output
from envmeter.runner import reaper
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import Comparison
from envmeter.studies.check.results import NOT_REPEATABLE, ON_A_SERVER, Result, Results
from envmeter.worker.failures import ending

EXIT_GRACE_S = 1.0
FEW_STEPS = 3

_EXCLUSIVE = Result(skipped="its library allows only one at a time, or runs it on a server")
_BROKE = Result(skipped="it broke while playing beside another")


def instances(context: CheckContext) -> Results:
    discovery = context.discovery
    if context.is_served:
        return {"instances": ON_A_SERVER, "isolation": _beside_a_session(context)}
    if not discovery.tried_concurrency:
        no_memory = Result(skipped="there is no memory for a second instance")
        skipped = _EXCLUSIVE if discovery.identity.exclusive else no_memory
        return dict.fromkeys(("instances", "isolation"), skipped)
    result = Result()
    if failure := discovery.second_process or discovery.second_instance:
        where = "even in another process" if discovery.second_process else "in the same process"
        evidence = f"A second instance fails {where}: {hide_in_output(failure.first_line)}."
        result = Result(codes.SINGLE_INSTANCE, evidence)
    return {"instances": result, "isolation": _isolation(context)}


def _isolation(context: CheckContext) -> Result:
    discovery = context.discovery
    for scope, move in discovery.interference.items():
        difference = None
        if scope == "process":
            with suppress(WorkerFailed):
                difference = _beside_another(context).mismatch
        return _interference(scope, difference or f"it differs from move {move} on")
    if discovery.second_process:
        return Result(skipped="there cannot be a second instance", blocked_by=("instances",))
    if discovery.identity.vector:
        return Result(skipped="the target is a vector: check what it holds")
    if not context.repeatable:
        return NOT_REPEATABLE
    if discovery.second_instance:  # Discovery has played it beside one in another process.
        return Result() if discovery.replayed_beside else _BROKE
    if not context.scripted and len(discovery.replayed_beside) < len(CONCURRENCY):
        return _BROKE
    # Discovery played only the first moves. Shared state may be written at an episode's end.
    return _beside_another_throughout(context)


def _beside_a_session(context: CheckContext) -> Result:
    if not context.repeatable:
        return NOT_REPEATABLE
    try:
        return _beside_another_throughout(context)
    except WorkerFailed as error:
        return Result(skipped=f"a second session failed: {error.failure.first_line}")


def _beside_another_throughout(context: CheckContext) -> Result:
    found = _beside_another(context)
    if found.mismatch and _beside_another(context).mismatch:
        context.interferes = True
        return _interference("process", found.mismatch)
    return _BROKE if found.mismatch else Result(cut_short=not found.finished)


def _beside_another(context: CheckContext) -> Comparison:
    with context.fresh() as worker:
        found = worker.call(CheckProbe.compare, context.replay("beside another"))
    return replace(
        found, mismatch=found.mismatch and context.explained(context.replay(), found.mismatch)
    )


def _interference(scope: str, difference: object) -> Result:
    evidence = (
        "A seeded replay always repeats alone, but not while a second instance plays "
        f"{CONCURRENCY[scope]}: {difference}."
    )
    return Result(codes.INTERFERENCE, evidence)


def fork(context: CheckContext) -> Results:
    if context.discovery.identity.exclusive:
        return {"fork": _EXCLUSIVE}
    with context.fresh(closing=False) as worker:
        worker.call(CheckProbe.cycle, 1, FEW_STEPS)
        if context.discovery.close_failure is None:
            worker.call(CheckProbe.close)
        worker.timeout += context.timeout_s
        forking, spawning = ({"context": each, "daemon": False} for each in ("fork", "spawn"))
        forked = worker.call(CheckProbe.exit_code_in_child, forking, context.timeout_s)
        if forked == 0:
            return {"fork": Result()}
        if worker.call(CheckProbe.exit_code_in_child, spawning, context.timeout_s) != 0:
            return {"fork": Result(skipped="it fails in a spawned child too")}
    outcome = "hung" if forked is None else ending(forked)
    evidence = f"A forked child that built and stepped it {outcome}, and a spawned child did not."
    return {"fork": Result(codes.FORK_UNSAFE, evidence)}


def closing(context: CheckContext) -> Results:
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
