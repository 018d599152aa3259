"""Says how much the timings saw, and what it would take to see whole episodes."""

from collections.abc import Sequence

from envmeter.engine.analysis import listed
from envmeter.engine.evidence import larger_budget
from envmeter.engine.timing.round_planner import FIRST_EPISODE_SHARE, ROUNDS, whole_seconds
from envmeter.engine.timing.series import Series
from envmeter.model import Finding, codes
from envmeter.model.figures import counted, duration

OVER_BUDGET = "the budget did not reach it: raise --budget, or name it with --backend"
MARGIN = 1.15
"""Timing needs this much more room than `larger_budget` leaves, since episodes vary in length."""


def seen(timed: Sequence[Series]) -> str:
    """Count the steps and episodes, as in `2,000 steps and 10 whole episodes`."""
    steps, episodes = (
        sum(series.total(name) for series in timed) for name in ("steps", "episodes")
    )
    if not episodes:
        return f"{counted(steps, 'step')} and no whole episode"
    if all(series.whole for series in timed):
        return f"{counted(steps, 'step')} and {counted(episodes, 'whole episode')}"
    is_cut_log = any(series.partial and series.case.play.trajectories for series in timed)
    noun = "replay" if is_cut_log else "episode"
    return f"{counted(steps, 'step')} and {counted(episodes, noun)}"


def partial(
    cut: Sequence[Series], timed: Sequence[Series], budget_s: float, fixed: bool
) -> Finding:
    """Say that some cases saw only the start of their episodes. `fixed` work is the cause."""
    calls = min(round(series.median(lambda t: t.calls)) for series in cut)
    names = listed(series.case.label for series in cut)
    if cut[0].case.play.scripted:  # One call of a script or a log is one of its episodes.
        calls = min(round(series.median(lambda t: t.steps / t.calls)) for series in cut)
    message = (
        f"Partial: {names} got only about {counted(calls, 'step')} into an episode, so a cost that "
        f"comes later is not in the figures. {_remedy(timed, budget_s, fixed)}"
    )
    return Finding(codes.PARTIAL, "warning", message, headline=True)


def _remedy(timed: Sequence[Series], budget_s: float, fixed: bool) -> str:
    """Advise which option would let the timings cover whole episodes."""
    if fixed:
        return "Raise --steps or --episodes, or leave it out."
    if any(series.case.play.trajectories for series in timed):
        return "Give a log whose episodes reach their end."
    for series in timed:
        first, limit = series.discovery.first_episode, series.discovery.identity.work.episode_limit
        if first and not first.ended:
            fact = (
                f"No episode ended in {counted(first.calls, 'step')} ({duration(first.seconds)})."
            )
            if not limit or limit <= first.calls:
                more = f"{larger_budget(2 * budget_s)} without --duration"
                return f"{fact} If they do end, try {more}, or --episodes 1."
            needed_s = MARGIN * first.seconds * limit / first.calls / FIRST_EPISODE_SHARE
            enough = larger_budget(budget_s, needed_s)
            return f"{fact} Its limit is {limit:,} steps: try {enough} without --duration."
    round_s = sum(whole_seconds(timed_case) or 0.0 for timed_case in timed)
    return f"{larger_budget(budget_s, MARGIN * (ROUNDS + 1) * round_s)} would cover whole episodes."
