"""From the options of `compare` to pairs of cases that take turns."""

from dataclasses import replace

from envmeter.backends.registry import BACKENDS
from envmeter.engine.checkout import PROBE as CHECKOUT
from envmeter.engine.checkout import Checkout
from envmeter.engine.cluster import open_cluster
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import sweep
from envmeter.engine.timing.plan import (
    admit,
    case_of,
    check_count,
    discover_for_timing,
    pace_for,
    ray_address_for,
)
from envmeter.engine.timing.rounds import Rounds
from envmeter.model import Case
from envmeter.studies.compare.options import SIDES, Options

# Two processes of the same code differ by a little for as long as they live. So precision comes
# from many short rounds, not from long ones.
ROUNDS = 16
FEWEST_ROUNDS = 8
DURATION_S = 0.12
SLICE_S = 0.005
BUDGET_S = 60


def run(context: Context, options: Options) -> None:
    subjects = dict(zip(SIDES, options.cases, strict=True))
    checkout = None if options.against is None else Checkout(options.against, context.host.folder)
    discoveries: dict[str | None, Discovery] = {}
    for side in reversed(SIDES):  # What the working tree imports shows where to look in a commit.
        if checkout:
            subjects[side] = checkout.point_at(subjects[side], discoveries.get("new"))
        own = getattr(options, f"{side}_backend")
        backends = [own] if own else options.backend or ["loop"]
        found = discover_for_timing(context, subjects[side], options, backends)
        if found is None:
            return
        discoveries[side] = found
    if checkout:
        context.add(
            CHECKOUT, subjects["base"], checkout.prove(discoveries["base"], discoveries["new"])
        )

    cases = _paired_cases(context, subjects, discoveries, options)
    cases = _whole_pairs([c for c in cases if admit(context, c, discoveries[c.side])])
    pace = pace_for(context, cases, discoveries, options, DURATION_S)
    pace = replace(pace, shortest_slice_s=SLICE_S, pin=True, latencies=False)
    starting_s = sum(discoveries[case.side].building_s for case in cases) / context.cores
    round_s = starting_s + len(cases) * (pace.duration or DURATION_S)
    rounds = options.rounds or max(FEWEST_ROUNDS, min(ROUNDS, int(BUDGET_S / (round_s or 1))))
    with open_cluster(context, ray_address_for(cases, options), subjects["new"]) as cluster:
        Rounds(context, discoveries, pace, options.seed, cluster).play(cases, rounds, _whole_pairs)


def _paired_cases(
    context: Context,
    subjects: dict[str, Case],
    discoveries: dict[str | None, Discovery],
    options: Options,
) -> list[Case]:
    """List the cases of all pairs. One that is in several pairs is timed only once."""
    pairs: list[list[Case]] = []
    for shared in options.backend or [""]:
        backends = {
            side: getattr(options, f"{side}_backend")
            or shared
            or discoveries[side].plainest_backend
            for side in SIDES
        }
        for workers, envs in _sizes(context, backends, discoveries, options):
            pair = [
                case_of(
                    subjects[side], discoveries[side], options, name, *_fit(name, workers, envs)
                )
                for side, name in backends.items()
            ]
            if pair not in pairs:
                pairs.append(pair)
    check_count(2 * len(pairs))
    cases = [case for pair in pairs for case in pair]
    return [
        replace(case, pairs=tuple(number for number, pair in enumerate(pairs) if case in pair))
        for at, case in enumerate(cases)
        if case not in cases[:at]
    ]


def _sizes(
    context: Context,
    backends: dict[str, str],
    discoveries: dict[str | None, Discovery],
    options: Options,
) -> list[tuple[int, int]]:
    """Both sides get the same sizes. What the user left open gets one size, not a sweep."""
    usual = [
        sweep.sizes(name, discoveries[side], context.cores, None, options.envs_of(name))[0]
        for side, name in backends.items()
    ]
    workers = options.workers or [max(size[0] for size in usual)]
    envs = options.envs or [max(size[1] for size in usual)]
    return [(count, size) for count in workers for size in envs]


def _fit(backend: str, workers: int, envs: int) -> tuple[int, int]:
    return (
        1 if BACKENDS[backend].workers_are is None else workers,
        envs if BACKENDS[backend].takes_envs else 1,
    )


def _whole_pairs(cases: list[Case]) -> list[Case]:
    """There is no point in timing a case whose counterparts are all out."""
    present = [number for case in cases for number in case.pairs]
    return [case for case in cases if any(present.count(n) == 2 for n in case.pairs)]
