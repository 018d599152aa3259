"""Checks that seeded play repeats, and tells noise from an ignored seed or stale state."""

from dataclasses import replace

from envmeter.engine.analysis import listed
from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.model import codes
from envmeter.play.differences import Evidence
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check import causes
from envmeter.studies.check.checks import rare_leftovers, repeated_rows, solved_tasks
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.fresh_workers import HASH_SEED, Setting
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import ReplayResult
from envmeter.studies.check.results import (
    NO_RESEEDING,
    NOT_REPEATABLE,
    OUT_OF_TIME,
    SEED_CHECKS,
    Result,
    Results,
)
from envmeter.studies.check.seed_experiments import SHORT_LENGTH

CHECKS = (*SEED_CHECKS, "episodes")
OTHER_HASH_SEEDS = (2, 3, 4)
"""Two orders of a small set are often the same, so several are tried."""

_HIDDEN = replace(NOT_REPEATABLE, skipped="seeded play does not repeat, which would hide this")
_ONE_PROCESS = (
    "The simulator was started once, and each check had a new instance in that process. What "
    "differs only between processes was not looked for."
)
_UNSEEDABLE = Result(
    skipped="two plays differ, but nothing can seed it: give reset or the constructor a `seed`"
)


def run(context: CheckContext) -> Results:
    if unreadable := context.first_play.unreadable:
        return _beside_unreadable(_run_checks(context), unreadable)
    return _run_checks(context)


def _beside_unreadable(results: Results, unreadable: list[str]) -> Results:
    """Keep the faults that showed in other values. No check that found none has passed."""
    reason = (
        f"envmeter cannot read {listed(unreadable, 3)}. Return it as an array, a text or a plain "
        "object, or leave it out with a wrapper"
    )
    unknown = Result(skipped=reason, unanswered=True)
    return {
        name: result if result.condition or result.skipped else unknown
        for name, result in results.items()
    }


def _run_checks(context: CheckContext) -> Results:
    new, hash_seed = _in_new_processes(context)
    if new.mismatch:
        return _why_not_repeatable(context, new.mismatch, hash_seed)
    if not new.finished:
        return dict.fromkeys(CHECKS, OUT_OF_TIME)
    results = dict.fromkeys(CHECKS, Result())
    if context.discovery.keeps_process:
        results["determinism"] = Result(advice=(_ONE_PROCESS,))
    other_seed = _with_another_seed(context)
    if not other_seed.finished:
        return dict.fromkeys(CHECKS, OUT_OF_TIME) | {"determinism": Result()}
    differs_at = other_seed.mismatch.position if other_seed.mismatch else None
    if context.seeded_by != "reset":
        context.is_without_chance = differs_at is None and not _draws(context)
    used = _in_used_instance(context) if context.can_replay else ReplayResult()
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
    results["reset"] = NO_RESEEDING
    if context.can_replay:
        results["reset"] = solved_tasks.check(context) or rare_leftovers.check(context) or passed
    if differs_at is None and not context.can_replay:
        results["seeding"] = Result(skipped="it has no seed that envmeter could vary")
    elif differs_at is None:
        advice = "Two seeds gave the same episode. That is right only if nothing in it is random."
        results["seeding"] = Result(advice=(advice,))
    episodes = _unseeded_episodes(context, differs_at) if context.can_replay else NO_RESEEDING
    return results | {"episodes": episodes}


def _draws(context: CheckContext) -> bool:
    """Whether it may draw from a generator that its reset cannot seed."""
    if context.seed_is_fixed or context.first_play.used_generators:
        return True
    with context.fresh() as worker:
        return bool(worker.call(CheckProbe.generators_ignoring_seed))


def _in_new_processes(context: CheckContext) -> tuple[ReplayResult, int]:
    """Repeat the first play under other hash seeds. Return the last of them, with its result."""
    length: int | None = context.first_play.length  # Only the first of them repeats all of it.
    has_one = context.discovery.keeps_process or context.allowances.has_one_hash_seed
    hash_seeds = (HASH_SEED,) if has_one else OTHER_HASH_SEEDS
    context.workers.expect(*map(Setting, hash_seeds))
    for hash_seed in hash_seeds:
        with context.fresh(hash_seed=hash_seed) as worker:
            replayed = worker.call(CheckProbe.compare, context.replay(length=length))
        if replayed.mismatch or not replayed.finished:
            break
        length = None
    context.workers.forget_expected()
    return replayed, hash_seed


