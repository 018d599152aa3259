"""Turns speed ratios into one verdict, for live comparisons and saved records alike."""

from dataclasses import dataclass

from envmeter import stats
from envmeter.model import Code, Finding, Severity, codes
from envmeter.model.figures import number, percent

_WORST_FIRST = ("slower", "inconclusive", "faster", "same")
# Two noisy rounds can put a bound millions of times above the estimate, where it means nothing.
_MAX_BOUND_FACTOR = 20


@dataclass(frozen=True)
class Judged:
    name: str
    speed: stats.Estimate
    """New over base: below 1 is slower."""
    rounds: int
    verdict: stats.Verdict


def corrected_alpha(count: int) -> float:
    """Apply the Bonferroni correction, so that the intervals jointly have 95% coverage."""
    return stats.ALPHA / max(count, 1)


def overall(judged: list[Judged], threshold: float, gate: bool) -> Finding:
    """Report the worst verdict among the cases as the overall one."""
    verdict = min((each.verdict for each in judged), key=_WORST_FIRST.index)
    named = [each for each in judged if each.verdict == verdict]
    named.sort(key=lambda each: each.speed.value)
    changes = "; ".join(_change(each, len(judged) > 1) for each in named[:6])
    limit = f"{100 * threshold:g}%"
    if verdict == "same":
        message = f"The same speed, to within {limit}: {changes}."
    elif verdict == "inconclusive":
        message = f"Inconclusive at a threshold of {limit}: {changes}. "
        message += _remedy(named, judged, threshold)
    else:
        message = f"The new side is {verdict}: {changes}."
    if len(judged) > 1:
        message += f" The intervals are widened to hold for all {len(judged)} cases together."
    severity: Severity = "info" if verdict != "slower" else "error" if gate else "warning"
    return Finding(Code(verdict), severity, message, headline=True)


def unfair(differences: list[str]) -> list[Finding]:
    message = (
        "The sides do different work, so the ratio is not one of speed alone. Base against new: "
        f"{'; '.join(dict.fromkeys(differences))}."
    )
    return [Finding(codes.UNFAIR, "warning", message, headline=True)] if differences else []


def no_verdict(reason: str, *, error: bool) -> Finding:
    message = f"There is no verdict, because {reason}."
    return Finding(Code("no-verdict"), "error" if error else "warning", message, headline=True)


def _change(judged: Judged, named: bool) -> str:
    value, low, high = judged.speed
    text = _ratio(value)
    if low is not None and high is not None:
        upper = "unknown" if high > _MAX_BOUND_FACTOR * max(value, 1) else _ratio(high)
        text += f" ({_ratio(low)} to {upper})"
    return f"{judged.name} {text}" if named else text


def _ratio(ratio: float) -> str:
    if ratio > 2:
        return f"{number(ratio)}x"
    return f"{'+' if ratio >= 1 else '-'}{percent(abs(ratio - 1))}"


def _remedy(inconclusive: list[Judged], judged: list[Judged], threshold: float) -> str:
    alpha = corrected_alpha(len(judged))
    needs = [stats.rounds_for_verdict(e.speed, e.rounds, threshold, alpha) for e in inconclusive]
    if None not in needs:
        return f"A new run with about --rounds {max(filter(None, needs))} would settle it."
    if any(each.speed.high is None for each in inconclusive):
        return "It takes at least 2 rounds on each side to tell."
    return "The change lies so near the threshold that no number of rounds will; move --threshold."
