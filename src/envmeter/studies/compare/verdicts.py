"""Turns speed ratios into one verdict, for live comparisons and saved records alike."""

from dataclasses import dataclass, replace

from envmeter import stats
from envmeter.engine import least_evidence
from envmeter.engine.timing.results import Schedule
from envmeter.engine.timing.stopping import VERDICT_ROUNDS
from envmeter.model import Code, Finding, Severity, codes
from envmeter.model.figures import number, percent

NO_VERDICT = Code("no-verdict")
_WORST_FIRST = ("slower", "inconclusive", "faster", "same")
_GATED: dict[str, Severity] = {"slower": "error", "inconclusive": "warning"}
_STRICT = (codes.INCONCLUSIVE, codes.PARTIAL, codes.UNFAIR, codes.DIFFERENT, NO_VERDICT)
# Two noisy rounds can put a bound millions of times above the estimate, where it means nothing.
_MAX_BOUND_FACTOR = 20


@dataclass(frozen=True)
class Judged:
    """The measured change of speed in one case, with its verdict."""

    name: str
    speed: stats.Estimate
    """New over base: below 1 is slower."""
    rounds: int
    verdict: stats.Verdict
    alpha: float


def overall(
    judged: list[Judged], threshold: float, gate: bool, schedule: Schedule | None = None
) -> Finding:
    """Report the worst verdict among the cases as the overall one."""
    verdict = min((case.verdict for case in judged), key=_WORST_FIRST.index)
    named = [case for case in judged if case.verdict == verdict]
    named.sort(key=lambda case: case.speed.value)
    changes = "; ".join(_change(case, len(judged) > 1) for case in named[:6])
    limit = f"{100 * threshold:g}%"
    if verdict == "same":
        message = f"The same speed, to within {limit}: {changes}."
    elif verdict == "inconclusive":
        message = f"Inconclusive at a threshold of {limit}: {changes}. "
        message += _remedy(named, threshold, schedule)
    else:
        message = f"The new side is {verdict}: {changes}."
    if len(judged) > 1:
        message += f" The intervals are widened to hold for all {len(judged)} cases together."
    severities: dict[str, Severity] = _GATED if gate else {"slower": "warning"}
    unanswered = False
    if gate and verdict == "inconclusive":
        unanswered = not all(_rules_out_a_slowdown(case, threshold) for case in named)
        large = f"{100 * least_evidence.GATE_THRESHOLDS * threshold:g}%"
        message += f" A slowdown of {large} is {'not ' if unanswered else ''}ruled out."
    severity = severities.get(verdict, "info")
    return Finding(Code(verdict), severity, message, headline=True, unanswered=unanswered)


def enforced(findings: list[Finding], strict: bool) -> list[Finding]:
    """With `strict`, whatever keeps the sides from being shown alike is an error."""
    return [replace(f, severity="error") if strict and f.code in _STRICT else f for f in findings]


def unfair(differences: list[str]) -> list[Finding]:
    message = (
        "The sides do different work, so the ratio is not one of speed alone. Base against new: "
        f"{'; '.join(dict.fromkeys(differences))}."
    )
    return [Finding(codes.UNFAIR, "warning", message, headline=True)] if differences else []


def no_verdict(reason: str, *, gate: bool) -> Finding:
    """Say why there is no verdict. A gate then neither passes nor fails."""
    message = f"There is no verdict, because {reason}."
    return Finding(NO_VERDICT, "warning", message, headline=True, unanswered=gate)


def failed(reason: str) -> Finding:
    return replace(no_verdict(reason, gate=False), severity="error")


def _rules_out_a_slowdown(judged: Judged, threshold: float) -> bool:
    low = judged.speed.low
    return low is not None and low >= 1 - min(least_evidence.GATE_THRESHOLDS * threshold, 1.0)


def _change(judged: Judged, named: bool) -> str:
    value, low, high = judged.speed
    text = _ratio(value)
    if low is not None and high is not None:
        upper = "unknown" if high > _MAX_BOUND_FACTOR * max(value, 1) else _ratio(high)
        text += f" ({_ratio(low)} to {upper})"
    if value < 0.5:
        text += f", or {number(1 / value, 2)} times slower"
    return f"{judged.name} {text}" if named else text


def _ratio(ratio: float) -> str:
    if ratio > 2:
        return f"{number(ratio)}x"
    return f"{'+' if ratio >= 1 else '-'}{percent(abs(ratio - 1))}"


def _remedy(inconclusive: list[Judged], threshold: float, schedule: Schedule | None) -> str:
    needs = [
        stats.rounds_for_verdict(case.speed, case.rounds, threshold, case.alpha)
        for case in inconclusive
    ]
    if None not in needs:
        rounds = max(filter(None, needs))
        remedy = f"A new run with about --rounds {rounds} would settle it."
        ran_out = schedule and schedule.adaptive and inconclusive[0].rounds < VERDICT_ROUNDS[-1]
        return (
            f"The budget of {schedule.budget_s:g} s ran out. {remedy}"
            if schedule and ran_out
            else remedy
        )
    if any(case.speed.high is None for case in inconclusive):
        return "It takes at least 2 rounds on each side to tell."
    return "The change lies so near the threshold that no number of rounds will; move --threshold."
