"""Checks that seeded rollouts repeat, and tells noise from an ignored seed or stale state."""

from envmeter.engine.analysis import listed
from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.engine.replay.traces import Evidence
from envmeter.model import codes
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import Blame, CheckProbe
from envmeter.studies.check.results import Result, Results

CHECKS = ("determinism", "seeding", "reset")


def check(context: CheckContext) -> Results:
    file = str(context.host.folder / "trace")
    with context.fresh() as worker:
        moves = worker.call(CheckProbe.write_trace, file)
    with context.fresh() as worker:
        # The first replay is in a new environment, and the second in one that has been used.
        new = worker.call(CheckProbe.differs_from, file, 0, False)
        used = new or worker.call(CheckProbe.differs_from, file, 0, False)
        start = worker.call(CheckProbe.start_differs)
        unseeded = worker.call(CheckProbe.generators_ignoring_seed)
        blame = worker.call(CheckProbe.blame_actions) if used and not start else Blame()
    with context.fresh() as worker:
        seed_matters = worker.call(CheckProbe.differs_from, file, OTHER_SEED, True) is not None

    ignored = _ignored_seed(new, start, unseeded, seed_matters)
    if new is None and used and not ignored and not _happens_again(context, file, used):
        new = used  # Rare noise, which the first replay happened to miss.
    context.repeatable = used is None and start is None

    masked = Result(skipped="seeded play does not repeat, which would hide this")
    results = dict.fromkeys(CHECKS, Result(evidence=f"{moves} moves"))
    if ignored:
        results["seeding"] = Result(codes.SEED_IGNORED, ignored)
        results |= {"determinism": masked} if new else {}
        results |= {"reset": masked} if used else {}
    elif new:
        noise = f"Two runs with the same seed and actions diverge: {new}.{_culprits(blame)}"
        results |= {"determinism": Result(codes.NONDETERMINISTIC, noise), "reset": masked}
    elif used or start:
        stale = f"A new environment and a used one diverge, given the same seed: {used or start}."
        results["reset"] = Result(codes.STALE_RESET, stale)
    elif not seed_matters:
        advice = "Two seeds gave the same episode. That is right only if nothing in it is random."
        results["seeding"] = Result(advice=(advice,))
    return results


def _ignored_seed(
    new: Evidence | None, start: Evidence | None, unseeded: list[str], seed_matters: bool
) -> str | None:
    if new and new.step == 0:
        return f"One seed gives different starts: {new}."
    if new or seed_matters or not (unseeded or start):
        return None
    detail = f"each reset moves on: {start}"
    if unseeded:
        detail = f"the generator {unseeded[0]} does not follow it"
    return f"New environments play the same episode whatever the seed, and {detail}."


def _happens_again(context: CheckContext, file: str, mismatch: Evidence) -> bool:
    with context.fresh() as worker:
        again = [worker.call(CheckProbe.differs_from, file, 0, False) for _ in range(2)]
    return again == [None, mismatch]


def _culprits(blame: Blame) -> str:
    """Name the actions at which replays diverge, if they are few and it is far beyond chance."""
    divergences, suspects = sum(blame.actions.values()), len(blame.actions)
    if not 0 < suspects <= blame.played / 2 or divergences < 8 * suspects:
        return ""
    return f" All {divergences} divergences came with the unstable action {listed(blame.actions)}."
