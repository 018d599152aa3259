"""The workers of a search, among which each generation's episodes are shared out."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import MEMORY_SHARE, Discovery
from envmeter.engine.search.probe import SearchProbe
from envmeter.engine.search.results import Rollout
from envmeter.model import Case
from envmeter.play.search.nearness import Region
from envmeter.play.search.policy import Layout, Weights
from envmeter.runner.calls import WorkerHandle

HORIZON = 1000
"""An episode with no declared limit is given up after so many steps."""
LONGEST_HORIZON = 5000
MOST_WORKERS = 24
KEPT_SUCCESSES = 500


class Workers:
    """A seed fixes each episode, so the results do not depend on the number of workers."""

    def __init__(self, handles: Sequence[WorkerHandle], layout: Layout, horizon: int) -> None:
        self.first, self._handles = handles[0], handles
        self.layout, self.horizon = layout, horizon
        self._successes: deque[list[float]] = deque(maxlen=KEPT_SUCCESSES)
        self._use(None)

    def measure_nearness(self) -> None:
        """From now on, have each episode say how near it came to the successes seen so far."""
        self._use(Region.around(list(self._successes), self.layout.scale))

    def play(
        self, policies: Sequence[Weights | None], seeds: Sequence[int], *, in_detail: bool = False
    ) -> list[list[Rollout]]:
        """Return the episodes of each policy, in the order of the seeds."""
        count = len(self._handles)
        by_policy = len(policies) > len(seeds)
        shares = [
            (policies[at::count], seeds) if by_policy else (policies, seeds[at::count])
            for at in range(count)
        ]
        calls = [
            handle.send(SearchProbe.play, list(theirs), list(their_seeds), in_detail)
            for handle, (theirs, their_seeds) in zip(self._handles, shares, strict=True)
        ]
        shared = [wait() for wait in calls]
        if by_policy:
            played = [shared[at % count][at // count] for at in range(len(policies))]
        else:
            played = [
                [shared[at % count][policy][at // count] for at in range(len(seeds))]
                for policy in range(len(policies))
            ]
        self._successes.extend(
            r.at_success for rollouts in played for r in rollouts if r.at_success
        )
        return played

    def _use(self, region: Region | None) -> None:
        for handle in self._handles:
            handle.call(SearchProbe.use, self.layout, region)


@contextmanager
def started(
    context: Context, case: Case, discovery: Discovery, seed: int, success_key: str | None = None
) -> Iterator[Workers]:
    """Build an instance on each usable core, or only one if they cannot run side by side."""
    horizon = min(discovery.identity.work.episode_limit or HORIZON, LONGEST_HORIZON)
    fit = int(MEMORY_SHARE * context.machine.available_mb / max(discovery.process_mb, 1.0))
    is_alone = not discovery.tried_concurrency or discovery.second_process or discovery.gpu_mb
    is_alone = is_alone or "machine" in discovery.interference
    count = 1 if is_alone else max(min(context.cores, fit, MOST_WORKERS), 1)
    case = replace(case, target=discovery.adapted(case.target))
    with ExitStack() as stack:
        closing = discovery.close_failure is None
        handles = [
            stack.enter_context(context.host.worker(case, closing=closing)) for _ in range(count)
        ]
        builds = [h.send(SearchProbe.build, n, horizon, success_key) for n, h in enumerate(handles)]
        for wait in builds:
            wait()
        layout = handles[0].call(SearchProbe.find_layout, seed)
        yield Workers(handles, layout, horizon)
