"""Opens the sides of `diff` and compares them, or makes the golden file of a single one."""

import time
from contextlib import ExitStack
from dataclasses import replace

from envmeter.engine.checkout.against import Sides, discover_sides
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.equivalence import plan
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import PROBE
from envmeter.engine.equivalence.side import LiveSide, Side, SideFailed, step_limit_for
from envmeter.engine.sides import SIDES
from envmeter.engine.timing import sweep
from envmeter.errors import UsageError
from envmeter.model import Case, expanded
from envmeter.options import flag
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.diff import golden
from envmeter.studies.diff.golden import GoldenSide
from envmeter.studies.diff.options import Options

GOLDEN_EPISODES, GOLDEN_SHARE = 4000, 1 / 4
"""A golden file's sample ends at this many episodes, or at this share of the budget."""


def run(context: Context, options: Options) -> None:
    start = time.monotonic()
    stored = {
        s: GoldenSide(expanded(options.side(s).address)) for s in SIDES if options.is_golden(s)
    }
    for each in stored.values():
        options = _as_stored(options, each, first=each is next(iter(stored.values())))
    if (sides := _discover(context, options)) is None:
        return
    found = sides.found
    budget_s = max(options.budget - (time.monotonic() - start), options.budget / 2)
    effort = Effort.thorough(budget_s, options.episodes)
    try:
        with ExitStack() as stack:
            live = {
                case.side: stack.enter_context(_live(context, case, discovery, options))
                for case, discovery in found
            }
            if not options.has_two_sides:
                context.add(golden.PROBE, found[0][0], _golden(context, live["base"], effort))
                return
            base, new = (stored[side] if side in stored else live[side] for side in SIDES)
            comparison = plan.compare(context, base, new, options.tolerance, effort)
            sides.confirm()
            context.add(PROBE, Case(options.side("new")), comparison, seed=options.seed)
    except SideFailed as error:
        sides.confirm()
        context.add(PROBE, error.case, WorkerFailed(error.failure).unless_usage())


def _as_stored(options: Options, side: GoldenSide, first: bool) -> Options:
    """Play as a golden file was played. Code that it names is run only if it is named again."""
    then = side.options
    for name in ("policy", "episode", "trajectories", "actions"):
        if first and bool(getattr(then, name)) != bool(getattr(options, name)) and options.cases:
            given = (
                f"{flag(name)} {getattr(then, name)}" if getattr(then, name) else f"no {flag(name)}"
            )
            raise UsageError(f"{side.path} was made with {given}: do the same now.")
    usual = {"seed": (0, then.seed), "info": (None, then.info)}
    for name, allowed in usual.items():
        if getattr(options, name) not in allowed[not first :]:
            raise UsageError(f"{side.path} was made with another {flag(name)}. Leave it out.")
    return replace(options, seed=then.seed, info=then.info)


def _discover(context: Context, options: Options) -> Sides | None:
    def one(context: Context, case: Case) -> Discovery | None:
        backends = dict.fromkeys(["loop", "sessions", "native", _backend(case, options) or "loop"])
        return discover(context, case, options.seed, backends, concurrency=False)

    if len(cases := options.cases) == 2:
        return discover_sides(context, options, one)
    found = [(case, each) for case in cases if (each := one(context, case))]
    return Sides(found) if len(found) == len(cases) else None


def _backend(case: Case, options: Options) -> str | None:
    backend: str | None = getattr(options, f"{case.side}_backend")
    return backend


def _live(context: Context, case: Case, found: Discovery, options: Options) -> LiveSide:
    backend = _backend(case, options) or found.default_backend
    is_vector = found.identity.vector or backend not in ("loop", "sessions")
    envs = found.identity.fixed_size or (options.envs if is_vector else 1)
    case = replace(case, backend=backend, envs=envs)
    if refusal := found.support[backend].refusal:
        raise UsageError(f"The {case.side} side cannot run on {backend}: {refusal}.")
    return LiveSide(context, sweep.prepared(case, found), found, options.seed, options.info or ())


def _golden(context: Context, side: Side, effort: Effort) -> golden.Golden:
    context.progress.stage("playing it, and then against itself")
    recording = side.record(effort.extent)
    repeatability = side.repeatability(recording, effort.following_s)
    context.progress.stage("sampling its distributions")
    limit, seconds = step_limit_for(recording), GOLDEN_SHARE * effort.seconds
    sample = side.sample(effort.episodes or GOLDEN_EPISODES, limit, seconds)
    return golden.made_of(recording, repeatability, sample, limit)