def _in_used_instance(context: CheckContext) -> ReplayResult:
    """Replay after a reset that cut an episode short, and then after an episode's end."""
    with context.fresh() as worker:
        to_end = context.first_play.first_end or context.replay().length
        for length in (min(to_end // 2, SHORT_LENGTH), 1, to_end, context.replay().length):
            replayed = worker.call(CheckProbe.compare, context.replay(length=max(length, 1)))
            if replayed.mismatch or not replayed.finished:
                break
    return replayed


def _is_stale(context: CheckContext, mismatch: Evidence) -> bool:
    """State that outlives a reset shows in the same place each time. Noise seldom does."""
    again = _in_used_instance(context).mismatch
    if again is None or again.position != mismatch.position:
        return False
    with context.fresh() as worker:
        replay = context.replay(length=mismatch.position + 1)
        return worker.call(CheckProbe.compare, replay).mismatch is None


def _why_not_repeatable(context: CheckContext, mismatch: Evidence, hash_seed: int) -> Results:
    if context.seeded_by is None:
        return dict.fromkeys(CHECKS, _UNSEEDABLE)
    mismatch = context.explained(context.replay(), mismatch)
    cause = causes.find(context, mismatch, hash_seed)
    results = dict.fromkeys(CHECKS, _HIDDEN)
    if mismatch.position == 0 and not cause.spares_the_seed and not _uses_its_seed(context, cause):
        ignored = _seed_ignored(context, f"One seed gives different starts: {mismatch}.")
        return results | {"seeding": replace(ignored, evidence=f"{ignored.evidence} {cause.text}")}
    evidence = f"Two runs with the same seed and actions diverge: {mismatch}. {cause.text}"
    if context.discovery.keeps_process:
        evidence += " Both were in one process, so a class or a module may have kept something."
    noise = Result(
        codes.NONDETERMINISTIC, evidence, remedy=cause.remedy, harmless=cause.is_harmless
    )
    if cause.allowances and cause.allowances != context.allowances:
        context.allow(cause.allowances)
        results = _run_checks(context)
    has_worse_cause = results["determinism"].condition and cause.is_harmless
    return results if has_worse_cause else results | {"determinism": noise}


def _uses_its_seed(context: CheckContext, cause: causes.Cause) -> bool:
    """Return whether the seed sets all generators in sight, so that noise has another source."""
    if cause.remedy or context.seeded_by != "reset":
        return False
    with context.fresh() as worker:
        return worker.call(CheckProbe.seed_sets_its_generators)


def _with_another_seed(context: CheckContext) -> ReplayResult:
    """Replay from another seed, to find the first place at which that changes the play."""
    shift = 0 if context.seeded_by in ("reset", None) else OTHER_SEED
    with context.fresh(seed_shift=shift) as worker:
        return worker.call(CheckProbe.compare, context.replay("other seed"))


def _ignored_seed(context: CheckContext, stale: Evidence | None) -> str | None:
    """All seeds give one play. Say why that is a fault, if there is a generator behind it."""
    if context.seeded_by != "reset":
        return None
    with context.fresh() as worker:
        unseeded = worker.call(CheckProbe.generators_ignoring_seed)
    if unseeded:
        detail = f"the generator {unseeded[0]} does not follow it"
    elif stale and stale.position == 0:
        detail = f"each reset gives another start: {stale}"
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
    if context.play.scripted:
        return Result(skipped="a script does its own resets")
    if differs_at is None:  # Nothing in it is random, so all its episodes are alike by design.
        return Result()
    if context.discovery.identity.vector:
        return repeated_rows.check(context)
    evidence = (
        "Every reset without a seed gives the same episode, though seeds give different ones."
    )

    def check(worker: LocalWorker) -> Result:
        repeats = worker.call(CheckProbe.repeats_one_episode, differs_at + SHORT_LENGTH)
        return Result(codes.REPEATED_EPISODE, evidence) if repeats else Result()

    return context.at_random(check)
