"""Checks that a second instance can run, and that it does not change the first one's play."""

from contextlib import suppress
from dataclasses import replace

from envmeter.engine.discovery.results import CONCURRENCY
from envmeter.model import codes
from envmeter.model.secret_patterns import hide_in_output
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.check.checks import coupled_rows
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import ReplayResult
from envmeter.studies.check.results import EXCLUSIVE, NOT_REPEATABLE, ON_A_SERVER, Result, Results

_BROKE = Result(skipped="it broke while playing beside another")


def run(context: CheckContext) -> Results:
    discovery = context.discovery
    if context.is_served:
        return {"instances": ON_A_SERVER, "isolation": _beside_a_session(context)}
    if not discovery.tried_concurrency:
        no_memory = Result(skipped="there is no memory for a second instance")
        skipped = EXCLUSIVE if discovery.identity.exclusive else no_memory
        has_rows = discovery.identity.vector
        return {"instances": skipped, "isolation": _isolation(context) if has_rows else skipped}
    result = Result()
    if failure := discovery.second_process or discovery.second_instance:
        where = "even in another process" if discovery.second_process else "in the same process"
        evidence = f"A second instance fails {where}: {hide_in_output(failure.first_line)}."
        result = Result(codes.SINGLE_INSTANCE, evidence)
    return {"instances": result, "isolation": _isolation(context)}


def _isolation(context: CheckContext) -> Result:
    discovery = context.discovery
    for scope, step in discovery.interference.items():
        difference = None
        if scope == "process":
            with suppress(WorkerFailed):
                difference = _beside_another(context).mismatch
        return _interference(scope, difference or f"it differs from step {step} on")
    if discovery.second_process:
        return Result(skipped="there cannot be a second instance", blocked_by=("instances",))
    if discovery.identity.compiled:
        return Result(skipped="its rows are calls of one pure function", applies=False)
    if discovery.identity.vector:
        return coupled_rows.check(context)
    if not context.repeatable:
        return NOT_REPEATABLE
    if discovery.second_instance:  # Discovery has played it beside one in another process.
        return Result() if discovery.replayed_beside else _BROKE
    places = len(CONCURRENCY) - discovery.identity.is_async  # Async code is not put in threads.
    if not context.play.is_given and len(discovery.replayed_beside) < places:
        return _BROKE
    # Discovery played only the first steps. Shared state may be written at an episode's end.
    return _beside_another_throughout(context)


def _beside_a_session(context: CheckContext) -> Result:
    if not context.repeatable:
        return NOT_REPEATABLE
    try:
        return _beside_another_throughout(context)
    except WorkerFailed as error:
        return Result(skipped=f"a second session failed: {error.failure.first_line}")


def _beside_another_throughout(context: CheckContext) -> Result:
    replayed = _beside_another(context)
    if replayed.mismatch and _beside_another(context).mismatch:
        context.interferes = True
        return _interference("process", replayed.mismatch)
    return _BROKE if replayed.mismatch else Result(cut_short=not replayed.finished)


def _beside_another(context: CheckContext) -> ReplayResult:
    with context.fresh() as worker:
        replayed = worker.call(CheckProbe.compare, context.replay("beside another"))
    return replace(
        replayed,
        mismatch=replayed.mismatch and context.explained(context.replay(), replayed.mismatch),
    )


def _interference(scope: str, difference: object) -> Result:
    evidence = (
        "A seeded replay always repeats alone, but not while a second instance plays "
        f"{CONCURRENCY[scope]}: {difference}."
    )
    return Result(codes.INTERFERENCE, evidence)
