"""Runs the checks, in groups that share their evidence."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from envmeter.engine.context import Run
from envmeter.engine.discovery.plan import survey
from envmeter.model.case import Case
from envmeter.model.trial import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.studies import options
from envmeter.studies.check import concurrency, data, leaks, seeds
from envmeter.studies.check.context import CheckContext, Results

PROBE = "check"

GROUPS: dict[tuple[str, ...], Callable[[CheckContext], Results]] = {
    seeds.CHECKS: seeds.check,
    ("finite", "spaces", "aliasing"): data.values,
    ("instances", "isolation"): concurrency.instances,
    ("vectors",): data.vectors,
    ("copy",): data.copies,
    leaks.CHECKS: leaks.check,
    ("fork",): concurrency.fork,
    ("close",): concurrency.closing,
    ("gymnasium",): data.own_checker,
}
NAMES = [name for group in GROUPS for name in group]
_COMPARING = {"isolation", "vectors", "copy"}


@dataclass(frozen=True, kw_only=True)
class Settings(options.Common):
    strict: bool = False
    only: tuple[str, ...] | None = None
    actions: str | None = None


CHECKS: dict[str, options.Check] = {
    "strict": options.switch,
    "only": lambda name, value: tuple(
        options.choice(name, x, NAMES) for x in options.items(name, value)
    ),
}


def conduct(run: Run, settings: Settings) -> None:
    wanted = set(settings.only or NAMES)
    case = Case(settings.subject, options={"actions": settings.actions} if settings.actions else {})
    backends = ["sessions", "sync", *["async"] * ("vectors" in wanted)]
    in_company = bool(wanted & {"instances", "isolation", "vectors"})
    if (found := survey(run, case, settings.seed, backends, company=in_company)) is None:
        return
    on = CheckContext(run, replace(case, target=found.adapted(case.target)), found, settings.seed)
    needed = wanted | set(seeds.CHECKS) if wanted & _COMPARING else wanted
    groups = {names: check for names, check in GROUPS.items() if needed.intersection(names)}
    run.progress.expect(len(groups))
    for names, check in groups.items():
        run.progress.stage(f"checking {', '.join(names)}")
        outcomes: Results | dict[str, Failure]
        try:
            outcomes = check(on)
        except WorkerFailed as error:
            outcomes = dict.fromkeys(names, error.unless_usage())
        for name in (each for each in names if each in wanted):
            run.add(
                PROBE, replace(on.case, options={"check": name}), outcomes[name], seed=settings.seed
            )
        run.progress.advance()
