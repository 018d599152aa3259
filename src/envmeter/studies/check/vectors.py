"""Checks that vectors give the data of a plain loop, and that a vector loses no observation."""

from contextlib import ExitStack
from dataclasses import replace

from envmeter.model import codes
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import NOT_REPEATABLE, Result, Results

BACKENDS = ("sync", "async", "shared")


def check(context: CheckContext) -> Results:
    if context.discovery.identity.vector:
        return {"vectors": _final_observations(context)}
    return {"vectors": _obstacle(context) or _through_vectors(context)}


def _final_observations(context: CheckContext) -> Result:
    if loss := context.scan.lost_final:
        return Result(codes.FINAL_OBSERVATION, loss.text, harmless=not loss.truncated)
    return Result() if context.scan.episodes else Result(skipped="none of its episodes ended")


def _obstacle(context: CheckContext) -> Result | None:
    discovery = context.discovery
    if refusal := discovery.support["sync"].refusal:
        return Result(skipped=refusal)
    if not context.repeatable:
        return NOT_REPEATABLE
    if context.scan.bad_reward or context.scan.objectives > 1:
        return Result(
            skipped="Gymnasium's vectors hold one number as a reward", blocked_by=("rewards",)
        )
    if discovery.interference or discovery.second_process or context.interferes:
        reason = "instances disturb or exclude each other"
        return Result(skipped=reason, blocked_by=("instances", "isolation"))
    if context.scripted:
        return Result(skipped="a vector cannot make a script's resets")
    return None


def _through_vectors(context: CheckContext) -> Result:
    discovery, moves = context.discovery, context.file("moves")
    plain = replace(context.replay("as stored"), file=context.file("stored"))
    with ExitStack() as held:
        worker = held.enter_context(context.fresh(closing=False))
        finished = worker.call(CheckProbe.record, plain)
        worker.call(CheckProbe.write_moves, moves)
        for backend in BACKENDS[bool(discovery.second_instance) :]:
            if (support := discovery.support[backend]).refusal:
                continue
            if discovery.second_instance:  # A process may not get a second simulator, ever.
                held.close()
                worker = held.enter_context(context.fresh(closing=False, build=False))
            replay = replace(plain, seconds=context.allowance_s)
            found = worker.call(
                CheckProbe.vector_differs, replay, moves, backend, support.setup, context.seed
            )
            if mismatch := found.mismatch:
                held.close()
                mismatch = mismatch if found.explained else context.explained(plain, mismatch)
                evidence = f"A plain loop and the {backend} backend diverge: {mismatch}."
                return Result(codes.VECTOR_MISMATCH, evidence)
            finished &= found.finished
    return Result(cut_short=not finished)
