"""Times a set of cases in rounds, each with fresh processes and interleaved slices."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from envmeter.backends.registry import BACKENDS
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discoveries
from envmeter.engine.timing import interleaving
from envmeter.engine.timing.probe import Assignment, TimingProbe
from envmeter.engine.timing.results import PROBE, Timing
from envmeter.engine.timing.worker_group import Pace, WorkerGroup
from envmeter.model import Case, Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import Host
from envmeter.runner.ray.host import RayHost
from envmeter.vector.limits import allowed_cpus

SEEDS_PER_ROUND = 100_003
CONCURRENT_REPEATS = 2
TIMES_AS_LONG_ALONE = 10

CaseFilter = Callable[[list[Case]], list[Case]]


class Rounds:
    """Runs the rounds of a study, and records a `timing` trial for each case in each."""

    def __init__(
        self, context: Context, sides: Discoveries, pace: Pace, seed: int, cluster: RayHost | None
    ) -> None:
        self._context, self._discoveries, self._pace, self._seed = context, sides, pace, seed
        self._cluster = cluster
        self._rng = random.Random(seed)

    def play(self, cases: list[Case], rounds: int, still_wanted: CaseFilter = list) -> None:
        """Time the cases. One that fails gets no rate, so it is left out of later rounds."""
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
        """Split the cases into groups that can be alive at the same time."""
        # A cluster's cases run apart, since they would hold each other's CPUs.
        apart = [case for case in cases if self._pace.alone or _is_remote(case)]
        groups = [[case] for case in apart] + [[case for case in cases if case not in apart]]
        self._rng.shuffle(groups)
        return [group for group in groups if group]

    def _time(
        self, cases: list[Case], number: int, seed: int, share: float
    ) -> list[tuple[Timing | Failure, tuple[str, ...]]]:
        """Time one group. Return each case's outcome, with the cluster nodes that it ran on."""
        context, pace, timeout_s = self._context, self._pace, self._context.host.timeout
        host: Host[Any] = context.host
        if self._cluster and _is_remote(cases[0]):
            host = self._cluster
            try:
                self._cluster.reserve(cases[0].workers)
            except WorkerFailed as error:
                return [(error.failure, ())]
        groups, first_index = [], 0
        for case in cases:
            part = Assignment(0, 1, first_index, seed, pace.steps, pace.episodes, timeout_s)
            discovery = self._discoveries[case.side]
            groups.append(WorkerGroup(context, host, case, discovery, pace, part))
            first_index += BACKENDS[case.backend].total_envs(case)
        self._launch(groups, describe=number == 0)
        context.progress.advance(share)

        for group in self._rng.sample(groups, len(groups)):
            group.warm_up()
        if pace.pin and (cpus := allowed_cpus()) and all(c.single_threaded for c in groups):
            for group in groups:
                group.pin(cpus[number % len(cpus)])
        self._interleave(groups, share)
        outcomes = [group.finish() for group in groups]
        closings = context.host.each(WorkerGroup.close, groups, at_once=len(groups))
        for index, outcome in enumerate(outcomes):
            if isinstance(outcome, Timing):
                outcomes[index] = replace(outcome, close_failure=closings[index])
        return [(outcome, group.nodes) for outcome, group in zip(outcomes, groups, strict=True)]

    def _launch(self, groups: list[WorkerGroup], *, describe: bool) -> None:
        """Start the processes, at most one per core at a time, so that none hits the time-out."""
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
        """Blame interference if a script keeps failing concurrently, but lasts far longer alone.

        A script that fails by chance is blamed less than once in a thousand times.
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
                part = Assignment(0, 1, 0, seed, episodes=self._pace.episodes)
                worker.call(TimingProbe.build, part, False)
                worker.call(TimingProbe.play, TIMES_AS_LONG_ALONE * played)
                worker.call(TimingProbe.close)
        except WorkerFailed as error:
            if error.failure.phase != "close":
                return failure
        return replace(failure, cause="interference")


def _is_remote(case: Case) -> bool:
    return BACKENDS[case.backend].remote
