"""Times a set of cases once: fresh processes, a warm-up, and interleaved slices."""

import random
import time
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from envmeter.backends.registry import BACKENDS
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discoveries
from envmeter.engine.timing import interleaving
from envmeter.engine.timing.pace import Allotment, Pace
from envmeter.engine.timing.parents import Parents
from envmeter.engine.timing.probe import Assignment
from envmeter.engine.timing.results import Timing
from envmeter.engine.timing.windows import Window, windows_for
from envmeter.engine.timing.worker_group import WorkerGroup
from envmeter.model import Case, Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import Host
from envmeter.runner.ray.host import RayHost
from envmeter.vector.limits import allowed_cpus


class CaseResult(NamedTuple):
    result: Timing | Failure
    nodes: tuple[str, ...] = ()
    """The cluster's nodes that the case ran on."""


@dataclass(frozen=True)
class Round:
    """One round of timing, with all that its cases share."""

    context: Context
    discoveries: Discoveries
    pace: Pace
    parents: Parents
    cluster: RayHost | None
    rng: random.Random
    number: int
    seed: int
    stall_s: float = 0.0
    """An extra pause after the warm-up, to find out whether a case survives one."""

    def time(self, allotted: list[Allotment], share: float = 0.0) -> list[CaseResult]:
        """Time cases that can be alive together. `share` is their part of the round's progress."""
        context, pace, first = self.context, self.pace, allotted[0].case
        host: Host[Any] = context.host
        if self.cluster and is_remote(first):
            host = self.cluster
            try:
                self.cluster.reserve(first.workers)
            except WorkerFailed as error:
                return [CaseResult(error.failure)]
        longest, index = {}, 0
        for case, longest_s in allotted:
            work = pace.steps, pace.episodes, context.host.timeout, pace.paired
            part = Assignment(0, 1, index, self.seed, *work)
            group = WorkerGroup(context, host, case, self.discoveries[case.side], pace, part)
            longest[group] = longest_s
            index += BACKENDS[case.backend].total_envs(case)
        groups = list(longest)
        self._launch(groups)
        context.progress.advance(share)

        for group in self.rng.sample(groups, len(groups)):
            group.warm_up()
        time.sleep(self.stall_s)
        # Cores of a shared machine differ in speed for a while, so a round's cases share one.
        cpu = cpus[self.number % len(cpus)] if (cpus := allowed_cpus()) else None
        if pace.paired and cpu is not None and all(group.single_threaded for group in groups):
            for group in groups:
                group.pin(cpu)
        windows = windows_for(longest, pace, self.rng, cpu)
        self._interleave(windows, share)
        results = {
            group: result for window in windows for group, result in window.outcomes().items()
        }
        closings = context.host.map(WorkerGroup.close, groups, at_once=len(groups))
        for group, failure in zip(groups, closings, strict=True):
            if isinstance(timing := results[group], Timing):
                results[group] = replace(timing, close_failure=failure)
        return [CaseResult(results[group], group.nodes) for group in groups]

    def _launch(self, groups: list[WorkerGroup]) -> None:
        """Start the processes, at most one per core at a time, so that none hits the time-out."""

        def launch(job: tuple[WorkerGroup, int]) -> None:
            group, number = job
            parent = self.parents.of(group.case) if self.pace.fork else None
            group.launch(number, describe=self.number == 0 and group.may_differ, parent=parent)

        order = self.rng.sample(groups, len(groups))
        order.sort(key=lambda group: not BACKENDS[group.case.backend].pooled)  # Slowest to import.
        jobs = [(group, number) for group in order for number in range(group.processes)]
        at_once = groups[0].processes if is_remote(groups[0].case) else self.context.cores
        self.context.host.map(launch, jobs, at_once)

    def _interleave(self, windows: list[Window], share: float) -> None:
        """Run the windows in interleaved slices, and advance the progress bar by `share`."""
        shown = 0.0

        def show() -> None:
            nonlocal shown
            done = share * sum(window.progress for window in windows) / len(windows)
            self.context.progress.advance(done - shown)
            shown = done

        interleaving.interleave(windows, self.rng, between=show)


def is_remote(case: Case) -> bool:
    return BACKENDS[case.backend].remote
