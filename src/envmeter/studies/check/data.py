"""Are the values finite, inside their space, and safe to keep? Do other routes give the same?"""

from envmeter.engine.replay.traces import Evidence
from envmeter.model import Code, codes
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import NOT_REPEATABLE, Result, Results

_VECTOR_OBSTACLE = "instances disturb or exclude each other"


def values(context: CheckContext) -> Results:
    with context.fresh() as worker:
        scan = worker.call(CheckProbe.scan)

    def result(condition: Code, spot: Evidence | None) -> Result:
        return (
            Result(condition, f"In random play, {spot}.")
            if spot
            else Result(evidence=f"{scan.moves} moves")
        )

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
        spot = worker.call(CheckProbe.copy_differs)
    return {
        "copy": Result(codes.LOSSY_COPY, f"The original and a deep copy part ways: {spot}.")
        if spot
        else Result()
    }


def vectors(context: CheckContext) -> Results:
    discovery = context.discovery
    if refusal := discovery.support["sync"].refusal:
        return {"vectors": Result(skipped=refusal)}
    if not context.repeatable:
        return {"vectors": NOT_REPEATABLE}
    if discovery.interference or discovery.second_process:
        return {"vectors": Result(skipped=_VECTOR_OBSTACLE)}
    for backend in ("async",) if discovery.second_instance else ("sync", "async"):
        keywords = discovery.support[backend].setup.vector_arguments
        with context.fresh(closing=False) as worker:
            if spot := worker.call(CheckProbe.vector_differs, backend, keywords):
                evidence = f"A plain loop and the {backend} backend part ways: {spot}."
                return {"vectors": Result(codes.VECTOR_MISMATCH, evidence)}
    return {"vectors": Result()}


def own_checker(context: CheckContext) -> Results:
    with context.fresh() as worker:
        objection, *advice = worker.call(CheckProbe.own_checker)
    evidence = objection and f"Gymnasium's own checker objects: {' '.join(objection.split())[:500]}"
    return {
        "gymnasium": Result(
            codes.GYMNASIUM_CHECKER if objection else None, evidence, advice=tuple(advice)
        )
    }
