"""The `actions` table: what each action pays, against the others at the same states."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from envmeter import stats
from envmeter.engine.analysis import listed, reward_metric
from envmeter.model import Code, Finding, Row, codes, figures
from envmeter.studies.sensitivity.experiment import Attempt
from envmeter.studies.sensitivity.outcomes import Outcomes, mean_ms
from envmeter.studies.sensitivity.results import Setup

# Sameness is claimed only if the trials rule out a difference in at least this share of states.
WIDEST_BOUND = 0.5


@dataclass
class Action(Outcomes):
    effects: list[float] = field(default_factory=list)
    live_seconds: list[float] = field(default_factory=list)
    results: dict[int, tuple[float | None, bool, str]] = field(default_factory=dict)
    """By the state's position among the attempts."""
    inert: bool = True


def gather(setup: Setup, attempts: list[Attempt]) -> dict[int, Action]:
    """Every action that was tried, by its index."""
    actions = {index: Action(name) for index, name in enumerate(setup.names)}
    for state, attempt in enumerate(attempts):
        baseline = _baseline(attempt, setup.design.chosen)
        for index, reward, seconds, ended, seen, still in zip(*attempt.columns, strict=True):
            action = actions[index]
            action.add(reward, seconds, ended)
            action.effects += [] if reward is None else [reward - baseline]
            action.live_seconds += [seconds] if attempt.live in (None, index) else []
            action.results[state] = reward, ended, seen
            action.inert &= still and reward == 0 and not ended
        for key, error in attempt.errors.items():
            actions[int(key)].errors.append(error)
    return actions


def _baseline(attempt: Attempt, chosen: tuple[int, ...] | None) -> float:
    """The mean of all legal actions. The others that were tried stand for those that were not."""
    finite = {a: r for a, r in zip(attempt.actions, attempt.rewards, strict=True) if r is not None}
    if len(set(finite.values())) <= 1:
        return next(
            iter(finite.values()), 0.0
        )  # Exactly, so that no rounding looks like an effect.
    untried = attempt.legal - len(attempt.actions) - len(attempt.errors)
    others = [reward for action, reward in finite.items() if chosen and action not in chosen]
    if not others:
        return fmean(finite.values())
    return (sum(finite.values()) + untried * fmean(others)) / (len(finite) + untried)


def effect(
    action: Action, everything: list[Action], paired: bool, alpha: float = stats.ALPHA
) -> stats.Estimate | None:
    if not action.rewards:
        return None
    rivals = [each for each in everything if each is not action and each.rewards]
    if paired or not rivals:
        return stats.mean(action.effects, alpha)
    against = stats.difference([r for each in rivals for r in each.rewards], action.rewards, alpha)
    share = len(rivals) / (len(rivals) + 1)  # The action itself is part of the mean.
    return stats.Estimate(*(each and each * share for each in against))  # type: ignore[arg-type]


def rows(setup: Setup, actions: dict[int, Action]) -> list[Row]:
    """Ranked by effect. With no effect at all, they stay in the environment's order."""
    shown, everything = setup.design.chosen or list(actions), list(actions.values())
    found = []
    for index in shown:
        action, key = actions[index], {"action": actions[index].name}
        if failure := setup.broken.get(str(index)):
            found.append(Row(key, failure.status, error=failure.text()))
        elif not action.results:
            reason = (
                action.errors[0] if action.errors else "it was legal in no state that was reached"
            )
            found.append(Row(key, "failed" if action.errors else "unsupported", error=reason))
        else:
            metrics = {
                "effect": reward_metric(effect(action, everything, setup.design.paired)),
                "step_ms": mean_ms(action.live_seconds or action.seconds),
            }
            strict = effect(action, everything, setup.design.paired, stats.ALPHA / len(shown))
            label = (
                ()
                if not strict or not strict.excludes(0)
                else ("raises" if strict.value > 0 else "lowers",)
            )
            found.append(Row(key, metrics=action.metrics() | metrics, labels=label))
    return sorted(found, key=_rank)


def _rank(row: Row) -> tuple[bool, float]:
    value = row.metrics["effect"].value if row.metrics else None
    return value is None, -(value or 0)


def answer(ranked: list[Row], actions: list[Action], horizon: int) -> list[Finding]:
    measured = [row for row in ranked if row.metrics and row.metrics["effect"].value is not None]
    if not measured:
        return []
    if not any(each for action in actions for each in action.effects):
        seen = (
            "always zero"
            if not any(r for a in actions for r in a.rewards)
            else "the same for every action"
        )
        message = (
            f"The reward was {seen}, so there is no ranking. If it comes late, raise --horizon "
            f"above {horizon}; or pick another signal with --reward."
        )
        return [Finding(codes.NO_SIGNAL, "warning", message, headline=True)]
    raising = [row for row in measured if "raises" in row.labels]
    lowering = [row for row in measured if "lowers" in row.labels]
    if not raising and not lowering:
        message = "No action's effect stands out from chance. More --trials may show one."
        return [Finding(codes.RANKING, "info", message, headline=True)]
    ends = [("pays most", raising[:1]), ("pays least", lowering[-1:])]
    named = [
        f"{row.case['action']} {words}: {figures.with_margin(row.metrics['effect'])}"
        for words, end in ends
        for row in end
    ]
    message = (
        f"Against the mean action, {'; '.join(named)}. Allowing for {len(ranked)} tests, "
        f"{_subject(raising, 'raise')} the reward and {_subject(lowering, 'lower')} it."
    )
    return [Finding(codes.RANKING, "info", message, headline=True)]


def _subject(rows: list[Row], verb: str) -> str:
    return f"1 {verb}s" if len(rows) == 1 else f"{len(rows)} {verb}"


def redundancies(actions: list[Action]) -> list[Finding]:
    """Actions that do nothing, and actions that do the same."""
    findings = []
    inert = [a for a in actions if a.inert and _bound(len(a.results), len(actions)) < WIDEST_BOUND]
    if inert:
        bound = _bound(min(len(each.results) for each in inert), len(actions))
        message = (
            f"These never changed the reward or the observation: {_names(inert)}. "
            f"Allowing for the number of tests, each does so in under {figures.percent(bound)} of "
            "such states, so they are candidates for pruning."
        )
        findings.append(Finding(Code("no-effect"), "info", message))

    active = [each for each in actions if each.results and not each.inert]
    pairs = len(active) * (len(active) - 1) // 2
    groups: dict[object, list[Action]] = defaultdict(list)
    for action in active:
        groups[tuple(action.results.items())].append(action)
    for group in groups.values():
        if len(group) > 1 and (bound := _bound(len(group[0].results), pairs)) < WIDEST_BOUND:
            message = (
                f"These always gave the same reward and observation: {_names(group)}. "
                f"Allowing for the number of tests, they differ in under {figures.percent(bound)} "
                "of such states, so one of them may do."
            )
            findings.append(Finding(Code("duplicates"), "info", message))
    return findings


def _names(actions: list[Action]) -> str:
    return listed((each.name for each in actions), 40)


def _bound(trials: int, tests: int) -> float:
    """The 95% upper bound on a share, after none in so many trials, for all the tests together."""
    return stats.unseen_share(trials, stats.ALPHA / tests)
