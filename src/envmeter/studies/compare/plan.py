"""Turns the options of `compare` into pairs of cases, and times them interleaved."""

from dataclasses import replace

from envmeter.backends.registry import BACKENDS
from envmeter.engine.checkout import PROBE as CHECKOUT
from envmeter.engine.checkout import Checkout
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import plan, sweep
from envmeter.engine.timing.budget import Budget
from envmeter.engine.timing.results import SCHEDULE, Schedule
from envmeter.engine.timing.rounds import Rounds
from envmeter.model import Case
from envmeter.studies.compare.options import SIDES, Options
from envmeter.studies.compare.pairs import UntilDecided

# Two processes that run the same code differ slightly in speed for their whole lifetime. So
# precision comes from many short rounds, not from long ones.
DURATION_S = 0.12
SLICE_S = 0.002

Discoveries = dict[str | None, Discovery]


def run(context: Context, options: Options) -> None:
    subjects, budget = dict(zip(SIDES, options.cases, strict=True)), Budget(options)
    episode_s = budget.first_episode_s
    checkout = None if options.against is None else Checkout(options.against, context.host.folder)
    discoveries: Discoveries = {}
    for side in reversed(SIDES):  # New first: its imports show where to look in the commit.
        if checkout:
            subjects[side] = checkout.point_at(subjects[side], discoveries.get("new"))
        own = getattr(options, f"{side}_backend")
        backends = [own] if own else options.backend or ["loop"]
        found = plan.discover_for_timing(context, subjects[side], options, backends, episode_s)
        if found is None:
            return
        if found.first_episode and not found.first_episode.ended:
            episode_s = DURATION_S  # No whole episodes can be compared anyway.
        discoveries[side] = found
    if checkout:
        proof = checkout.prove(discoveries["base"], discoveries["new"])
        context.add(CHECKOUT, subjects["base"], proof)

    cases = _paired_cases(context, subjects, discoveries, options)
    rule = UntilDecided(options, pairs=len({number for case in cases for number in case.pairs}))
    cases = [case for case in cases if plan.admit(context, case, discoveries[case.side])]
    pace = plan.pace_for(context, cases, discoveries, options, DURATION_S)
    pace = replace(pace, shortest_slice_s=SLICE_S, paired=True, latencies=False)
    context.add(SCHEDULE, subjects["new"], Schedule(budget.seconds, adaptive=not options.rounds))
    with context.cluster(plan.ray_address_for(cases, options), subjects["new"]) as cluster:
        Rounds(context, discoveries, options, pace, cluster).play(cases, budget, rule)


def _paired_cases(
    context: Context, subjects: dict[str, Case], discoveries: Discoveries, options: Options
) -> list[Case]:
    """List the cases of all pairs. A case that is in several pairs is timed only once."""
    pairs: list[list[Case]] = []
    for shared in options.backend or [""]:
        given = {side: getattr(options, f"{side}_backend") or shared for side in SIDES}
        backends = {side: given[side] or discoveries[side].default_backend for side in SIDES}
        for workers, envs in _sizes(context, backends, discoveries, options):
            pair = []
            for side, name in backends.items():
                size = _supported_size(name, workers, envs)
                pair.append(plan.case_of(subjects[side], discoveries[side], options, name, *size))
            if pair not in pairs:
                pairs.append(pair)
    plan.check_count(2 * len(pairs))
    cases = [case for pair in pairs for case in pair]
    return [
        replace(case, pairs=tuple(number for number, pair in enumerate(pairs) if case in pair))
        for at, case in enumerate(cases)
        if case not in cases[:at]
    ]


def _sizes(
    context: Context, backends: dict[str, str], discoveries: Discoveries, options: Options
) -> list[tuple[int, int]]:
    """List the (workers, envs) for both sides. An option left unset gets one value, not a sweep."""
    defaults = [
        sweep.sizes(name, discoveries[side], context.cores, None, options.envs_of(name))[0]
        for side, name in backends.items()
    ]
    workers = options.workers or [max(size[0] for size in defaults)]
    envs = options.envs or [max(size[1] for size in defaults)]
    return [(count, size) for count in workers for size in envs]


def _supported_size(name: str, workers: int, envs: int) -> tuple[int, int]:
    backend = BACKENDS[name]
    return workers if backend.takes_workers() else 1, envs if backend.takes_envs else 1
