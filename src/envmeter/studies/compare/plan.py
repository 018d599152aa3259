"""Turns the options of `compare` into pairs of cases, and times them interleaved."""

import math
from dataclasses import replace
from itertools import product

from envmeter import stats
from envmeter.backends.registry import BACKENDS, implementation
from envmeter.engine.cause import plan as cause
from envmeter.engine.checkout.against import discover_sides
from envmeter.engine.checkout.preparation import Discover
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.equivalence import quick
from envmeter.engine.sides import SIDES
from envmeter.engine.timing import pairs, plan, sweep
from envmeter.engine.timing.pairs import UntilDecided
from envmeter.engine.timing.parents import Parents
from envmeter.engine.timing.results import SCHEDULE, Schedule
from envmeter.engine.timing.round_planner import RoundPlanner
from envmeter.engine.timing.rounds import Rounds
from envmeter.engine.timing.series import Series
from envmeter.model import Case
from envmeter.studies.compare.options import Options

Discoveries = dict[str | None, Discovery]


def run(context: Context, options: Options) -> None:
    planner = RoundPlanner(options, context.deadline)
    if (sides := discover_sides(context, options, _discoverer(options, planner))) is None:
        return
    discovered = sides.discovered
    subjects = {side: case for side, (case, _) in zip(SIDES, discovered, strict=True)}
    discoveries: Discoveries = {case.side: discovery for case, discovery in discovered}
    cases = _paired_cases(context, subjects, discoveries, options)
    count = len({number for case in cases for number in case.pairs})
    cases = [case for case in cases if plan.admit(context, case, discoveries[case.side])]
    planner.keep_back(cause.expected_seconds(discoveries.values(), options.budget))

    rule = UntilDecided(options.threshold / 100, count, adaptive=not options.rounds)
    pace = pairs.paired(plan.pace_for(context, cases, discoveries, options, pairs.DURATION_S))
    with Parents(context, discoveries) as parents:
        parents.prepare(cases, options.rounds or rule.most_rounds)
        for pair in _pairs_of_implementations(cases):
            quick.look(context, [(c, discoveries[c.side]) for c in pair], options.seed, parents)
        context.add(SCHEDULE, subjects["new"], Schedule(options.budget, not options.rounds))
        with context.cluster(plan.ray_address_for(cases, options), subjects["new"]) as cluster:
            rounds = Rounds(context, discoveries, options, pace, parents, cluster)
            timed = rounds.play(cases, planner, rule)
        sides.confirm()
        if changed := _most_changed(pairs.pairs_of(timed), options, count):
            cause.find(context, changed[0], changed[1], options.seed, parents=parents)


def _discoverer(options: Options, planner: RoundPlanner) -> Discover:
    episode_s, may_be_exclusive = planner.first_episode_s, True

    def discover(context: Context, case: Case) -> Discovery | None:
        nonlocal episode_s, may_be_exclusive
        side_backend = getattr(options, f"{case.side}_backend")
        backends = [side_backend] if side_backend else options.backend or ["loop"]
        # Both sides are alive at once. One that minds no other process settles that for a loop.
        concurrency = may_be_exclusive or list(backends) != ["loop"]
        discovery = plan.discover_for_timing(
            context, case, options, backends, episode_s, concurrency=concurrency
        )
        if discovery and discovery.tried_concurrency:
            may_be_exclusive = bool(discovery.second_process or discovery.interference)
        if discovery and discovery.first_episode and not discovery.first_episode.ended:
            episode_s = pairs.DURATION_S  # No whole episodes can be compared anyway.
        return discovery

    return discover


def _pairs_of_implementations(cases: list[Case]) -> list[tuple[Case, Case]]:
    """Return one pair of cases for each pair of implementations that is timed."""
    distinct = {}
    for base, new in product(*([case for case in cases if case.side == side] for side in SIDES)):
        if set(base.pairs) & set(new.pairs):
            distinct[implementation(base.backend), implementation(new.backend)] = base, new
    return list(distinct.values())


def _most_changed(timed: list[list[Series]], options: Options, count: int) -> list[Series] | None:
    """Return the pair whose speed changed most, among those whose sides are run alike."""
    changes = []
    for sides in (pair for pair in timed if len(pair) == 2 and not any(s.failed for s in pair)):
        base, new = sides
        alpha = pairs.alpha_for(len(new.rounds_with(base)), count, not options.rounds)
        speed = new.speedup_over(base, alpha)
        if speed and base.case.backend == new.case.backend:
            verdict = stats.verdict(speed, options.threshold / 100)
            if verdict in ("slower", "faster"):
                changes.append((abs(math.log(speed.value)), sides))
    return max(changes, key=lambda change: change[0])[1] if changes else None


def _paired_cases(
    context: Context, subjects: dict[str, Case], discoveries: Discoveries, options: Options
) -> list[Case]:
    """List the cases of all pairs. A case that is in several pairs is timed only once."""
    chosen: list[list[Case]] = []
    for shared in options.backend or [""]:
        requested = {side: getattr(options, f"{side}_backend") or shared for side in SIDES}
        backends = {side: requested[side] or discoveries[side].default_backend for side in SIDES}
        for workers, envs in _sizes(context, backends, discoveries, options):
            pair = []
            for side, name in backends.items():
                size = _supported_size(name, workers, envs)
                pair.append(plan.case_of(subjects[side], discoveries[side], options, name, *size))
            if pair not in chosen:
                chosen.append(pair)
    plan.check_count(2 * len(chosen))
    cases = [case for pair in chosen for case in pair]
    return [
        replace(case, pairs=tuple(number for number, pair in enumerate(chosen) if case in pair))
        for at, case in enumerate(cases)
        if case not in cases[:at]
    ]


def _sizes(
    context: Context, backends: dict[str, str], discoveries: Discoveries, options: Options
) -> list[tuple[int, int]]:
    """List the (workers, envs) for both sides. An option left unset gets one value, not a sweep."""
    defaults = [
        sweep.sizes(name, discoveries[side], context.machine, None, options.envs_of(name))[0]
        for side, name in backends.items()
    ]
    workers = options.workers or [max(size[0] for size in defaults)]
    envs = options.envs or [max(size[1] for size in defaults)]
    return [(count, size) for count in workers for size in envs]


def _supported_size(name: str, workers: int, envs: int) -> tuple[int, int]:
    backend = BACKENDS[name]
    return workers if backend.takes_workers() else 1, envs if backend.takes_envs else 1
