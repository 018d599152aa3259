"""Times a set of cases: fresh processes each round, all alive together, taking turns."""

import random
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

from envmeter.backends.registry import BACKENDS
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import interleaving
from envmeter.engine.timing.probe import Assignment, TimingProbe
from envmeter.engine.timing.results import PROBE, Timing
from envmeter.engine.timing.worker_group import Pace, WorkerGroup
from envmeter.model import Case, Failure
from envmeter.runner import machine
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import Host
from envmeter.runner.ray.host import RayHost

SEEDS_PER_ROUND = 100_003
CONCURRENT_REPEATS = 2
TIMES_AS_LONG_ALONE = 10


class Rounds:
    """`discoveries` has one discovery for each side that the cases name."""

    def __init__(
        self,
        context: Context,
        discoveries: Mapping[str | None, Discovery],
        pace: Pace,
        seed: int,
        cluster: RayHost | None,
    ) -> None:
        self._context, self._discoveries, self._pace, self._seed = context, discoveries, pace, seed
        self._cluster = cluster
        self._rng = random.Random(seed)

    def play(
        self,
        cases: list[Case],
        rounds: int,
        still_wanted: Callable[[list[Case]], list[Case]] = list,
    ) -> None:
        """A case that fails gets no rate, so it sits out the rounds after."""
        if self._cluster and any(map(_is_remote, cases)):
            self._context.progress.stage("connecting to Ray")
            sources = {k: v for each in self._discoveries.values() for k, v in each.sources.items()}
            self._cluster.open(self._context.cores, sources)
        self._context.progress.expect(2 * rounds)
        for number in range(rounds):
            if not cases:
                break
            self._context.progress.stage(f"round {number + 1} of {rounds}")
            seed = (self._seed + number * SEEDS_PER_ROUND) % 2**30
            failed = []
            for group in self._groups(cases):
                outcomes = self._time(group, number, seed, share=len(group) / len(cases))
                for case, (outcome, nodes) in zip(group, outcomes, strict=True):
                    if isinstance(outcome, Failure) and outcome.cause != "lost":
                        failed.append(case)
                        outcome = self._blame(case, outcome, seed)
                    self._context.add(PROBE, case, outcome, number, seed, nodes)
            cases = still_wanted([case for case in cases if case not in failed])

    def _groups(self, cases: list[Case]) -> list[list[Case]]:
        """Those that are alive together. On a cluster, they would hold each other's CPUs."""
        apart = [case for case in cases if self._pace.alone or _is_remote(case)]
        groups = [[case] for case in apart] + [[case for case in cases if case not in apart]]
        self._rng.shuffle(groups)
        return [group for group in groups if group]

    def _time(
        self, cases: list[Case], number: int, seed: int, share: float
    ) -> list[tuple[Timing | Failure, tuple[str, ...]]]:
        """Each case's outcome, with the cluster's nodes that it ran on."""
        context, pace = self._context, self._pace
        host: Host[Any] = context.host
        if self._cluster and _is_remote(cases[0]):
            host = self._cluster
            try:
                self._cluster.reserve(cases[0].workers)
            except WorkerFailed as error:
                return [(error.failure, ())]
        firsts = accumulate((case.workers * case.envs for case in cases), initial=0)
        parts = (
            Assignment(0, 1, at, seed, pace.steps, pace.episodes, context.host.timeout)
            for at in firsts
        )
        groups = [
            WorkerGroup(context, host, c, self._discoveries[c.side], pace, next(parts))
            for c in cases
        ]
        self._launch(groups, describe=number == 0)
        context.progress.advance(share)

        for group in self._rng.sample(groups, len(groups)):
            group.warm_up()
        if pace.pin and (cpus := machine.allowed_cpus()) and all(c.single_threaded for c in groups):
            for group in groups:
                group.pin(cpus[number % len(cpus)])
        self._interleave(groups, share)
        outcomes = [group.finish() for group in groups]
        closings = context.host.each(WorkerGroup.close, groups, at_once=len(groups))
        return [
            (
                replace(each, close_failure=closing) if isinstance(each, Timing) else each,
                group.nodes,
            )
            for each, closing, group in zip(outcomes, closings, groups, strict=True)
        ]

    def _launch(self, groups: list[WorkerGroup], *, describe: bool) -> None:
        """No more start at once than there are cores, or starting would run into the time-out."""
        order = self._rng.sample(groups, len(groups))
        order.sort(key=lambda group: not BACKENDS[group.case.backend].pooled)  # Slowest to import.
        self._context.host.each(
            lambda job: job[0].launch(job[1], describe=describe and job[0].may_differ),
            [(group, number) for group in order for number in range(group.processes)],
            at_once=groups[0].processes if _is_remote(groups[0].case) else self._context.cores,
        )

    def _interleave(self, groups: list[WorkerGroup], share: float) -> None:
        shown = 0.0

        def show() -> None:
            nonlocal shown
            done = share * sum(group.progress for group in groups) / len(groups)
            self._context.progress.advance(done - shown)
            shown = done

        interleaving.interleave(groups, self._rng, between=show)

    def _blame(self, case: Case, failure: Failure, seed: int) -> Failure:
        """A script shows interference if it keeps failing in company, and holds far longer alone.

        One that fails by chance passes this test less than once in a thousand times.
        """
        if failure.episode is None or case.workers == 1:
            return failure
        played = failure.episode + case.workers
        for _ in range(CONCURRENT_REPEATS):
            ((again, _),) = self._time([case], 1, seed, share=0)
            if isinstance(again, Timing) or again.episode is None:
                return failure
            played += again.episode + case.workers
        try:
            with self._context.host.worker(replace(case, workers=1)) as worker:
                worker.call(
                    TimingProbe.build, Assignment(0, 1, 0, seed, None, self._pace.episodes), False
                )
                worker.call(TimingProbe.play, TIMES_AS_LONG_ALONE * played)
                worker.call(TimingProbe.close)
        except WorkerFailed as error:
            if error.failure.phase != "close":
                return failure
        return replace(failure, cause="interference")


def _is_remote(case: Case) -> bool:
    return BACKENDS[case.backend].remote
