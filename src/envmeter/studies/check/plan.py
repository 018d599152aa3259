"""Runs the checks, in groups that share their evidence."""

from collections.abc import Callable
from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.model import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.check import concurrency, data, leaks, seeds
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.options import CHECK_NAMES, Options
from envmeter.studies.check.results import PROBE, Results

GROUPS: dict[tuple[str, ...], Callable[[CheckContext], Results]] = {
    seeds.CHECKS: seeds.check,
    ("finite", "spaces", "aliasing"): data.values,
    ("instances", "isolation"): concurrency.instances,
    ("vectors",): data.vectors,
    ("copy",): data.copies,
    leaks.CHECKS: leaks.check,
    ("fork",): concurrency.fork,
    ("close",): concurrency.closing,
    ("gymnasium",): data.gymnasium_checker,
}
_NEED_REPEATABLE_SEEDS = {"isolation", "vectors", "copy"}


def run(context: Context, options: Options) -> None:
    wanted = set(options.only or CHECK_NAMES)
    (case,) = options.cases
    backends = (
        ["sessions", "sync", "async", "shared"] if "vectors" in wanted else ["sessions", "sync"]
    )
    concurrently = bool(wanted & {"instances", "isolation", "vectors"})
    if (found := discover(context, case, options.seed, backends, concurrency=concurrently)) is None:
        return
    case = replace(case, target=found.adapted(case.target))
    shared = CheckContext(context.host, context.machine, case, found, options.seed)
    needed = wanted | set(seeds.CHECKS) if wanted & _NEED_REPEATABLE_SEEDS else wanted
    groups = {names: check for names, check in GROUPS.items() if needed.intersection(names)}
    context.progress.expect(len(groups))
    for names, check in groups.items():
        context.progress.stage(f"checking {', '.join(names)}")
        outcomes: Results | dict[str, Failure]
        try:
            outcomes = check(shared)
        except WorkerFailed as error:
            outcomes = dict.fromkeys(names, error.unless_usage())
        for name in (each for each in names if each in wanted):
            context.add(PROBE, case, outcomes[name], seed=options.seed, key=name)
        context.progress.advance()
