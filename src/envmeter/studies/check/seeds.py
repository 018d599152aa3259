"""Does seeded play repeat? If not: is it noise, an ignored seed, or state that outlives a reset?"""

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
        anew = worker.call(CheckProbe.differs_from, file, 0, False)
        used = anew or worker.call(CheckProbe.differs_from, file, 0, False)
        start = worker.call(CheckProbe.start_differs)
        deaf = worker.call(CheckProbe.generators_ignoring_seed)
        blame = worker.call(CheckProbe.blame_actions) if used and not start else Blame()
    with context.fresh() as worker:
        seed_matters = worker.call(CheckProbe.differs_from, file, OTHER_SEED, True) is not None

    ignored = _ignored(anew, start, deaf, seed_matters)
    if anew is None and used and not ignored and not _happens_again(context, file, used):
        anew = used  # Rare noise, which merely did not strike the first time.
    context.repeatable = used is None and start is None

    masked = Result(skipped="seeded play does not repeat, which would hide this")
    results = dict.fromkeys(CHECKS, Result(evidence=f"{moves} moves"))
    if ignored:
        results["seeding"] = Result(codes.SEED_IGNORED, ignored)
        results |= {"determinism": masked} if anew else {}
        results |= {"reset": masked} if used else {}
    elif anew:
        noise = f"Two plays with the same seed and actions part ways: {anew}.{_unstable(blame)}"
        results |= {"determinism": Result(codes.NONDETERMINISTIC, noise), "reset": masked}
    elif used or start:
        stale = f"A new environment and a used one part ways, given the same seed: {used or start}."
        results["reset"] = Result(codes.STALE_RESET, stale)
    elif not seed_matters:
        advice = "Two seeds gave the same episode. That is right only if nothing in it is random."
        results["seeding"] = Result(advice=(advice,))
    return results


def _ignored(
    anew: Evidence | None, start: Evidence | None, deaf: list[str], seed_matters: bool
) -> str | None:
    if anew and anew.step == 0:
        return f"One seed gives different starts: {anew}."
    if anew or seed_matters or not (deaf or start):
        return None
    detail = (
        f"the generator {deaf[0]} does not follow it" if deaf else f"each reset moves on: {start}"
    )
    return f"New environments play the same episode whatever the seed, and {detail}."


def _happens_again(context: CheckContext, file: str, spot: Evidence) -> bool:
    with context.fresh() as worker:
        again = [worker.call(CheckProbe.differs_from, file, 0, False) for _ in range(2)]
    return again == [None, spot]


def _unstable(blame: Blame) -> str:
    """Named only if the partings keep to a few actions, and far too often for chance."""
    partings, guilty = sum(blame.actions.values()), len(blame.actions)
    if not 0 < guilty <= blame.played / 2 or partings < 8 * guilty:
        return ""
    return f" All {partings} partings came with the unstable action {listed(blame.actions)}."
