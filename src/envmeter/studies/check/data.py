"""Checks observations and rewards: their values, deep copies, and equality across vectors."""

from envmeter.engine.replay.traces import Evidence
from envmeter.model import Code, codes
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import NOT_REPEATABLE, Result, Results


def values(context: CheckContext) -> Results:
    with context.fresh() as worker:
        scan = worker.call(CheckProbe.scan)

    def result(condition: Code, fault: Evidence | None) -> Result:
        if fault:
            return Result(condition, f"In random play, {fault}.")
        return Result(evidence=f"{scan.moves} moves")

    no_space = Result(skipped="no observation could be held against a space")
    return {
        "finite": result(codes.NON_FINITE, scan.non_finite),
        "spaces": result(codes.OUT_OF_SPACE, scan.outside) if scan.has_space else no_space,
        "aliasing": result(codes.ALIASED_OBSERVATION, scan.aliased),
    }


def copies(context: CheckContext) -> Results:
    if not context.repeatable:
        return {"copy": NOT_REPEATABLE}
    if context.discovery.identity.exclusive:
        return {"copy": Result(skipped="its state lives outside the Python object")}
    with context.fresh(closing=False) as worker:  # A copy may have shared what `close` would free.
        mismatch = worker.call(CheckProbe.copy_differs)
    evidence = f"The original and a deep copy diverge: {mismatch}."
    return {"copy": Result(codes.LOSSY_COPY, evidence) if mismatch else Result()}


def vectors(context: CheckContext) -> Results:
    discovery = context.discovery
    if refusal := discovery.support["sync"].refusal:
        return {"vectors": Result(skipped=refusal)}
    if not context.repeatable:
        return {"vectors": NOT_REPEATABLE}
    if discovery.interference or discovery.second_process:
        return {"vectors": Result(skipped="instances disturb or exclude each other")}
    for backend in ("sync", "async", "shared")[bool(discovery.second_instance) :]:
        if discovery.support[backend].refusal:
            continue
        with context.fresh(closing=False) as worker:
            setup = discovery.support[backend].setup
            if mismatch := worker.call(CheckProbe.vector_differs, backend, setup):
                evidence = f"A plain loop and the {backend} backend diverge: {mismatch}."
                return {"vectors": Result(codes.VECTOR_MISMATCH, evidence)}
    return {"vectors": Result()}


def gymnasium_checker(context: CheckContext) -> Results:
    with context.fresh() as worker:
        objection, *advice = worker.call(CheckProbe.gymnasium_checker)
    evidence = objection and f"Gymnasium's own checker objects: {' '.join(objection.split())[:500]}"
    condition = codes.GYMNASIUM_CHECKER if objection else None
    return {"gymnasium": Result(condition, evidence, advice=tuple(advice))}
