"""Checks that the environment works in a forked child, if it works in a spawned one."""

from envmeter.model import codes
from envmeter.studies.check.context import FEW_STEPS, CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import EXCLUSIVE, Result, Results
from envmeter.worker.failures import ending


def run(context: CheckContext) -> Results:
    if context.discovery.identity.exclusive:
        return {"fork": EXCLUSIVE}
    with context.fresh(closing=False) as worker:
        worker.call(CheckProbe.cycle, 1, FEW_STEPS)
        if context.discovery.close_failure is None:
            worker.call(CheckProbe.close)
        worker.timeout += context.timeout_s
        forking, spawning = ({"context": method, "daemon": False} for method in ("fork", "spawn"))
        forked = worker.call(CheckProbe.exit_code_in_child, forking, context.timeout_s)
        if forked == 0:
            return {"fork": Result()}
        if worker.call(CheckProbe.exit_code_in_child, spawning, context.timeout_s) != 0:
            return {"fork": Result(skipped="it fails in a spawned child too")}
    outcome = "hung" if forked is None else ending(forked)
    evidence = f"A forked child that built and stepped it {outcome}, and a spawned child did not."
    return {"fork": Result(codes.FORK_UNSAFE, evidence)}
