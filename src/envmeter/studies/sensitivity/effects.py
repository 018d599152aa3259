"""The `actions` table: each action's reward, compared with the others' at the same states."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from envmeter import stats
from envmeter.engine import evidence
from envmeter.engine.analysis import listed, reward_metric
from envmeter.model import Code, Finding, Row, codes, figures
from envmeter.studies.sensitivity.outcomes import Outcomes, mean_ms
from envmeter.studies.sensitivity.results import Setup
from envmeter.studies.sensitivity.trials import Attempt

# A redundancy is reported only if the trials rule out a difference in this share of states.
MAX_SHARE = 0.5
NO_EFFECT = Code("no-effect")


@dataclass
class Action(Outcomes):
    effects: list[float] = field(default_factory=list)
    live_seconds: list[float] = field(default_factory=list)
    results: dict[int, tuple[float | None, bool, str]] = field(default_factory=dict)
    """The reward, episode end and observation digest, by the attempt's index."""
    inert: bool = True
    dead_part: str | None = None
    """The part of the action that it sets, if all the values of that part gave the same."""


def gather(setup: Setup, attempts: list[Attempt]) -> dict[int, Action]:
    """Group the attempts' results by action index."""
    actions = {index: Action(name) for index, name in enumerate(setup.names)}
    for state, attempt in enumerate(attempts):
        baseline = _baseline(attempt, setup.design.chosen)
        for index, reward, seconds, ended, observed, still in zip(*attempt.columns, strict=True):
            action = actions[index]
            action.add(reward, seconds, ended)
            if reward is not None:
                action.effects.append(reward - baseline)
            if attempt.live in (None, index):
                action.live_seconds.append(seconds)
            action.results[state] = reward, ended, observed
            action.inert &= still and reward == 0 and not ended
        for key, error in attempt.errors.items():
            actions[int(key)].errors.append(error)
    if setup.design.paired:
        _mark_dead_parts(actions.values())
    return actions


def _mark_dead_parts(actions: Iterable[Action]) -> None:
    """Such a choice only stands for the rest of the action, whose effect is not its own."""
    parts: dict[str, list[Action]] = defaultdict(list)
    for action in actions:
        parts[action.name.rpartition("=")[0]].append(action)
    parts.pop("", None)
    for part, (first, *others) in parts.items():
        is_alike = bool(others) and all(other.results == first.results for other in others)
        if is_alike and len(parts) > 1 and _max_share(len(first.results), len(parts)) < MAX_SHARE:
            for action in (first, *others):
                action.dead_part = part


def _baseline(attempt: Attempt, chosen: tuple[int, ...] | None) -> float:
    """Estimate the mean reward of all legal actions. The sampled ones stand in for the untried."""
    finite = {a: r for a, r in zip(attempt.actions, attempt.rewards, strict=True) if r is not None}
    if len(set(finite.values())) <= 1:  # Skip the mean, whose rounding would look like an effect.
        return next(iter(finite.values()), 0.0)
    untried = attempt.legal - len(attempt.actions) - len(attempt.errors)
    others = [reward for action, reward in finite.items() if chosen and action not in chosen]
    if not others:
        return fmean(finite.values())
    return (sum(finite.values()) + untried * fmean(others)) / (len(finite) + untried)


def effect(
    action: Action, actions: list[Action], paired: bool, alpha: float = stats.ALPHA
) -> stats.Estimate | None:
    """Estimate how much more reward an action gives than the mean action does."""
    if not action.rewards:
        return None
    others = [other for other in actions if other is not action and other.rewards]
    if paired or not others:
        return stats.mean(action.effects, alpha)
    against = stats.difference(
        [r for other in others for r in other.rewards], action.rewards, alpha
    )
    share = len(others) / (len(others) + 1)  # The action itself is part of the mean.
    return stats.Estimate(*(bound and bound * share for bound in against))  # type: ignore[arg-type]


def rows(setup: Setup, actions: dict[int, Action]) -> list[Row]:
    """Build the rows, ranked by effect. Ties keep the environment's order."""
    shown, tried = setup.design.chosen or list(actions), list(actions.values())
    table, any_ran = [], any(other.results or other.errors for other in tried)
    for index in shown:
        action, key = actions[index], {"action": actions[index].name}
        if failure := setup.broken.get(str(index)):
            table.append(Row(key, failure.status, error=failure.text()))
        elif action.results:
            metrics = action.metrics()
            estimate = effect(action, tried, setup.design.paired)
            corrected = effect(action, tried, setup.design.paired, stats.ALPHA / len(shown))
            labels: tuple[str, ...] = ()
            if action.dead_part:
                labels, estimate = ("no-effect",), None
            elif corrected and corrected.excludes(0) and not action.was_never_rewarded:
                labels = ("raises" if corrected.value > 0 else "lowers",)
            elif _has_no_effect(action, len(shown)):
                labels = ("no-effect",)
            if estimate and _rests_on_unseen_reward(estimate, action, tried):
                estimate = stats.Estimate(estimate.value)
            metrics["effect"] = reward_metric(estimate)
            metrics["step_ms"] = mean_ms(action.live_seconds or action.seconds)
            table.append(Row(key, metrics=metrics, labels=labels))
        elif action.errors:
            table.append(Row(key, "failed", error=action.errors[0]))
        else:
            why = "it was legal in no state that was reached" if any_ran else "no trial was made"
            table.append(Row(key, "unsupported", error=why))
    return sorted(table, key=_rank)


