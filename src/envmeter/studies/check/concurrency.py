"""Checks of concurrent instances, fork safety, and processes that outlive `close`."""

import time
from contextlib import suppress

import psutil

from envmeter.engine.analysis import listed
from envmeter.engine.discovery.results import CONCURRENCY
from envmeter.model import codes
from envmeter.runner import reaper
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import NOT_REPEATABLE, Result, Results
from envmeter.worker.failures import ending

EXIT_GRACE_S = 1.0

_EXCLUSIVE = Result(skipped="its library allows only one at a time, or runs it on a server")


def instances(context: CheckContext) -> Results:
    discovery = context.discovery
    if not discovery.tried_concurrency:
        no_memory = Result(skipped="there is no memory for a second instance")
        skipped = _EXCLUSIVE if discovery.identity.exclusive else no_memory
        return dict.fromkeys(("instances", "isolation"), skipped)
    result = Result()
    if failure := discovery.second_process or discovery.second_instance:
        where = "even in another process" if discovery.second_process else "in the same process"
        evidence = f"A second instance fails {where}: {failure.first_line}."
        result = Result(codes.SINGLE_INSTANCE, evidence)
    return {"instances": result, "isolation": _isolation(context)}


def _isolation(context: CheckContext) -> Result:
    discovery = context.discovery
    for scope, move in discovery.interference.items():
        difference = None
        if scope == "process":
            with suppress(WorkerFailed), context.fresh() as worker:
                difference = worker.call(CheckProbe.differs_beside_another)
        evidence = (
            "A seeded replay always repeats alone, but not while a second instance plays "
            f"{CONCURRENCY[scope]}: {difference or f'it differs from move {move} on'}."
        )
        return Result(codes.INTERFERENCE, evidence)
    if discovery.second_process:
        return Result(skipped="there cannot be a second instance")
    if discovery.identity.vector:
        return Result(skipped="the target is a vector: check what it holds")
    if not context.repeatable:
        return NOT_REPEATABLE
    if len(discovery.replayed_beside) < (1 if discovery.second_instance else len(CONCURRENCY)):
        return Result(skipped="it broke while playing beside another")
    return Result()


def fork(context: CheckContext) -> Results:
    if context.discovery.identity.exclusive:
        return {"fork": _EXCLUSIVE}
    with context.fresh(closing=False) as worker:
        worker.call(CheckProbe.cycle, 1)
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
        worker.call(CheckProbe.cycle, 1)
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
            ours = process.pid == worker.pid or reaper.is_tracker(process)
            if not ours and process.status() != psutil.STATUS_ZOMBIE:
                names.append(f"{process.name()} (pid {process.pid})")
    return sorted(names)
