"""Says how much play the checks saw, what they missed, and which option would cover it."""

import math

from envmeter.engine.analysis import listed
from envmeter.model import Finding, Metric, Row, codes
from envmeter.model.figures import counted, duration
from envmeter.studies.check.options import Options
from envmeter.studies.check.results import Coverage

EPISODES_IN_A_RUN = 25
"""About how often a whole run plays an episode, over all its replays."""


def row(seen: Coverage) -> Row:
    counts = {"steps": seen.steps, "episodes": seen.episodes, "paid_steps": seen.paid}
    return Row({}, metrics={name: Metric(count) for name, count in counts.items()})


def described(seen: Coverage) -> str:
    episodes = counted(seen.episodes, "whole episode") if seen.episodes else "no whole episode"
    rewards = f"{seen.paid:,} of them paid" if seen.paid else "none of them paid"
    return f"{counted(seen.steps, 'step')} ({rewards}) and {episodes}"


def gaps(
    seen: Coverage | None, cut_short: list[str], options: Options, limit: int | None
) -> list[Finding]:
    reasons = []
    budget_s = seen.budget_s if seen else options.budget or 0.0
    if seen and not seen.whole:
        needed_s = EPISODES_IN_A_RUN * seen.seconds * limit / max(seen.steps, 1) if limit else 0
        reasons.append(
            f"no episode ended in {duration(seen.seconds)}, so last steps and later resets are "
            f"unchecked. If episodes end, try --budget {_more(budget_s, needed_s)}, or a --policy "
            "that ends them."
        )
    elif cut_short:
        episode_s = seen.seconds / seen.episodes if seen else 0.0
        reasons.append(
            f"the budget of {budget_s:g} s cut these short: {listed(cut_short)}. Try --budget "
            f"{_more(budget_s, EPISODES_IN_A_RUN * episode_s)}."
        )
    if seen and not seen.paid:
        given = options.policy or options.play.scripted
        remedy = "Give one that earns it." if given else "A --policy or an --episode can reach it."
        who = options.play.player_name
        reasons.append(f"{who} was never paid a reward, so what pays one is unchecked. {remedy}")
    return [
        Finding(codes.PARTIAL, "warning", f"Partial: {each}", headline=True) for each in reasons
    ]


def _more(budget_s: float, needed_s: float) -> int:
    return 10 * math.ceil(max(2 * budget_s, needed_s) / 10)
