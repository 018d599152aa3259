"""Runs the checks, in groups that share their evidence."""

from collections.abc import Callable, Iterable

from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.model import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.check import catalog, skilled_play
from envmeter.studies.check.checks import seeds, vectors
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.options import Options
from envmeter.studies.check.results import OUT_OF_TIME, PROBE, Result, Results

Group = Callable[[CheckContext], Results]


def run(context: Context, options: Options) -> None:
    wanted, (case,) = set(options.only or catalog.CHECK_NAMES), options.cases
    backends = ["sessions", *(vectors.VECTOR_BACKENDS if "vectors" in wanted else ["sync"])]
    concurrently = bool(wanted & {"instances", "isolation", "vectors"})
    discovery = discover(context, case, options.seed, backends, concurrency=concurrently)
    if discovery is None:
        return
    shared = CheckContext(context, case, discovery, options.seed)
    groups = _groups(wanted.union(*(catalog.NEEDS.get(name, ()) for name in wanted)))
    outcomes: dict[str, Result | Failure] = {}
    recorded: set[str] = set()
    for names, check in groups.items():
        context.progress.stage(f"checking {', '.join(names)}")
        try:
            is_too_late = context.deadline.has_passed
            outcomes |= dict.fromkeys(names, OUT_OF_TIME) if is_too_late else check(shared)
        except WorkerFailed as error:
            outcomes |= dict.fromkeys(names, error.unless_usage())
        for name in _with_their_blockers(wanted.intersection(names), outcomes):
            if name not in recorded:
                recorded.add(name)
                context.add(PROBE, case, outcomes[name], seed=options.seed, key=name)
        if names == next(iter(groups)):  # It plays the most, and says little about the others.
            context.progress.expect(len(groups) - 1)
        else:
            context.progress.advance()
    shared.workers.close()


def _groups(needed: set[str]) -> dict[tuple[str, ...], Group]:
    """Return the function of each group that has a needed check, in the order of running."""
    groups: dict[tuple[str, ...], Group] = {catalog.WATCHERS: skilled_play.watched}
    groups |= {names: catalog.module(file).run for names, file in catalog.EXPERIMENTS.items()}
    groups[seeds.CHECKS] = skilled_play.repeated
    return {names: check for names, check in groups.items() if needed.intersection(names)}


def _with_their_blockers(names: Iterable[str], outcomes: dict[str, Result | Failure]) -> list[str]:
    """Add the checks whose fault kept one of these from running, so that `--only` hides none."""
    shown = set(names)
    for outcome in (outcomes[name] for name in tuple(shown)):
        blockers = outcome.blocked_by if isinstance(outcome, Result) else ()
        shown.update(name for name in blockers if _is_fault(outcomes.get(name)))
    return sorted(shown, key=catalog.CHECK_NAMES.index)


def _is_fault(outcome: Result | Failure | None) -> bool:
    if isinstance(outcome, Failure):
        return outcome.status != "unsupported"
    return outcome is not None and outcome.condition is not None
