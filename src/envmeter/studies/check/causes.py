"""Finds out why seeded play does not repeat, by taking one possible cause away at a time."""

import re
import shlex
from dataclasses import replace
from typing import Any, NamedTuple

from envmeter.engine.analysis import listed
from envmeter.play.differences import Evidence
from envmeter.studies.check import sources_of_chance
from envmeter.studies.check.allowances import Allowances
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.fresh_workers import HASH_SEED
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import Replay
from envmeter.studies.check.seed_experiments import SHORT_LENGTH, Blame
from envmeter.studies.check.sources_of_chance import Sources

CONFIRMATIONS = 2
MARGIN = 4
"""An experiment plays this many times as far as the divergence, so rare noise cannot pass it."""
_BOOKKEEPING = re.compile(
    r"(time|stamp|elapsed|duration|latency|seconds|[._](at|ms|id|uuid))[._]?(ms|s|ns)?$", re.I
)
"""The names of fields that tell of the machine or of the session, and not of the task."""
_UNKNOWN = "The cause is not known: no experiment with generators or the hash seed made it repeat."


class Cause(NamedTuple):
    text: str
    remedy: str | None = None
    allowances: Allowances | None = None
    """Those under which play repeats."""
    is_harmless: bool = False
    spares_the_seed: bool = False
    """Whether it changes a start though the seed is put to use."""


def find(context: CheckContext, mismatch: Evidence, hash_seed: int) -> Cause:
    length = min(MARGIN * (mismatch.position + SHORT_LENGTH), context.first_play.length)
    replay = replace(context.replay(length=length), file=context.file("cause"))
    if hash_seed != HASH_SEED and _is_hash_order(context, replay, hash_seed):
        text = (
            f"It repeats under one PYTHONHASHSEED, and differs between {HASH_SEED} and {hash_seed}"
            ": it depends on the order of a set of strings, or on their hash."
        )
        remedy = "Sort the set before you iterate over it, or use a dict."
        allowances = replace(context.allowances, has_one_hash_seed=True)
        return Cause(text, remedy, allowances, spares_the_seed=True)
    with context.fresh() as worker:
        sources = worker.call(sources_of_chance.trace, mismatch.position + 1)
        culprits = _culprits(worker.call(CheckProbe.blame_actions)) if mismatch.place.step else ""
        anew = worker.call(CheckProbe.generators_made_anew) if mismatch.place.episode else []
        unstable = worker.call(CheckProbe.unstable_fields, length)
    is_bookkeeping = bool(unstable) and all(map(_BOOKKEEPING.search, unstable))
    cause = (
        (_in_fields(context, replay, unstable, sources) if is_bookkeeping else None)
        or (_made_anew(context, replay, anew, sources) if mismatch.place.episode else None)
        or _global_generator(context, replay, sources)
        or (None if is_bookkeeping else _in_fields(context, replay, unstable, sources))
        or Cause(f"{_UNKNOWN}{_suspects(sources)}")
    )
    return cause._replace(text=cause.text + culprits)


def _in_fields(
    context: CheckContext, replay: Replay, names: list[str], sources: Sources
) -> Cause | None:
    allowances = replace(context.allowances, ignored=(*context.allowances.ignored, *names))
    if not names or not _repeats(context.under(allowances), replay):
        return None
    text = f"Only {listed(names, 4)} differs: all else repeats.{_suspects(sources)}"
    if not all(map(_BOOKKEEPING.search, names)):
        return Cause(text, allowances=allowances)
    option = shlex.quote(",".join(name.removeprefix("observation.") for name in names))
    remedy = f"If the agent does not need it, move it to info, or give --ignore {option}."
    return Cause(text, remedy, allowances, is_harmless=True, spares_the_seed=True)


def _made_anew(
    context: CheckContext, replay: Replay, names: list[str], sources: Sources
) -> Cause | None:
    allowances = replace(context.allowances, seeds_every_reset=True)
    if not (names or sources.entropy) or not _repeats(context.under(allowances), replay):
        return None
    text = (
        f"It repeats if every reset has a seed: without one, {listed(names) or 'a generator'} is "
        f"made anew{_at(sources.entropy)}."
    )
    return Cause(text, "Replace a generator only when reset is given a seed.", allowances)


def _global_generator(context: CheckContext, replay: Replay, sources: Sources) -> Cause | None:
    used = context.first_play.used_generators
    for names in [[name] for name in used] + ([used] if len(used) > 1 else []):
        if _repeats(context, replay, seeded_globals=tuple(names)):
            text = f"It repeats once the global generator of {' and '.join(names)} is seeded"
            text += f", which it uses{_at(sources.global_generator)}." if len(used) == 1 else "."
            return Cause(text, "Draw from a generator of its own, seeded with the rest.")
    return None


def _suspects(sources: Sources) -> str:
    deeds = {"takes fresh entropy": sources.entropy, "reads the clock": sources.clock}
    return "".join(f" It {deed}{_at(line)}." for deed, line in deeds.items() if line)


def _at(line: str | None) -> str:
    return f" at {line}" if line else ""


def _is_hash_order(context: CheckContext, replay: Replay, hash_seed: int) -> bool:
    """Each hash seed has to repeat its own play, or a toss of a coin could pass for their order."""
    seeded = tuple(context.first_play.used_generators)
    for one in (hash_seed, HASH_SEED):
        if not _repeats(context, replay, hash_seed=one, seeded_globals=seeded):
            return False
    with context.fresh(hash_seed=hash_seed, seeded_globals=seeded) as worker:
        return worker.call(CheckProbe.compare, replay).mismatch is not None


def _repeats(context: CheckContext, replay: Replay, **setting: Any) -> bool:
    """Whether several new processes play alike under a setting. Running out of time is a no."""
    replay = replace(replay, seconds=context.allowance_s)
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
