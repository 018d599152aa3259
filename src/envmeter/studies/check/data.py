"""Checks observations, rewards and actions, in plain play and in a deep copy."""

from envmeter.engine.analysis import listed
from envmeter.engine.replay.traces import Evidence
from envmeter.model import Code, codes
from envmeter.model.figures import counted
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import NOT_REPEATABLE, ON_A_SERVER, Note, Result, Results
from envmeter.studies.check.scan import Scan

VALUE_CHECKS = ("finite", "spaces", "rewards", "actions", "aliasing")
LEAST_STEPS = 100
SHORTEST_LIMIT = 5
_HAS_TWO_FLAGS = ("gymnasium", "ale")


def values(context: CheckContext) -> Results:
    scan = context.scan

    def result(condition: Code, fault: Evidence | None, *notes: Note) -> Result:
        if fault:
            return Result(condition, f"In seeded play, {fault}.", notes=notes)
        return Result(evidence=f"{scan.moves} moves", notes=notes)

    spaces = result(codes.OUT_OF_SPACE, scan.outside, *_about_observations(scan))
    no_space = Result(skipped="no observation could be held against a space")
    has_two_flags = context.discovery.identity.adapter in _HAS_TWO_FLAGS
    return {
        "finite": result(codes.NON_FINITE, scan.non_finite),
        "spaces": spaces if scan.has_space else no_space,
        "rewards": result(
            codes.BAD_REWARD, scan.bad_reward, *(_time_limit(scan) if has_two_flags else ())
        ),
        "actions": result(codes.MUTATED_ACTION, scan.mutated_action),
        "aliasing": result(codes.ALIASED_OBSERVATION, scan.aliased),
    }


def _about_observations(scan: Scan) -> list[Note]:
    notes = []
    if scan.constant and scan.first_end and scan.steps >= LEAST_STEPS:
        text = (
            f"These never changed in {counted(scan.steps, 'step')}: {listed(scan.constant, 6)}. "
            "A sensor may be dead, or this play may not reach what moves it."
        )
        notes.append(Note(Code("constant-observation"), text))
    if scan.largest:
        text = f"{scan.largest}. Networks learn best from values near 1: scale or normalise it."
        notes.append(Note(Code("observation-scale"), text))
    return notes


def _time_limit(scan: Scan) -> list[Note]:
    """A limit shows as episodes that pile up at the greatest length, with none just below it."""
    at_limit, below = (scan.terminated_at.get(str(scan.longest - n), 0) for n in (0, 1))
    all_alike = at_limit == scan.episodes > 1 and scan.longest >= LEAST_STEPS
    piled_up = all_alike or at_limit >= 5 * (below + 1)
    if scan.longest < SHORTEST_LIMIT or not piled_up:
        return []
    text = (
        f"{counted(at_limit, 'episode')} ended with `terminated` at step {scan.longest:,}, and "
        "none later. If that is a time limit, return `truncated`: a learner takes `terminated` to "
        "mean that no more reward was to be had."
    )
    return [Note(Code("time-limit"), text)]


def global_generators(context: CheckContext) -> Results:
    if context.is_served:
        return {"globals": ON_A_SERVER}
    if not (used := context.scan.used_generators):
        return {"globals": Result()}
    with context.fresh() as worker:
        found = worker.call(CheckProbe.reseeded_globals, used, context.replay().moves)
    names, when = found.later, "during play or at a reset without a seed"
    if not names:
        names, when = found.at_seeded_reset, "when reset is given a seed"
    evidence = f"It seeds the global generator of {' and '.join(names)} {when}."
    fault = Result(codes.GLOBAL_SEED, evidence, harmless=not found.later)
    return {"globals": fault if names else Result()}


def copies(context: CheckContext) -> Results:
    if not context.repeatable:
        return {"copy": NOT_REPEATABLE}
    if context.discovery.identity.exclusive:
        return {"copy": Result(skipped="its state lives outside the Python object")}
    with context.fresh(closing=False) as worker:  # A copy may have shared what `close` would free.
        found = worker.call(CheckProbe.copy_differs, context.replay())
    if found.mismatch is None:
        return {"copy": Result(cut_short=not found.finished)}
    evidence = f"The original and a deep copy diverge: {found.mismatch}."
    return {"copy": Result(codes.LOSSY_COPY, evidence)}


def gymnasium_checker(context: CheckContext) -> Results:
    with context.fresh() as worker:
        objection, *advice = worker.call(CheckProbe.gymnasium_checker)
    evidence = objection and f"Gymnasium's own checker objects: {' '.join(objection.split())[:500]}"
    condition = codes.GYMNASIUM_CHECKER if objection else None
    return {"gymnasium": Result(condition, evidence, advice=tuple(advice))}
