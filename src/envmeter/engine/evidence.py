"""Says what a verdict rests on, how far it reaches, and what a study that is short would need."""

from envmeter import stats
from envmeter.engine import least_evidence
from envmeter.model import Code, Finding
from envmeter.model.coverage import Coverage, Patience
from envmeter.model.figures import counted

GIVE_ACTIONS = "Give real actions, with --policy, --actions, --episode or --trajectories."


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


def larger_budget(budget_s: float, needed_s: float = 0.0) -> str:
    """Return a round `--budget` that is at least twice the last, and covers `needed_s` well."""
    seconds = max(2 * budget_s, 1.3 * needed_s, 10)
    return f"--budget {float(f'{seconds:.2g}'):.0f}"