def _rests_on_unseen_reward(estimate: stats.Estimate, action: Action, tried: list[Action]) -> bool:
    """Return whether an effect's interval would be narrow only since a reward never showed."""
    has_no_width = estimate.low is not None and math.isclose(
        estimate.low, estimate.value, abs_tol=1e-12
    )
    return action.was_never_rewarded or (has_no_width and any(a.was_never_rewarded for a in tried))


def _unseen_rewards(actions: list[Action]) -> str:
    if not (
        never := [
            action for action in actions if action.was_never_rewarded and not action.dead_part
        ]
    ):
        return ""
    fewest = min(len(action.rewards) for action in never)
    names = listed(action.name for action in never)
    return (
        f" These never gave a reward, and so neither raise nor lower it: {names}. "
        + evidence.reach(fewest, "a reward", "trial")
    )


def _rank(row: Row) -> tuple[bool, float]:
    value = row.metrics["effect"].value if row.metrics else None
    return value is None, -(value or 0)


def answer(ranked: list[Row], actions: list[Action], horizon: int) -> list[Finding]:
    """Return the headline finding: which actions raise the reward, and which lower it."""
    measured = [row for row in ranked if row.metrics and row.metrics["effect"].value is not None]
    if not measured and not any(action.dead_part for action in actions):
        return []
    if not any(value for action in actions for value in action.effects):
        rewarded = any(reward for action in actions for reward in action.rewards)
        description = "the same for every action" if rewarded else "always zero"
        advice = f"raise --horizon above {horizon}; or pick another signal with --reward"
        message = (
            f"The reward was {description}, so there is no ranking. If it comes late, {advice}."
        )
        return [Finding(codes.NO_SIGNAL, "warning", message, headline=True)]
    shown = {row.case["action"] for row in ranked}
    unseen = _unseen_rewards([action for action in actions if action.name in shown])
    raising = [row for row in measured if "raises" in row.labels]
    lowering = [row for row in measured if "lowers" in row.labels]
    if not raising and not lowering:
        message = "No action's effect stands out from chance. More --trials may show one."
        message += unseen
        return [Finding(codes.RANKING, "info", message, headline=True)]
    ends = [(row, "highest") for row in raising[:1]] + [(row, "lowest") for row in lowering[-1:]]
    extremes = measured[0], measured[-1]  # Another's may be larger, and yet be chance.
    named = [
        f"{row.case['action']} has the {word if row in extremes else f'{word} clear'} effect: "
        f"{figures.with_margin(row.metrics['effect'])}"
        for row, word in ends
    ]
    message = (
        f"Against the mean action, {'; '.join(named)}. Allowing for {len(ranked)} tests, "
        f"{_subject(raising, 'raise')} the reward and {_subject(lowering, 'lower')} it."
        f"{unseen}"
    )
    return [Finding(codes.RANKING, "info", message, headline=True)]


def _subject(rows: list[Row], verb: str) -> str:
    return f"1 {verb}s" if len(rows) == 1 else f"{len(rows)} {verb}"


def redundancies(actions: list[Action]) -> list[Finding]:
    """Report the actions that have no effect, and those that duplicate each other."""
    findings = []
    if inert := [action for action in actions if _has_no_effect(action, len(actions))]:
        bound = _max_share(min(len(action.results) for action in inert), len(actions))
        message = (
            f"These never changed the reward or the observation: {_names(inert)}. "
            f"Allowing for the number of tests, each does so in under {figures.percent(bound)} of "
            "such states, so they are candidates for pruning."
        )
        findings.append(Finding(NO_EFFECT, "info", message))

    if dead := [action.dead_part for action in actions if action.dead_part and not action.inert]:
        message = (
            f"All the values of {listed(dead)} gave the same reward and observation, so they are "
            "not ranked. `envmeter reward` tests that over whole episodes."
        )
        findings.append(Finding(NO_EFFECT, "info", message))

    active = [a for a in actions if a.results and not a.inert and not a.dead_part]
    pairs = len(active) * (len(active) - 1) // 2
    groups: dict[object, list[Action]] = defaultdict(list)
    for action in active:
        groups[tuple(action.results.items())].append(action)
    for group in groups.values():
        if len(group) > 1 and (bound := _max_share(len(group[0].results), pairs)) < MAX_SHARE:
            message = (
                f"These always gave the same reward and observation: {_names(group)}. "
                f"Allowing for the number of tests, they differ in under {figures.percent(bound)} "
                "of such states, so one of them may do."
            )
            findings.append(Finding(Code("duplicates"), "info", message))
    return findings


def _has_no_effect(action: Action, tests: int) -> bool:
    return action.inert and _max_share(len(action.results), tests) < MAX_SHARE


def _names(actions: list[Action]) -> str:
    return listed((action.name for action in actions), 40)


def _max_share(trials: int, tests: int) -> float:
    """Return the Bonferroni-corrected 95% upper bound on the rate of an event never observed."""
    return stats.unseen_share(trials, stats.ALPHA / tests)
