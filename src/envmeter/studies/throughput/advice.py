"""Recommends a setup, and says whether the environment or the policy is the bottleneck."""

from envmeter import stats
from envmeter.engine.analysis import metric
from envmeter.engine.timing import coverage
from envmeter.engine.timing.results import Timing
from envmeter.engine.timing.series import Rate, Series
from envmeter.model import Finding, codes, figures
from envmeter.studies.throughput import training

# A real gain smaller than this is not worth a more complex setup.
MIN_SPEEDUP = 1.03
# A gain this large is worth taking even if noise leaves it in doubt.
LARGE_SPEEDUP = 1.15


def recommend(timed: list[Series], base: Series | None, model_s: float) -> list[Finding]:
    """Recommend a setup for training, one for raw speed, and one of independent workers.

    `model_s` is the cost of one model call, which the rates do not include yet.
    """
    # The sizes of one vector run the same code. That a large one saw no end does not rule it out.
    if not any(series.discovery.identity.vector for series in timed):
        timed = [series for series in timed if not series.partial] or timed
    trainable = [series for series in timed if not series.backend.independent]
    independent = [series for series in timed if series.backend.independent]
    findings = []
    if trainable:
        rate = training.rate_with(model_s, trainable[0].discovery.paced)
        choice, fastest = _cheapest_of_the_best(trainable, rate)
        lead = f"Use {choice.case.label}" + (" for training" if model_s else "")
        notes = [*_model_note(choice, trainable, model_s), f"It played {coverage.seen([choice])}."]
        findings.append(_recommendation(lead, choice, fastest, base, rate, notes))
        raw_choice, fastest = _cheapest_of_the_best(trainable, _raw_rate)
        if raw_choice is not choice and _beats(raw_choice, choice, _raw_rate):
            lead = f"For raw speed, with no model, use {raw_choice.case.label}"
            findings.append(_recommendation(lead, raw_choice, fastest, base, _raw_rate, []))
        findings += _bottleneck(choice)
    if gaining := [
        series for series in independent if base is None or _beats(series, base, _raw_rate)
    ]:
        choice, fastest = _cheapest_of_the_best(gaining, _raw_rate)
        lead = f"For independent workers, which feed no single learner, use {choice.case.label}"
        findings.append(_recommendation(lead, choice, fastest, base, _raw_rate, []))
    elif independent:
        message = "Independent workers showed no clear gain over the loop."
        findings.append(Finding(codes.NO_SPEEDUP, "info", message, headline=True))
    return findings


def _raw_rate(timing: Timing) -> float:
    return timing.rate


def _mean_rate(series: Series, rate: Rate) -> stats.Estimate:
    return stats.geometric_mean(list(map(rate, series.timings)), series.alpha)


def _beats(series: Series, other: Series, rate: Rate) -> bool:
    """Return whether `series` is faster than `other` by over `MIN_SPEEDUP`, and beyond noise."""
    ratio = series.speedup_over(other, rate=rate)
    if ratio is None:
        return False
    return ratio.value > MIN_SPEEDUP and (ratio.low is None or ratio.low > 1)


def _cheapest_of_the_best(group: list[Series], rate: Rate) -> tuple[Series, Series]:
    """Return the cheapest case that no other clearly beats, and the fastest case."""
    speed = {series: _mean_rate(series, rate).value for series in group}

    def cost(series: Series) -> tuple[int, int, bool, float]:
        case, backend = series.case, series.backend
        return (
            backend.processes(case),
            backend.total_envs(case),
            backend.may_differ(),
            -speed[series],
        )

    fastest = max(group, key=speed.__getitem__)
    near = [series for series in group if speed[series] * LARGE_SPEEDUP >= speed[fastest]]
    unbeaten = [
        series for series in near if not any(_beats(rival, series, rate) for rival in group)
    ]
    return min(unbeaten or [fastest], key=cost), fastest


def _recommendation(
    lead: str, choice: Series, fastest: Series, base: Series | None, rate: Rate, notes: list[str]
) -> Finding:
    answer = (
        f"{lead}: {figures.with_margin(metric(_mean_rate(choice, rate), 'steps/s'), 'steps/s')}"
    )
    if base and choice is not base and (ratio := choice.speedup_over(base, rate=rate)):
        answer += f", {figures.rounded(metric(ratio, 'x'))} times {base.case.label}"
        if ratio.low is not None and ratio.low <= 1:
            answer += ", though that gain is within the noise"
    sentences = [f"{answer}."]
    if fastest is not choice:
        sentences.append(f"It is cheaper than {fastest.case.label}, and not measurably slower.")
    message = " ".join([*sentences, *notes]) + f"\n{choice.first.built.code}"
    return Finding(codes.RECOMMENDATION, "info", message, choice.key, headline=True)


def _model_note(choice: Series, trainable: list[Series], assumed_s: float) -> list[str]:
    """Say what model cost the choice assumes, and at what costs another case would be better."""
    play = choice.case.play
    if not (assumed_s or play.has_policy):
        return []
    model_s = assumed_s or choice.median(lambda t: t.choosing_s / t.calls)
    cost = f"a model call of {figures.duration(model_s)} for each batch"
    note = f"That assumes {cost}; --policy-ms sets yours." if assumed_s else f"That is with {cost}."
    others = [series for series in trainable if series is not choice]
    changes = [
        f"{'Below' if at_s < model_s else 'Above'} {figures.duration(at_s)}, "
        f"{rival.case.label} is better."
        for at_s, rival in training.rivals(choice, others, model_s, MIN_SPEEDUP)
    ]
    if others and not changes:
        changes = ["The choice does not hinge on that cost."]
    return [note, *changes]


def _bottleneck(series: Series) -> list[Finding]:
    """Say whether the policy or the environment takes most of the time, if a policy played."""
    share = series.choosing_share.value
    if not series.case.play.has_policy or not share:
        return []
    gain = f"Even an environment that took no time would gain at most {figures.number(1 / share)}x."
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
