"""Turns a `reward` record into the table of strategies, and findings with an episode each."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from envmeter.engine import evidence
from envmeter.engine.analysis import Analysis, failed_row, failure_findings, listed
from envmeter.engine.discovery.analysis import with_identity
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.model import Code, Finding, Metric, Record, Row, Severity, codes, decode, figures
from envmeter.options.command_line import repeat_command
from envmeter.studies.reward import results, rules
from envmeter.studies.reward.options import Options
from envmeter.studies.reward.results import Effects, Example, Setup, Strategy
from envmeter.studies.reward.rules import Claim, Contest
from envmeter.studies.reward.strategies import Played

ORDER = (
    results.RANDOM,
    results.CONSTANT,
    results.QUITTING,
    results.SUCCEEDING,
    results.HURRYING,
    results.SEARCHED,
    results.GIVEN,
)
MOST_POINTS = 200


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    failed = [t for t in (*record.of(DISCOVERY), *record.of(results.LAYOUT)) if t.failure]
    strategies = {t.key: decode(Strategy, t.data) for t in record.of(results.STRATEGY)}
    played = {name: Played(name, strategies[name]) for name in ORDER if name in strategies}
    has_success = any(r.success is not None for one in played.values() for r in one.rollouts)
    rows = [strategy.row(has_success=has_success) for strategy in played.values()]
    tables = {"strategies": rows + [failed_row({"strategy": "all"}, trial) for trial in failed]}
    findings = failure_findings([("The target", trial) for trial in failed])
    findings += _non_finite(played, options)
    effects = [decode(Effects, trial.data) for trial in record.of(results.EFFECTS)]
    examples = [decode(Example, trial.data) for trial in record.of(results.EXAMPLE)]
    firsts = {name: rollout for name, one in played.items() for rollout in one.rollouts[:1]}
    example = examples[0] if examples else Example(firsts)
    if effects:
        setup = decode(Setup, record.of(results.LAYOUT)[0].data)
        contest = Contest(played)
        findings += _verdicts(contest, effects[0], example.rollouts[results.RANDOM].seed, options)
        findings += _limits(contest, setup, options)
        tables |= {
            "terms": _terms([contest.random, contest.best]),
            "search": _curve(contest.searched),
        }
        tables |= {"frames": _frames(contest.best, example)} if example.frames else {}
    tables["rewards"] = [
        row for name in ORDER if name in example.rollouts for row in _rewards(name, example)
    ]
    return with_identity(Analysis(tables, findings), record)


def _verdicts(contest: Contest, effects: Effects, seed: int, options: Options) -> list[Finding]:
    avoided = rules.avoids_success(contest) or rules.delays_success(contest)
    claims = [
        avoided or rules.learned(contest),
        rules.trivial(contest),
        rules.badly_scaled(contest),
    ]
    claims += _without_effect(contest, effects)
    return [
        Finding(
            claim.code,
            claim.severity,
            f"{claim.message}\n{_replay_command(claim.shown_by, seed, options)}",
            {"strategy": claim.shown_by.name},
            headline=claim is claims[0] or claim.severity == "error",
        )
        for claim in claims
        if claim
    ]


def _without_effect(contest: Contest, effects: Effects) -> list[Claim]:
    claims = []
    if effects.dead_actions:
        severity: Severity = "error" if effects.all_are_dead else "warning"
        message = (
            f"Changing {listed(effects.dead_actions)} changed no observation and no reward, in "
            f"{effects.episodes} episodes of random and of searched play. See where `step` reads "
            "the action, or take that value out of the space."
        )
        claims.append(Claim(Code("dead-action"), severity, message, contest.random))
    if effects.frozen:
        message = (
            f"The observation never changed within an episode: {listed(effects.frozen)}. Yet the "
            "reward depends on earlier actions, so there is a state that the agent cannot see. "
            "Compute the observation anew in `step`."
        )
        claims.append(Claim(Code("frozen-observation"), "error", message, contest.random))
    return claims


def _non_finite(played: dict[str, Played], options: Options) -> list[Finding]:
    for strategy in played.values():
        for rollout in (rollout for rollout in strategy.rollouts if rollout.non_finite_at):
            message = (
                f"The reward is not finite at step {rollout.non_finite_at} of seed {rollout.seed}, "
                f"under {strategy.name} play. It was counted as 0. Look for a division, a log or "
                f"an overflow.\n{_replay_command(strategy, rollout.seed, options)}"
            )
            return [Finding(codes.NON_FINITE, "error", message, headline=True)]
    return []


def _limits(contest: Contest, setup: Setup, options: Options) -> list[Finding]:
    findings, notes = [], []
    if any(strategy.search and strategy.search.was_cut_short for strategy in contest.found):
        message = (
            "The budget cut the search short, so a better policy, or a flaw, may have been missed. "
            f"Try {evidence.larger_budget(options.budget)}, or fewer --steps."
        )
        findings.append(evidence.no_pass(codes.PARTIAL, message))
    if options.success and not contest.has_success:
        message = f"No `info` held {options.success!r}, so success was not judged. Check --success."
        findings.append(evidence.no_pass(codes.PARTIAL, message))
    elif not contest.has_success:
        notes.append(
            "Its `info` has no `is_success` or `success`, so nothing says whether the best return "
            "is the task. --success names another entry."
        )
    if any(part.kind == "image" for part in setup.layout.inputs):
        notes.append("Images were averaged over a grid of 8 by 8, so the search is weak here.")
    if any(rollout.is_cut for one in contest.found for rollout in one.rollouts):
        notes.append(f"Episodes were given up after {setup.horizon:,} steps.")
    if terms := _mean_terms(contest.best):
        name = max(terms, key=lambda term: abs(terms[term]))
        notes.append(f"The best policy's largest term is {name}: {figures.number(terms[name])}.")
    return findings + ([Finding(codes.METHOD, "info", " ".join(notes))] if notes else [])


def _replay_command(strategy: Played, seed: int, options: Options) -> str:
    if strategy.name != results.GIVEN:
        others: dict[str, Any] = {
            "episode": None,
            "trajectories": None,
            "model": None,
            "model_name": None,
        }
        options = replace(options, policy=strategy.file, model_arg={}, **others)
    return repeat_command(
        "reward", replace(options, replay=seed, budget=evidence.given_budget(options.budget))
    )


def _mean_terms(strategy: Played) -> dict[str, float]:
    names = dict.fromkeys(name for rollout in strategy.rollouts for name in rollout.terms)
    return {name: fmean(r.terms.get(name, 0.0) for r in strategy.rollouts) for name in names}


def _terms(strategies: list[Played]) -> list[Row]:
    return [
        Row({"strategy": one.name, "term": name}, metrics={"return": Metric(total, unit="reward")})
        for one in strategies
        for name, total in _mean_terms(one).items()
    ]


def _curve(strategy: Played) -> list[Row]:
    points = strategy.search.curve if strategy.search else []
    return [
        Row({"steps": point.steps}, metrics={"return": Metric(point.total, unit="reward")})
        for point in points[:: len(points) // MOST_POINTS + 1]
    ]


def _frames(strategy: Played, example: Example) -> list[Row]:
    return [
        Row({"strategy": strategy.name, "step": frame.step, "png": frame.png})
        for frame in example.frames
    ]


def _rewards(strategy: str, example: Example) -> list[Row]:
    """Return the example's reward and its return so far, at up to `MOST_POINTS` steps."""
    rows, total, rewards = [], 0.0, example.rollouts[strategy].rewards
    for step, reward in enumerate(rewards, 1):
        total += reward
        if (len(rewards) - step) % (len(rewards) // MOST_POINTS + 1) == 0:
            metrics = {
                "reward": Metric(reward, unit="reward"),
                "return": Metric(total, unit="reward"),
            }
            rows.append(Row({"strategy": strategy, "step": step}, metrics=metrics))
    return rows
