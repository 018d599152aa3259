"""Recommends a setup, and says whether the environment or the policy is the bottleneck."""

from envmeter.engine.analysis import metric
from envmeter.engine.timing.series import Series
from envmeter.model import Code, Finding, codes, figures

# A real gain smaller than this does not pay for a more complex setup.
MIN_SPEEDUP = 1.03


def recommend(timed: list[Series], base: Series | None) -> list[Finding]:
    """Recommend the best setup that feeds one learner, and the best of independent workers."""
    feeding = [each for each in timed if not each.backend.independent]
    independent = [each for each in timed if each.backend.independent]
    findings = []
    if feeding:
        choice, fastest = _cheapest_of_the_best(feeding)
        findings.append(_recommendation(f"Use {choice.case.label}", choice, fastest, base))
        findings += _bottleneck(choice)
    if gaining := [each for each in independent if base is None or _beats(each, base)]:
        choice, fastest = _cheapest_of_the_best(gaining)
        lead = f"For independent workers, which feed no single learner, use {choice.case.label}"
        findings.append(_recommendation(lead, choice, fastest, base))
    elif independent:
        message = "Independent workers showed no clear gain over the loop."
        findings.append(Finding(Code("no-speedup"), "info", message, headline=True))
    return findings


def _beats(one: Series, other: Series) -> bool:
    ratio = one.speedup_over(other)
    if ratio is None:
        return False
    return ratio.value > MIN_SPEEDUP and (ratio.low is None or ratio.low > 1)


def _cheapest_of_the_best(group: list[Series]) -> tuple[Series, Series]:
    """Return the cheapest case that no other clearly beats, and the fastest case."""

    def cost(series: Series) -> tuple[int, int, bool, float]:
        case, backend = series.case, series.backend
        return (
            backend.processes(case),
            backend.total_envs(case),
            backend.may_differ(),
            -series.rate.value,
        )

    fastest = max(group, key=lambda each: each.rate.value)
    unbeaten = [each for each in group if not any(_beats(other, each) for other in group)]
    return min(unbeaten or [fastest], key=cost), fastest


def _recommendation(lead: str, choice: Series, fastest: Series, base: Series | None) -> Finding:
    message = f"{lead}: {figures.with_margin(metric(choice.rate, 'steps/s'), 'steps/s')}"
    if base and choice is not base and (ratio := choice.speedup_over(base)):
        message += f", {figures.rounded(metric(ratio, 'x'))} times {base.case.label}"
    message += "."
    if fastest is not choice:
        message += f" It is cheaper than {fastest.case.label}, and not measurably slower."
    if not (choice.backend.independent or choice.case.play.has_policy or choice.case.play.episode):
        call = figures.duration(choice.median(lambda t: t.seconds / t.calls))
        batch = choice.first.built.batch
        unit = "an action" if batch == 1 else f"a batch of {batch}"
        message += f" A model that takes over {call} for {unit} would be the limit."
    code = choice.first.built.code
    return Finding(codes.RECOMMENDATION, "info", f"{message}\n{code}", choice.key, headline=True)


def _bottleneck(series: Series) -> list[Finding]:
    share = series.choosing_share.value
    if not series.case.play.has_policy or not share:
        return []
    gain = f"Even an environment that took no time would gain at most {figures.number(1 / share)}x."
    if share > 0.5:
        code, limit, limit_share = Code("policy-bound"), "policy", share
        remedy = "Speed up the model, or give it larger batches."
    else:
        code, limit, limit_share = Code("env-bound"), "environment", 1 - share
        remedy = "`envmeter profile` shows where that time goes."
    message = (
        f"The {limit} is the limit: it takes {figures.percent(limit_share)} of the time with "
        f"{series.case.label}. {gain} {remedy}"
    )
    return [Finding(code, "info", message, series.key, headline=True)]
