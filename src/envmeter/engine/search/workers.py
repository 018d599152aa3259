"""The workers of a search, among which each generation's episodes are shared out."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.search.probe import SearchProbe
from envmeter.engine.search.results import Rollout
from envmeter.model import Case
from envmeter.model.clocks import Deadline
from envmeter.play.search.nearness import Region
from envmeter.play.search.policy import Layout, Weights
from envmeter.runner.calls import OutOfTime, WorkerHandle

HORIZON = 1000
"""An episode with no declared limit is given up after so many steps."""
LONGEST_HORIZON = 5000
MOST_WORKERS = 24
KEPT_SUCCESSES = 500


class Successes:
    """What the episodes of all searches so far have shown about success."""

    def __init__(self) -> None:
        self.observations: deque[list[float]] = deque(maxlen=KEPT_SUCCESSES)
        self.best_weights: Weights | None = None
        """The linear candidate that succeeded most often."""
        self._best_share = 0.0

    def note(self, weights: Weights | None, rollouts: list[Rollout]) -> None:
        self.observations.extend(rollout.at_success for rollout in rollouts if rollout.at_success)
        share = sum(bool(rollout.success) for rollout in rollouts) / (len(rollouts) + 1)
        if weights and weights.degree < 2 and share > self._best_share:
            self.best_weights, self._best_share = weights, share


class Workers:
    """A seed fixes each episode, so the results do not depend on the number of workers."""

    def __init__(self, handles: Sequence[WorkerHandle], layout: Layout, horizon: int) -> None:
        self.first, self._handles = handles[0], handles
        self.layout, self.horizon = layout, horizon
        self.successes = Successes()
        self.measure_nearness(False)

    def measure_nearness(self, is_wanted: bool) -> None:
        """From now on, have each episode say how near it came to the successes seen so far."""
        successes = list(self.successes.observations) if is_wanted else []
        region = Region.around(successes, self.layout.scale)
        for handle in self._handles:
            handle.call(SearchProbe.use, self.layout, region, is_wanted)

    def play(
        self,
        policies: Sequence[Weights | None],
        seeds: Sequence[int],
        deadline: Deadline,
        *,
        in_detail: bool = False,
    ) -> list[list[Rollout]]:
        """Return the episodes of each policy, in the order of the seeds. Raises `OutOfTime`."""
        count = len(self._handles)
        by_policy = len(policies) > len(seeds)
        shares = [
            (policies[at::count], seeds) if by_policy else (policies, seeds[at::count])
            for at in range(count)
        ]
        calls = [
            handle.send(SearchProbe.play, list(theirs), list(starts), deadline.left_s, in_detail)
            for handle, (theirs, starts) in zip(self._handles, shares, strict=True)
        ]
        shared = [played for wait in calls if (played := wait()) is not None]
        if len(shared) < count:
            raise OutOfTime
        if by_policy:
            played = [shared[at % count][at // count] for at in range(len(policies))]
        else:
            played = [
                [shared[at % count][policy][at // count] for at in range(len(seeds))]
                for policy in range(len(policies))
            ]
        for weights, rollouts in zip(policies, played, strict=True):
            self.successes.note(weights, rollouts)
        return played


@contextmanager
def started(
    context: Context, case: Case, discovery: Discovery, seed: int, success_key: str | None = None
) -> Iterator[Workers]:
    """Build an instance on each usable core, or one batch, whose rows then share the episodes."""
    horizon = min(discovery.identity.work.episode_limit or HORIZON, LONGEST_HORIZON)
    rows = discovery.rows if discovery.identity.is_simulator else discovery.identity.fixed_size or 1
    count = 1
    if discovery.tried_concurrency and rows == 1:
        count = discovery.most_at_once(
            min(context.cores, MOST_WORKERS), context.machine.available_mb
        )
    case = replace(case, target=discovery.adapted(case.target), envs=rows)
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
