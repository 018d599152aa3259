"""Does seeded play repeat? If not: is it noise, an ignored seed, or state that outlives a reset?"""

from envmeter.studies.check.inspection import Inspection, Result, Results
from envmeter.studies.check.probe import Blame, Checker
from envmeter.studies.check.traces import Spot
from envmeter.studies.reporting import listed
from envmeter.studies.survey.probe import OTHER_SEED

CHECKS = ("determinism", "seeding", "reset")


def check(on: Inspection) -> Results:
    file = str(on.run.fleet.folder / "trace")
    with on.fresh() as worker:
        moves = worker.call(Checker.write_trace, file)
    with on.fresh() as worker:
        anew = worker.call(Checker.differs_from, file, 0, False)
        used = anew or worker.call(Checker.differs_from, file, 0, False)
        start = worker.call(Checker.start_differs)
        deaf = worker.call(Checker.generators_ignoring_seed)
        blame = worker.call(Checker.blame_actions) if used and not start else Blame()
    with on.fresh() as worker:
        seed_matters = worker.call(Checker.differs_from, file, OTHER_SEED, True) is not None

    ignored = _ignored(anew, start, deaf, seed_matters)
    if anew is None and used and not ignored and not _happens_again(on, file, used):
        anew = used  # Rare noise, which merely did not strike the first time.
    on.repeatable = used is None and start is None

    masked = Result(skipped="seeded play does not repeat, which would hide this")
    results = dict.fromkeys(CHECKS, Result(evidence=f"{moves} moves"))
    if ignored:
        results["seeding"] = Result("seed-ignored", ignored)
        results |= {"determinism": masked} if anew else {}
        results |= {"reset": masked} if used else {}
    elif anew:
        noise = f"Two plays with the same seed and actions part ways: {anew}.{_unstable(blame)}"
        results |= {"determinism": Result("nondeterministic", noise), "reset": masked}
    elif used or start:
        stale = f"A new environment and a used one part ways, given the same seed: {used or start}."
        results["reset"] = Result("stale-reset", stale)
    elif not seed_matters:
        advice = "Two seeds gave the same episode. That is right only if nothing in it is random."
        results["seeding"] = Result(advice=(advice,))
    return results


def _ignored(
    anew: Spot | None, start: Spot | None, deaf: list[str], seed_matters: bool
) -> str | None:
    if anew and anew.step == 0:
        return f"One seed gives different starts: {anew}."
    if anew or seed_matters or not (deaf or start):
        return None
    detail = (
        f"the generator {deaf[0]} does not follow it" if deaf else f"each reset moves on: {start}"
    )
    return f"New environments play the same episode whatever the seed, and {detail}."


def _happens_again(on: Inspection, file: str, spot: Spot) -> bool:
    with on.fresh() as worker:
        again = [worker.call(Checker.differs_from, file, 0, False) for _ in range(2)]
    return again == [None, spot]


def _unstable(blame: Blame) -> str:
    """Named only if the partings keep to a few actions, and far too often for chance."""
    partings, guilty = sum(blame.actions.values()), len(blame.actions)
    if not 0 < guilty <= blame.played / 2 or partings < 8 * guilty:
        return ""
    return f" All {partings} partings came with the unstable action {listed(blame.actions)}."
