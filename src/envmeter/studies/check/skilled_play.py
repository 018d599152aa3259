"""Repeats checks that random play passed under a searched policy, which reaches later states."""

from dataclasses import replace

from envmeter.studies.check.checks import seeds
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Results


def watched(context: CheckContext) -> Results:
    """Return the watchers' results, of the first play and of a skilled one."""
    results = context.first_play.results
    if not context.first_play.is_enough or (skilled := context.skilled) is None:
        return results
    return _with_faults(results, skilled.first_play.results, skilled)


def repeated(context: CheckContext) -> Results:
    """Return the results of the checks of seeds. Skilled play gets them all only if it differs."""
    results = seeds.run(context)
    if not context.repeatable or not context.first_play.is_enough:
        return results
    if (skilled := context.skilled) is None or _repeats(skilled):
        return results
    return _with_faults(results, seeds.run(skilled), skilled)


def _repeats(skilled: CheckContext) -> bool:
    """Replay all of it in a new process, and then its start in the instance that it left behind."""
    whole = skilled.replay(length=skilled.first_play.length)
    with skilled.fresh() as worker:
        return not any(
            worker.call(CheckProbe.compare, replay).mismatch for replay in (whole, skilled.replay())
        )


def _with_faults(results: Results, of_skilled: Results, skilled: CheckContext) -> Results:
    faults = {
        name: replace(result, notes=results[name].notes, policy=skilled.searched_policy)
        for name, result in of_skilled.items()
        if result.condition and not results[name].condition
    }
    return results | faults
