"""Shares a run's time out among its cases, the likely winners first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from envmeter.backends.registry import BACKENDS
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing.options import TimingOptions
from envmeter.engine.timing.pace import Allotment
from envmeter.engine.timing.series import Series
from envmeter.model import Case
from envmeter.model.clocks import Deadline

FIRST_EPISODE_SHARE = 1 / 6
"""An episode that takes more of the budget could not be played often enough for an interval."""
ROUNDS = 4
"""The rounds that the budget is planned for. More follow if the answer needs them."""
UNTIMED_CALLS = 12
"""About as many calls as the warm-up and the latencies take, where calls are slow."""


@dataclass(frozen=True)
class Need:
    """What one more round of a case would take."""

    case: Case
    overhead_s: float
    whole_s: float | None
    """The length of a window of whole episodes, if it is known. Infinite if no episode ends."""


class RoundPlanner:
    """Plans rounds that end by a deadline."""

    def __init__(self, options: TimingOptions, deadline: Deadline) -> None:
        self.deadline, self._kept_back_s = deadline, 0.0
        self.first_episode_s = deadline.seconds * FIRST_EPISODE_SHARE
        """The most time for finding out how long an episode is."""
        if options.duration or options.steps or options.episodes:
            self.first_episode_s = min(max(options.duration or 0, 1.0), self.first_episode_s)

    @property
    def left_s(self) -> float:
        return self.deadline.left_s - self._kept_back_s

    def keep_back(self, seconds: float) -> None:
        """Leave this much for work that follows the rounds."""
        self._kept_back_s += seconds

    def allot(
        self, needs: Sequence[Need], duration_s: float, number: int, essential: int
    ) -> list[Allotment]:
        """Choose the cases of a round, and how long each may play. An empty list ends the run.

        `needs` come in the order of their claim on the time. There is no round without the first
        `essential` of them.
        """

        def cost_s(need: Need, whole: bool) -> float:
            return need.overhead_s + max(duration_s, (need.whole_s or 0) if whole else 0)

        left_s = self.left_s
        rounds_to_come = max(ROUNDS - number, 1)
        first, others = needs[:essential], needs[essential:]
        # A few rounds of whole episodes say more than many of their first steps.
        whole = min(rounds_to_come, 2) * sum(cost_s(need, True) for need in first) <= left_s
        endless = any(need.whole_s == math.inf for need in first)
        first_s = sum(cost_s(need, whole) for need in first)
        if number and (first_s > left_s or not (whole or endless or number < ROUNDS)):
            return []
        spare_s = left_s / rounds_to_come - first_s
        longest_s = min(1.5 * max(left_s / rounds_to_come, first_s), left_s)
        allotted = [Allotment(need.case, longest_s if whole else 0.0) for need in first]
        for place, need in enumerate(others):
            if whole and need.whole_s is None:  # Its speed is not known yet.
                own_s = max(spare_s, 0.0) / (len(others) - place)
                allotted.append(Allotment(need.case, own_s))
                spare_s -= own_s
            elif whole and cost_s(need, True) <= spare_s:
                allotted.append(Allotment(need.case, longest_s))
                spare_s -= cost_s(need, True)
            elif cost_s(need, False) <= spare_s and (endless or number < ROUNDS):
                allotted.append(Allotment(need.case, 0.0))
                spare_s -= cost_s(need, False)
        return allotted if len(allotted) > essential or not others or number < ROUNDS else []


def first_need(case: Case, discovery: Discovery, cores: int) -> Need:
    """Estimate a case's need from the discovery alone."""
    backend, first, cost = BACKENDS[case.backend], discovery.first_episode, discovery.step_cost
    envs = 1 if backend.own_code or discovery.identity.vector else backend.total_envs(case)
    in_turn = envs / min(backend.processes(case), cores)
    building_s = in_turn * (
        discovery.building_s if discovery.creation_s is None else discovery.creation_s
    )
    playing_s = in_turn * (UNTIMED_CALLS * cost.call_s + 3 * cost.reset_s) if cost else 0.0
    whole_s = None
    if first and not first.ended:
        whole_s = math.inf
    elif first and envs == 1 and case.envs == 1:
        whole_s = first.seconds
    return Need(case, building_s + playing_s, whole_s)


def whole_seconds(series: Series) -> float | None:
    """Estimate the length of a window of whole episodes."""
    first = series.discovery.first_episode
    if series.whole:
        return fmean(timing.seconds for timing in series.timings)
    if first is None:
        return None
    if not first.ended:
        return math.inf
    expected_s = series.discovery.episode_s(series.median(lambda t: t.warm_up.call_s))
    return max(expected_s, 1.5 * max(timing.seconds for timing in series.timings))
