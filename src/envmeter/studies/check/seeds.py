"""Checks that seeded play repeats, and tells noise from an ignored seed or stale state."""

from dataclasses import replace

from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.engine.replay.traces import Evidence
from envmeter.model import codes
from envmeter.studies.check import causes
from envmeter.studies.check.context import HASH_SEED, CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import Comparison
from envmeter.studies.check.results import (
    NO_RESEEDING,
    NOT_REPEATABLE,
    SEED_CHECKS,
    Result,
    Results,
)
from envmeter.studies.check.seed_experiments import SHORT_MOVES

CHECKS = (*SEED_CHECKS, "episodes")
MORE_HASH_SEEDS = (3, 4)
"""Two orders of a small set are often the same, so more are tried, if that is quick."""
QUICK_S = 1.0

_HIDDEN = replace(NOT_REPEATABLE, skipped="seeded play does not repeat, which would hide this")
_UNSEEDABLE = Result(
    skipped="two plays differ, but nothing can seed it: give reset or the constructor a `seed`"
)


def check(context: CheckContext) -> Results:
    new, hash_seed = _in_new_processes(context)
    if new.mismatch:
        return _why_not_repeatable(context, new.mismatch, hash_seed)
    results = dict.fromkeys(CHECKS, Result(evidence=f"{context.scan.moves} moves"))
    results["determinism"] = replace(results["determinism"], cut_short=not new.finished)
    differs_at = _seeds_differ_at(context)
    can_replay = context.seeded_by == "reset" or (differs_at is None and not _draws(context))
    used = _in_used_instance(context) if can_replay else Comparison()
    if used.mismatch and not _is_stale(context, used.mismatch):  # Noise that is rare.
        return _why_not_repeatable(context, used.mismatch, HASH_SEED)
    stale = used.mismatch and context.explained(context.replay(), used.mismatch)
    context.repeatable = stale is None
    if ignored := differs_at is None and _ignored_seed(context, stale):
        hidden = {"episodes": _HIDDEN} | ({"reset": _HIDDEN} if stale else {})
        return results | hidden | {"seeding": _seed_ignored(context, ignored)}
    if stale:
        evidence = (
            "A new environment and a used one, which may have been reset in mid-episode, diverge "
            f"given the same seed: {stale}."
        )
        return results | {"reset": Result(codes.STALE_RESET, evidence), "episodes": _HIDDEN}
    passed = replace(results["reset"], cut_short=not used.finished)
    results["reset"] = passed if can_replay else NO_RESEEDING
    if differs_at is None and not can_replay:
        results["seeding"] = Result(skipped="it has no seed that envmeter could vary")
    elif differs_at is None:
        advice = "Two seeds gave the same episode. That is right only if nothing in it is random."
        results["seeding"] = Result(advice=(advice,))
    episodes = _unseeded_episodes(context, differs_at) if can_replay else NO_RESEEDING
    return results | {"episodes": episodes}


def _draws(context: CheckContext) -> bool:
    """Whether it may draw from a generator that its reset cannot seed."""
    if context.seed_is_fixed or context.scan.used_generators:
        return True
    with context.fresh() as worker:
        return bool(worker.call(CheckProbe.generators_ignoring_seed))


def _in_new_processes(context: CheckContext) -> tuple[Comparison, int]:
    """Repeat the first play under other hash seeds. Return the last of them, with its result."""
    scan = context.scan
    with context.fresh(hash_seed=2) as worker:
        whole = worker.call(CheckProbe.compare, context.replay(moves=scan.moves))
    quick = context.discovery.building_s < QUICK_S
    for hash_seed in MORE_HASH_SEEDS if quick and not whole.mismatch else ():
        with context.fresh(hash_seed=hash_seed) as worker:
            short = worker.call(CheckProbe.compare, replace(context.replay(), seconds=QUICK_S))
        if short.mismatch:
            return short, hash_seed
    return whole, 2


def _in_used_instance(context: CheckContext) -> Comparison:
    """Replay after a reset that cut an episode short, and then after an episode's end."""
    with context.fresh() as worker:
        to_end = context.scan.first_end or context.replay().moves
        for moves in (min(to_end // 2, SHORT_MOVES), 1, to_end, context.replay().moves):
            found = worker.call(CheckProbe.compare, context.replay(moves=max(moves, 1)))
            if found.mismatch or not found.finished:
                break
    return found


def _is_stale(context: CheckContext, mismatch: Evidence) -> bool:
    """State that outlives a reset shows in the same place each time. Noise seldom does."""
    again = _in_used_instance(context).mismatch
    if again is None or again.move != mismatch.move:
        return False
    with context.fresh() as worker:
        replay = replace(context.replay(moves=mismatch.move + 1), seconds=context.budget_s)
        return worker.call(CheckProbe.compare, replay).mismatch is None


def _why_not_repeatable(context: CheckContext, mismatch: Evidence, hash_seed: int) -> Results:
    if context.seeded_by is None:
        return dict.fromkeys(CHECKS, _UNSEEDABLE)
    mismatch = context.explained(context.replay(), mismatch)
    cause = causes.find(context, mismatch, hash_seed)
    results = dict.fromkeys(CHECKS, _HIDDEN)
    if mismatch.move == 0 and not cause.is_hash_order:
        ignored = _seed_ignored(context, f"One seed gives different starts: {mismatch}.")
        return results | {"seeding": replace(ignored, evidence=f"{ignored.evidence} {cause.text}")}
    evidence = f"Two runs with the same seed and actions diverge: {mismatch}. {cause.text}"
    noise = Result(codes.NONDETERMINISTIC, evidence, remedy=cause.remedy)
    return results | {"determinism": noise}


def _seeds_differ_at(context: CheckContext) -> int | None:
    """Return the first move at which another seed changes the play, if it does."""
    shift = 0 if context.seeded_by in ("reset", None) else OTHER_SEED
    with context.fresh(seed_shift=shift) as worker:
        mismatch = worker.call(CheckProbe.compare, context.replay("other seed")).mismatch
    return mismatch.move if mismatch else None


def _ignored_seed(context: CheckContext, stale: Evidence | None) -> str | None:
    """All seeds give one play. Say why that is a fault, if there is a generator behind it."""
    if context.seeded_by != "reset":
        return None
    with context.fresh() as worker:
        unseeded = worker.call(CheckProbe.generators_ignoring_seed)
    if unseeded:
        detail = f"the generator {unseeded[0]} does not follow it"
    elif stale and stale.move == 0:
        detail = f"each reset moves on: {stale}"
    else:
        return None
    return f"New environments play the same episode whatever the seed, and {detail}."


def _seed_ignored(context: CheckContext, evidence: str) -> Result:
    if context.discovery.identity.adapter in ("gymnasium", "ale"):
        return Result(codes.SEED_IGNORED, evidence)
    source = "reset" if context.seeded_by == "reset" else "the constructor"
    remedy = f"Runs cannot be repeated. Seed every generator from the seed that {source} is given."
    return Result(codes.SEED_IGNORED, evidence, remedy=remedy)


def _unseeded_episodes(context: CheckContext, differs_at: int | None) -> Result:
    if context.discovery.identity.vector or context.scripted:
        return Result(skipped="a vector or a script does its own resets")
    if differs_at is None:  # Nothing in it is random, so all its episodes are alike by design.
        return Result()
    with context.fresh() as worker:
        repeats = worker.call(CheckProbe.repeats_one_episode, differs_at + SHORT_MOVES)
    evidence = (
        "Every reset without a seed gives the same episode, though seeds give different ones."
    )
    return Result(codes.REPEATED_EPISODE, evidence) if repeats else Result()
