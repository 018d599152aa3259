"""Finds out why seeded play does not repeat, by taking one possible cause away at a time."""

from dataclasses import replace
from typing import Any, NamedTuple

from envmeter.engine.analysis import listed
from envmeter.play.differences import Evidence
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.fresh_workers import HASH_SEED
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import Replay, Variant
from envmeter.studies.check.seed_experiments import SHORT_LENGTH, Blame

CONFIRMATIONS = 2
MARGIN = 4
"""An experiment plays this many times as far as the divergence, so rare noise cannot pass it."""


class Cause(NamedTuple):
    text: str
    remedy: str | None = None
    is_hash_order: bool = False


def find(context: CheckContext, mismatch: Evidence, hash_seed: int) -> Cause:
    length = min(MARGIN * (mismatch.position + SHORT_LENGTH), context.first_play.length)
    replay = replace(context.replay(length=length), file=context.file("cause"))
    if hash_seed != HASH_SEED and _is_hash_order(context, replay, mismatch, hash_seed):
        text = (
            f"It repeats under one PYTHONHASHSEED, and differs between {HASH_SEED} and {hash_seed}"
            ": it depends on the order of a set of strings, or on their hash."
        )
        return Cause(text, "Sort the set before you iterate over it, or use a dict.", True)
    with context.fresh() as worker:
        culprits = _culprits(worker.call(CheckProbe.blame_actions)) if mismatch.place.step else ""
        anew = worker.call(CheckProbe.generators_made_anew) if mismatch.place.episode else []
    if anew and _repeats(context, replay, "all seeded"):
        text = f"It repeats if every reset has a seed: without one, {listed(anew)} is made anew."
        return Cause(text, "Replace a generator only when reset is given a seed.")
    used = context.first_play.used_generators
    for names in [[name] for name in used] + ([used] if len(used) > 1 else []):
        if _repeats(context, replay, "plain", seeded_globals=tuple(names)):
            text = f"It repeats once the global generator of {' and '.join(names)} is seeded."
            return Cause(text + culprits, "Draw from a generator of its own, seeded with the rest.")
    text = "The cause is not known: no experiment with generators or the hash seed made it repeat."
    return Cause(text + culprits)


def _is_hash_order(context: CheckContext, replay: Replay, first: Evidence, hash_seed: int) -> bool:
    if not _repeats(context, replay, "plain"):
        return False
    with context.fresh(hash_seed=hash_seed) as worker:
        again = worker.call(CheckProbe.compare, replay).mismatch
    return again is not None and again.position == first.position


def _repeats(context: CheckContext, replay: Replay, variant: Variant, **setting: Any) -> bool:
    """Whether several new processes play alike under a setting. Running out of time is a no."""
    replay = replace(replay, variant=variant, seconds=context.allowance_s)
    with context.fresh(**setting) as worker:
        if not worker.call(CheckProbe.record, replay):
            return False
    for _ in range(CONFIRMATIONS):
        with context.fresh(**setting) as worker:
            replayed = worker.call(CheckProbe.compare, replay)
        if replayed.mismatch or not replayed.finished:
            return False
    return True


def _culprits(blame: Blame) -> str:
    """Name the actions at which replays diverge, if they are few and it is far beyond chance."""
    divergences, suspects = sum(blame.actions.values()), len(blame.actions)
    if not 0 < suspects <= blame.played / 2 or divergences < 8 * suspects:
        return ""
    return f" All {divergences} divergences came with the unstable action {listed(blame.actions)}."
