"""Runs the checks, in groups that share their evidence."""

import time
from collections.abc import Callable, Iterable

from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.model import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.check import concurrency, data, leaks, seeds, vectors
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.options import CHECK_NAMES, Options
from envmeter.studies.check.results import OUT_OF_TIME, PROBE, Result, Results

# The checks of the data come first, since a budget may not reach the last ones.
GROUPS: dict[tuple[str, ...], Callable[[CheckContext], Results]] = {
    data.VALUE_CHECKS: data.values,
    seeds.CHECKS: seeds.check,
    ("globals",): data.global_generators,
    ("instances", "isolation"): concurrency.instances,
    ("vectors",): vectors.check,
    ("copy",): data.copies,
    leaks.CHECKS: leaks.check,
    ("fork",): concurrency.fork,
    ("close",): concurrency.closing,
    ("gymnasium",): data.gymnasium_checker,
}
_NEEDS = {
    "isolation": ("determinism",),
    "copy": ("determinism",),
    "vectors": ("rewards", "determinism", "isolation"),
}


def run(context: Context, options: Options) -> None:
    wanted, start = set(options.only or CHECK_NAMES), time.monotonic()
    (case,) = options.cases
    backends = ["sessions", *(vectors.BACKENDS if "vectors" in wanted else ["sync"])]
    concurrently = bool(wanted & {"instances", "isolation", "vectors"})
    if (found := discover(context, case, options.seed, backends, concurrency=concurrently)) is None:
        return
    shared = CheckContext(context, case, found, options, start)
    needed = wanted.union(*(_NEEDS.get(name, ()) for name in wanted))
    groups = {names: check for names, check in GROUPS.items() if needed.intersection(names)}
    context.progress.expect(len(groups))
    outcomes: dict[str, Result | Failure] = {}
    recorded: set[str] = set()
    for names, check in groups.items():
        context.progress.stage(f"checking {', '.join(names)}")
        try:
            # The default budget shortens the plays, and skips no check.
            late = options.budget is not None and shared.left_s < found.building_s
            outcomes |= dict.fromkeys(names, OUT_OF_TIME) if late else check(shared)
        except WorkerFailed as error:
            outcomes |= dict.fromkeys(names, error.unless_usage())
        for name in _with_their_blockers(wanted.intersection(names), outcomes):
            if name not in recorded:
                recorded.add(name)
                context.add(PROBE, case, outcomes[name], seed=options.seed, key=name)
        context.progress.advance()
    shared.close()


def _with_their_blockers(names: Iterable[str], outcomes: dict[str, Result | Failure]) -> list[str]:
    """Add the checks whose fault kept one of these from running, so that `--only` hides none."""
    shown = set(names)
    for outcome in (outcomes[name] for name in tuple(shown)):
        blockers = outcome.blocked_by if isinstance(outcome, Result) else ()
        shown.update(name for name in blockers if _is_fault(outcomes.get(name)))
    return sorted(shown, key=CHECK_NAMES.index)


def _is_fault(outcome: Result | Failure | None) -> bool:
    if isinstance(outcome, Failure):
        return outcome.status != "unsupported"
    return outcome is not None and outcome.condition is not None
