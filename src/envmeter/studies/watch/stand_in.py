"""Times the other vectors here, around a stand-in that costs what the environment did."""

import timeit
from dataclasses import replace
from statistics import median

from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.timing import plan, sweep
from envmeter.engine.timing.options import TimingOptions
from envmeter.engine.timing.pace import Pace
from envmeter.engine.timing.parents import Parents
from envmeter.engine.timing.round_planner import RoundPlanner
from envmeter.engine.timing.rounds import Rounds
from envmeter.engine.timing.series import Series
from envmeter.model import Case, Play, Target
from envmeter.model.clocks import Deadline
from envmeter.options.shared import BUDGET_S
from envmeter.studies.watch.results import StandInTime
from envmeter.studies.watch.setup import Setup

ADDRESS = "envmeter.demos.stand_in:StandIn"
ROUNDS, DURATION_S = 3, 0.08
LONGEST_STEP_S = 0.002
"""A longer step is scaled down to this. Beside it, what the vectors add hardly shows."""
MOST_PROCESSES, MOST_ENVS = 32, 256


def time_vectors(context: Context, setup: Setup) -> list[StandInTime]:
    context = replace(context, deadline=Deadline(BUDGET_S))  # `watch` has no budget of its own.
    scale = min(LONGEST_STEP_S / setup.step_s, 1.0)
    working_s = scale * setup.step_s * (1 - setup.waiting_share)
    arguments = {
        "turns": round(working_s / _empty_iteration_s()),
        "sleep_s": scale * setup.step_s * setup.waiting_share if setup.waiting_share > 0.1 else 0,
        "size": min(max(setup.observed_bytes, 1), 2**24),
    }
    # Workers fall asleep while the model acts, and have to be woken for the next batch.
    acting_ms = 1000 * min(max(setup.acting_s, 1e-5), 0.001)
    subject = Case(Target(ADDRESS, arguments), play=Play(policy_ms=acting_ms))
    backends = ("loop", "sync", "async", "shared")
    discovery = discover(context, subject, 0, backends, concurrency=False, episode_s=0.001)
    if discovery is None:
        return []
    cases = (
        sweep.prepared(replace(subject, backend=name, workers=workers, envs=envs), discovery)
        for name, workers, envs in _candidates(setup, context.cores)
    )
    admitted = [case for case in cases if plan.admit(context, case, discovery)]
    options = TimingOptions(target=ADDRESS, rounds=ROUNDS)
    pace, planner = Pace(DURATION_S, latencies=False), RoundPlanner(options, context.deadline)
    with Parents(context, {None: discovery}) as parents:
        rounds = Rounds(context, {None: discovery}, options, pace, parents)
        played = rounds.play(admitted, planner, _EveryCaseEachRound())
    timed = [series for series in played if series.rounds and not series.failed]
    return [
        StandInTime(s.case.backend, s.case.envs, s.case.workers, _batch_s(s) / scale) for s in timed
    ]


class _EveryCaseEachRound:
    most_rounds = ROUNDS

    def wanted(self, all_series: list[Series]) -> list[Series]:
        return all_series

    def essential(self, wanted: object) -> int:
        return 1

    def standing(self, all_series: object) -> None:
        return None


def _candidates(setup: Setup, cores: int) -> list[tuple[str, int, int]]:
    """Each vector that the library has, at the run's size and at a larger one."""
    candidates = [("sync", 1, 1)] if setup.envs == 1 else []
    for envs in (n for n in (setup.envs, max(2 * setup.envs, 8)) if 1 < n <= MOST_ENVS):
        candidates.append(("sync", 1, envs))
        if envs <= MOST_PROCESSES or (setup.backend, setup.envs) == ("async", envs):
            candidates.append(("async", 1, envs))
        if setup.class_of("shared") and cores > 1:
            candidates.append(("shared", min(cores, envs), envs))
    return candidates


def _batch_s(series: Series) -> float:
    return series.median(lambda t: (t.seconds - t.choosing_s) / t.calls)


def _empty_iteration_s() -> float:
    """Return the seconds of one iteration of an empty Python loop."""
    turns = 20_000
    return median(timeit.repeat(f"for _ in range({turns}): pass", number=1, repeat=25)) / turns
