"""Recommends a setup, and says whether the environment or the policy is the bottleneck."""

from envmeter.engine.analysis import metric
from envmeter.engine.timing import coverage
from envmeter.engine.timing.results import Schedule, Timing
from envmeter.engine.timing.series import Rate, Series
from envmeter.model import Finding, codes, figures
from envmeter.studies.throughput import training
from envmeter.studies.throughput.ranking import (
    LARGE_SPEEDUP,
    MIN_SPEEDUP,
    Choice,
    beats,
    choose,
    mean_rate,
)


def recommend(timed: list[Series], base: Series | None, schedule: Schedule) -> list[Finding]:
    """Recommend a setup for training, a faster one with a catch, and independent workers."""
    # The sizes of one vector run the same code. That a large one saw no end does not rule it out.
    if not any(series.discovery.identity.vector for series in timed):
        timed = [series for series in timed if not series.partial] or timed
    trainable = [series for series in timed if not series.backend.independent]
    independent = [series for series in timed if series.backend.independent]
    findings = _for_one_learner(trainable, base, schedule) if trainable else []
    if gaining := [s for s in independent if base is None or beats(s, base, _raw_rate)]:
        # Threads count as simpler than processes, but that is worth no large loss, even in doubt.
        best = max(series.rate.value for series in gaining)
        choice = choose([s for s in gaining if s.rate.value * LARGE_SPEEDUP >= best], _raw_rate)
        lead = "For independent workers, which feed no single learner, use"
        findings.append(_finding(choice, _raw_advice(lead, choice, base)))
    elif independent:
        message = "Independent workers showed no clear gain over the loop."
        findings.append(Finding(codes.NO_SPEEDUP, "info", message, headline=True))
    return findings


def _for_one_learner(
    trainable: list[Series], base: Series | None, schedule: Schedule
) -> list[Finding]:
    alike = [s for s in trainable if not training.has_larger_batch(s, schedule)] or trainable
    rate = training.rate_of(trainable[0], schedule)
    choice = choose(alike, rate)
    sentences = _raw_advice("Use", choice, base)
    if schedule.model_s and choice.runner_up:  # A lone setup is simply given with its own rate.
        sentences = _training_advice(choice, base, rate, schedule.model_s)
    sentences += _other_model_costs(choice.winner, alike, schedule.model_s)
    findings = [_finding(choice, [*sentences, f"It played {coverage.seen([choice.winner])}."])]

    fastest = choose(trainable, _raw_rate)
    if fastest.winner is not choice.winner and beats(fastest.winner, choice.winner, _raw_rate):
        lead = "For raw speed, with no model, use"
        if fastest.winner not in alike:
            lead = "If your learner can take a larger batch, use"
        findings.append(_finding(fastest, _raw_advice(lead, fastest, base)[:1]))
    return findings + _bottleneck(choice.winner)


def _raw_rate(timing: Timing) -> float:
    return timing.rate


def _finding(choice: Choice, sentences: list[str]) -> Finding:
    message = f"{' '.join(sentences)}\n{choice.winner.first.built.code}"
    return Finding(codes.RECOMMENDATION, "info", message, choice.winner.key, headline=True)


def _raw_advice(lead: str, choice: Choice, base: Series | None) -> list[str]:
    winner = choice.winner
    rate = figures.with_margin(metric(winner.rate, "steps/s"), "steps/s")
    answer = f"{lead} {winner.case.label}: {rate}"
    if base and winner is not base and (speedup := winner.speedup_over(base)):
        answer += f", {figures.rounded(metric(speedup, 'x'))} times {base.case.label}"
    return [f"{answer}.", *_against_runner_up(choice)]


def _training_advice(choice: Choice, base: Series | None, rate: Rate, model_s: float) -> list[str]:
    winner = choice.winner
    own = figures.with_margin(metric(mean_rate(winner, rate), "steps/s"), "steps/s")
    answer = f"Use {winner.case.label} for training: {own}"
    if base and winner is not base:
        theirs = figures.rounded(metric(mean_rate(base, rate), "steps/s"))
        answer += f", where {base.case.label} gives {theirs}"
    cost = f"a model call of {figures.duration(model_s)} for each batch"
    return [f"{answer}.", *_against_runner_up(choice), f"The rates assume {cost} (--policy-ms)."]


def _against_runner_up(choice: Choice) -> list[str]:
    if choice.runner_up is None:
        return []
    name = choice.runner_up.case.label
    if choice.is_tie:
        return [f"It ties with {name}, and is at least as simple."]
    return [f"It beat the runner-up, {name}."]


def _other_model_costs(winner: Series, alike: list[Series], assumed_s: float) -> list[str]:
    """Say at what costs of the model another case would be better, if at any."""
    if not (assumed_s or winner.case.play.has_policy):
        return []
    model_s = assumed_s or winner.median(lambda t: t.choosing_s / t.calls)
    measured = f"That is with a model call of {figures.duration(model_s)} for each batch."
    others = [series for series in alike if series is not winner]
    changes = [
        f"{'Below' if at_s < model_s else 'Above'} {figures.duration(at_s)}, "
        f"{rival.case.label} is better."
        for at_s, rival in training.rivals(winner, others, model_s, MIN_SPEEDUP)
    ]
    return changes if assumed_s else [measured, *changes]


def _bottleneck(series: Series) -> list[Finding]:
    """Say whether the policy or the environment takes most of the time, if a policy played."""
    share = series.choosing_share.value
    if not series.case.play.has_policy or not share:
        return []
    gain = f"An environment that took no time would gain at most {figures.number(1 / share)}x."
    if share > 0.5:
        code, limit, limit_share = codes.POLICY_BOUND, "policy", share
        remedy = "Speed up the model, or give it larger batches."
    else:
        code, limit, limit_share = codes.ENV_BOUND, "environment", 1 - share
        remedy = "`envmeter profile` shows where that time goes."
    message = (
        f"The {limit} is the limit: it takes {figures.percent(limit_share)} of the time with "
        f"{series.case.label}. {gain} {remedy}"
    )
    return [Finding(code, "info", message, series.key, headline=True)]
