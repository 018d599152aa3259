"""Are the values finite, inside their space, and safe to keep? Do other routes give the same?"""

from envmeter.engine.replay.traces import Evidence
from envmeter.studies.check.context import NOT_REPEATABLE, CheckContext, Result, Results
from envmeter.studies.check.probe import CheckProbe

_VECTOR_OBSTACLE = "instances disturb or exclude each other"


def values(on: CheckContext) -> Results:
    with on.fresh() as worker:
        scan = worker.call(CheckProbe.scan)

    def result(condition: str, spot: Evidence | None) -> Result:
        return (
            Result(condition, f"In random play, {spot}.")
            if spot
            else Result(evidence=f"{scan.moves} moves")
        )

    no_space = Result(skipped="no observation could be held against a space")
    return {
        "finite": result("non-finite", scan.non_finite),
        "spaces": result("out-of-space", scan.outside) if scan.has_space else no_space,
        "aliasing": result("aliased-observation", scan.aliased),
    }


def copies(on: CheckContext) -> Results:
    if not on.repeatable:
        return {"copy": NOT_REPEATABLE}
    if on.survey.identity.exclusive:
        return {"copy": Result(skipped="its state lives outside the Python object")}
    with on.fresh(closing=False) as worker:  # A copy may have shared what `close` would free.
        spot = worker.call(CheckProbe.copy_differs)
    return {
        "copy": Result("lossy-copy", f"The original and a deep copy part ways: {spot}.")
        if spot
        else Result()
    }


def vectors(on: CheckContext) -> Results:
    survey = on.survey
    if refusal := survey.offers["sync"].refusal:
        return {"vectors": Result(skipped=refusal)}
    if not on.repeatable:
        return {"vectors": NOT_REPEATABLE}
    if survey.interference or survey.second_process:
        return {"vectors": Result(skipped=_VECTOR_OBSTACLE)}
    for backend in ("async",) if survey.second_instance else ("sync", "async"):
        keywords = (survey.offers[backend].options or {}).get("keywords", {})
        with on.fresh(closing=False) as worker:
            if spot := worker.call(CheckProbe.vector_differs, backend, keywords):
                evidence = f"A plain loop and the {backend} backend part ways: {spot}."
                return {"vectors": Result("vector-mismatch", evidence)}
    return {"vectors": Result()}


def own_checker(on: CheckContext) -> Results:
    with on.fresh() as worker:
        objection, *advice = worker.call(CheckProbe.own_checker)
    evidence = objection and f"Gymnasium's own checker objects: {' '.join(objection.split())[:500]}"
    return {
        "gymnasium": Result(
            "gymnasium-checker" if objection else None, evidence, advice=tuple(advice)
        )
    }
