"""The answer: which setup to use, and whether the environment or the model is the limit."""

from envmeter.engine.analysis import metric
from envmeter.engine.timing.series import Series
from envmeter.model import Code, Finding, codes, figures

# A real gain smaller than this does not pay for a more complex setup.
WORTHWHILE = 1.03


def recommend(timed: list[Series], base: Series | None) -> list[Finding]:
    """The best that feeds one learner, and the best of the independent workers."""
    feeding = [each for each in timed if not each.backend.independent]
    independent = [each for each in timed if each.backend.independent]
    findings = []
    if feeding:
        choice, fastest = _cheapest_of_the_best(feeding)
        findings.append(_recommendation(f"Use {choice.case.label}", choice, fastest, base))
        findings += _limit(choice)
    if gaining := [each for each in independent if base is None or _beats(each, base)]:
        choice, fastest = _cheapest_of_the_best(gaining)
        lead = f"For independent workers, which feed no single learner, use {choice.case.label}"
        findings.append(_recommendation(lead, choice, fastest, base))
    elif independent:
        message = "Independent workers showed no clear gain over the loop."
        findings.append(Finding(Code("no-speedup"), "info", message, headline=True))
    return findings


def _beats(one: Series, other: Series) -> bool:
    ratio = one.against(other)
    if ratio is None:
        return False
    return ratio.value > WORTHWHILE and (ratio.low is None or ratio.low > 1)


def _cheapest_of_the_best(group: list[Series]) -> tuple[Series, Series]:
    """A case is out once any other is shown to beat it; the cheapest one left is the choice."""

    def cost(series: Series) -> tuple[int, int, bool, float]:
        case = series.case
        return (
            series.backend.processes(case),
            case.workers * case.envs,
            series.backend.may_differ(),
            -series.rate.value,
        )

    fastest = max(group, key=lambda each: each.rate.value)
    unbeaten = [each for each in group if not any(_beats(other, each) for other in group)]
    return min(unbeaten or [fastest], key=cost), fastest


def _recommendation(lead: str, choice: Series, fastest: Series, base: Series | None) -> Finding:
    message = f"{lead}: {figures.with_margin(metric(choice.rate, 'steps/s'), 'steps/s')}"
    if base and choice is not base and (ratio := choice.against(base)):
        message += f", {figures.rounded(metric(ratio, 'x'))} times {base.case.label}"
    message += "."
    if fastest is not choice:
        message += f" It is cheaper than {fastest.case.label}, and cannot be told from it."
    if not (choice.backend.independent or choice.case.play.has_policy or choice.case.play.episode):
        call = figures.duration(choice.median(lambda t: t.seconds / t.calls))
        batch = choice.first.built.batch
        unit = "an action" if batch == 1 else f"a batch of {batch}"
        message += f" A model that takes over {call} for {unit} would be the limit."
    code = choice.first.built.code
    return Finding(codes.RECOMMENDATION, "info", f"{message}\n{code}", choice.key, headline=True)


def _limit(series: Series) -> list[Finding]:
    share = series.choosing_share.value
    if not series.case.play.has_policy or not share:
        return []
    gain = f"Even an environment that took no time would gain at most {figures.number(1 / share)}x."
    if share > 0.5:
        code = Code("policy-bound")
        message = (
            f"The policy is the limit: it takes {figures.percent(share)} of the time with "
            f"{series.case.label}. {gain} Speed up the model, or give it larger batches."
        )
    else:
        code = Code("env-bound")
        message = (
            f"The environment is the limit: it takes {figures.percent(1 - share)} of the time with "
            f"{series.case.label}. {gain} `envmeter profile` shows where that time goes."
        )
    return [Finding(code, "info", message, series.key, headline=True)]
