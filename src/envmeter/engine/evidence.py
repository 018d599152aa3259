"""Says what a verdict rests on, how far it reaches, and what a study that is short would need."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from envmeter import stats
from envmeter.engine import least_evidence
from envmeter.model import Code, Finding
from envmeter.model.coverage import Coverage, Patience
from envmeter.model.figures import counted

GIVE_ACTIONS = "Give real actions, with --policy, --actions, --episode or --trajectories."

_whole_budget_s: ContextVar[float | None] = ContextVar("whole_budget_s", default=None)


SKILLED_PATIENCE = Patience(steps=5000, seconds=0.0)
"""A searched policy may be stuck, as in a game that waits for one button. It is not waited for."""


def patience_s(budget_s: float) -> float:
    """Return the time for work that could go on for ever: 10 s, unless the budget is unusual."""
    return max(min(10.0, budget_s / 6), budget_s / 30)


def patience(budget_s: float, episode_limit: int | None) -> Patience:
    """Return how long to wait for an episode's end. A declared limit is always waited for."""
    return Patience(max(least_evidence.ENDLESS_STEPS, episode_limit or 0), patience_s(budget_s))


def no_pass(code: Code, message: str) -> Finding:
    """Make the finding that keeps a report from passing. The message says what would be enough."""
    return Finding(code, "warning", message, headline=True, unanswered=True)


def described(coverage: Coverage) -> str:
    """Count the play, as in `2,000 steps (40 with a reward) and 10 whole episodes`."""
    whole = coverage.episodes
    episodes = counted(whole, "whole episode") if whole else "no whole episode"
    rewarded = f"{coverage.paid:,}" if coverage.paid else "none"
    return f"{counted(coverage.steps, 'step')} ({rewarded} with a reward) and {episodes}"


def reach(trials: int, fault: str, unit: str = "episode") -> str:
    """Say how rare a fault must be for so many trials to have missed it, at 95%."""
    if (one_in := int(1 / stats.unseen_share(trials))) < 2:
        return f"So few {unit}s can miss {fault} that is not in all of them."
    return f"{fault.capitalize()} in under 1 {unit} of {one_in:,} could be missed."


@contextmanager
def sharing_budget(whole_s: float) -> Iterator[None]:
    """Run or analyse studies that each have a share of one budget, as those of an audit do.

    The user can raise only the whole, so that is what `larger_budget` advises in this block.
    """
    token = _whole_budget_s.set(whole_s)
    try:
        yield
    finally:
        _whole_budget_s.reset(token)


def has_shared_budget() -> bool:
    """Return whether the current study has only a share of the budget that the user gave."""
    return _whole_budget_s.get() is not None


def given_budget(budget_s: float) -> float:
    """Return the `--budget` that the user gave, of which a study's own may be only a share."""
    return _whole_budget_s.get() or budget_s


def budget_in_words(budget_s: float) -> str:
    """Name a study's budget, as in `budget of 60 s`."""
    if whole_s := _whole_budget_s.get():
        return f"budget of {budget_s:g} s, its share of {whole_s:g} s,"
    return f"budget of {budget_s:g} s"


def larger_budget(budget_s: float, needed_s: float = 0.0) -> str:
    """Return a round `--budget` that is at least twice the last, and covers `needed_s` well."""
    seconds = max(2 * budget_s, 1.3 * needed_s, 10)
    if whole_s := _whole_budget_s.get():
        seconds = max(2 * whole_s, whole_s + seconds)
    unit = 10 ** (len(str(int(seconds))) - 2)  # Round up to two digits.
    return f"--budget {unit * math.ceil(seconds / unit)}"
