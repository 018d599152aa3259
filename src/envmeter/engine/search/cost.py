"""Chooses the length of a search that runs as a part of another study, from what a step costs."""

from envmeter.engine.discovery.results import Discovery

POLICY_S, EPISODE_S = 20e-6, 100e-6
"""What the search itself adds to each step, and to each episode."""
FEWEST_STEPS = 3000
DIVISORS = (1, 3, 10, 30, 100)
"""Lengths are this far apart, so that a noisy timing seldom changes the choice."""


def step_s(discovery: Discovery) -> float:
    """Return the time of one searched step, with its share of a reset. Rows share their calls."""
    cost, first = discovery.step_cost, discovery.first_episode
    if cost is None:
        return POLICY_S
    call_s = cost.call_s + (cost.reset_s + EPISODE_S) / max(first.calls if first else 1, 1)
    return POLICY_S + call_s / (discovery.rows if discovery.identity.is_simulator else 1)


def affordable_steps(discovery: Discovery, usual: int, seconds: float) -> int:
    """Return the usual steps, or the largest fraction of them that fits `seconds` of one core."""
    choices = [max(usual // divisor, min(usual, FEWEST_STEPS)) for divisor in DIVISORS]
    return next((steps for steps in choices if steps * step_s(discovery) <= seconds), choices[-1])
