"""Runs the rounds of a study, for as long as its answer needs and its budget allows."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from envmeter.engine import evidence, notices
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discoveries
from envmeter.engine.timing import blame
from envmeter.engine.timing.one_round import CaseResult, Round, is_remote
from envmeter.engine.timing.options import TimingOptions
from envmeter.engine.timing.pace import Allotment, Pace
from envmeter.engine.timing.parents import Parents
from envmeter.engine.timing.results import DISTURBANCE, PROBE, Disturbance, Timing
from envmeter.engine.timing.round_planner import (
    ROUNDS,
    Need,
    RoundPlanner,
    first_need,
    whole_seconds,
)
from envmeter.engine.timing.series import Series
from envmeter.model import Case, Failure, codes
from envmeter.runner.ray.host import RayHost

SEEDS_PER_ROUND = 100_003
BROKE_WHEN_PAUSED = "the environment breaks when it is paused"


class Rule(Protocol):
    """What a study decides about its rounds: which cases to time, and for how long."""

    most_rounds: int

    def wanted(self, all_series: list[Series]) -> list[Series]:
        """Return the cases to time in another round, the most important first."""

    def essential(self, wanted: Sequence[Series]) -> int:
        """Return how many of the first wanted cases a round must have to be worth running."""

    def standing(self, all_series: list[Series]) -> str | None:
        """Say in a line what the rounds so far show."""


class Rounds:
    """Records a `timing` trial for each case in each round."""

    def __init__(
        self,
        context: Context,
        discoveries: Discoveries,
        options: TimingOptions,
        pace: Pace,
        parents: Parents,
        cluster: RayHost | None = None,
    ) -> None:
        self._context, self._discoveries, self._options = context, discoveries, options
        self._pace, self._cluster = pace, cluster
        self._rng = random.Random(options.seed)
        self._parents = parents
        self._overhead = 1.0
        """The last round's untimed seconds, divided by the estimate from the discovery."""

    def play(self, cases: list[Case], planner: RoundPlanner, rule: Rule) -> list[Series]:
        """Time the cases. One that fails gets no rate, so it is left out of later rounds."""
        context, fixed = self._context, self._options.rounds
        if self._cluster and any(map(is_remote, cases)):
            context.progress.stage("connecting to Ray")
            sources = {
                k: v
                for discovery in self._discoveries.values()
                for k, v in discovery.sources.items()
            }
            self._cluster.open(context.cores, sources)
        all_series = [Series(case, self._discoveries[case.side]) for case in cases]
        most, played = fixed or rule.most_rounds, Counter[str]()
        context.progress.expect(2 * (fixed or ROUNDS))
        for number in range(most):
            wanted = rule.wanted([series for series in all_series if not series.failed])
            needs, least_s = list(map(self._need, wanted)), self._pace.duration or 0.0
            allotted = planner.allot(needs, least_s, number, rule.essential(wanted))
            if not allotted:
                break
            if fixed or number < ROUNDS:
                context.progress.stage(f"round {number + 1} of {fixed or ROUNDS}")
            elif number == ROUNDS:
                context.progress.expect(0)
                context.progress.stage("more rounds, until the answer is settled")
            played.update(allotment.case.label for allotment in allotted)
            start = time.monotonic()
            if number:
                self._parents.retire()
            if self._pace.fork:
                self._parents.prepare([allotment.case for allotment in allotted], most - number)
            timed_s = self._play_round(number, allotted, all_series)
            if standing := rule.standing([s for s in all_series if s.rounds and not s.failed]):
                context.progress.result("so far", standing)
            expected_s = sum(self._first_need(allotment.case).overhead_s for allotment in allotted)
            self._overhead = (time.monotonic() - start - timed_s) / max(expected_s, 1e-6)
        if fixed:
            self._note_missing_rounds(
                fixed, played, rule.wanted([s for s in all_series if not s.failed])
            )
        return all_series

    def _note_missing_rounds(self, asked: int, played: Counter[str], wanted: list[Series]) -> None:
        """Say so if the budget did not cover all the rounds of `--rounds`."""
        if (fewest := min((played[series.case.label] for series in wanted), default=asked)) < asked:
            budget_s = self._context.deadline.seconds
            larger = evidence.larger_budget(budget_s, budget_s * asked / max(fewest, 1))
            message = (
                f"The {evidence.budget_in_words(budget_s)} covered only {fewest} of the {asked} "
                f"rounds. Try {larger}."
            )
            notices.add(self._context, evidence.no_pass(codes.OUT_OF_TIME, message))

    def _first_need(self, case: Case) -> Need:
        return first_need(case, self._discoveries[case.side], self._context.cores)

    def _need(self, series: Series) -> Need:
        need = self._first_need(series.case)
        if not series.rounds:
            return need
        return Need(series.case, need.overhead_s * self._overhead, whole_seconds(series))

    def _play_round(
        self, number: int, allotted: list[Allotment], all_series: list[Series]
    ) -> float:
        """Time and record each case, and return the seconds that were timed."""
        seed, timed_s = (self._options.seed + number * SEEDS_PER_ROUND) % 2**30, 0.0
        waiting = self._groups(allotted)
        while waiting:
            group, start = waiting.pop(), time.monotonic()
            shared = self._context, self._discoveries, self._pace, self._parents, self._cluster
            current = Round(*shared, self._rng, number, seed)
            outcomes = current.time(group, share=len(group) / len(allotted))
            if self._stop_disturbing(current, group, outcomes, time.monotonic() - start):
                waiting += self._groups(group)
                continue
            for allotment, (result, nodes) in zip(group, outcomes, strict=True):
                if isinstance(result, Timing):
                    timed_s += result.seconds
                elif result.cause != "lost":
                    result = blame.interference(current, allotment, result)
                trial = self._context.add(PROBE, allotment.case, result, number, seed, nodes)
                next(series for series in all_series if series.case == allotment.case).add(trial)
        return timed_s

    def _stop_disturbing(
        self, current: Round, group: list[Allotment], outcomes: list[CaseResult], seconds: float
    ) -> bool:
        """If pausing or forking made a case fail, give it up for the rest of the run."""
        tried = set()
        for allotment, (result, _) in zip(group, outcomes, strict=True):
            if isinstance(result, Failure) and result.message not in tried:
                tried.add(result.message)
                if disturbance := blame.disturbance(current, allotment, result, seconds):
                    self._context.add(
                        DISTURBANCE, allotment.case, disturbance, current.number, current.seed
                    )
                    self._pace = _without(self._pace, disturbance)
                    return True
        return False

    def _groups(self, allotted: list[Allotment]) -> list[list[Allotment]]:
        """Split the cases into groups that can be alive at the same time."""
        # A cluster's cases run apart, since they would hold each other's CPUs.
        apart = [
            allotment for allotment in allotted if self._pace.alone or is_remote(allotment.case)
        ]
        groups = [[allotment] for allotment in apart] + [
            [allotment for allotment in allotted if allotment not in apart]
        ]
        self._rng.shuffle(groups)
        return [group for group in groups if group]


def _without(pace: Pace, disturbance: Disturbance) -> Pace:
    """Return the pace without the pausing or forking that disturbed the environment."""
    return (
        replace(pace, alone=BROKE_WHEN_PAUSED)
        if disturbance.by == "pause"
        else replace(pace, fork=False)
    )
