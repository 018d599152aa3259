"""Formats numbers with no more digits than their intervals support."""

import math

from envmeter.model.report import Metric

ROUGH = 0.5
"""A figure whose margin is this share of itself is given as "about", with no margin."""


def number(value: float, digits: int = 3) -> str:
    """Format a value to `digits` significant digits, with thousands separators."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    value = float(f"{value:.{digits - 1}e}")
    places = digits - 1 - math.floor(math.log10(abs(value)))
    if not -15 < places < 9:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(places, 0)}f}"


def is_rough(metric: Metric) -> bool:
    value, low, high = metric.value, metric.low, metric.high
    if value is None or metric.unit.startswith("reward"):
        return False
    if low is None or high is None:
        return metric.unit == "steps/s" and value > 0  # It is from a single round.
    return value > 0 and (high - low) / 2 >= ROUGH * value


def rounded(metric: Metric) -> str:
    """Format the value as `plain` does, or as "about 400" if it is rough."""
    if metric.value is None or not is_rough(metric):
        return plain(metric)
    return about(metric.value)


def about(value: float) -> str:
    """Give one digit, or two if the first is a 1."""
    return f"about {number(value, 2 if f'{value:.1e}'[0] == '1' else 1)}"


def plain(metric: Metric, most: int = 4) -> str:
    """Format the value down to the first digit that its interval leaves in doubt."""
    value, low, high = metric.value, metric.low, metric.high
    if value is None:
        return "-"
    if not metric.unit and low is None and float(value).is_integer():
        return f"{value:,.0f}"
    if low is None or high is None or not value:
        return number(value)
    if _is_exact(value, low, high) or not math.isfinite(high - low):
        return number(value)
    known = math.floor(math.log10(abs(value))) - math.floor(math.log10(high - low) - 0.6) + 1
    return number(value, min(max(known, 2), most))


def margin(metric: Metric) -> str:
    """Format half of the interval, in percent for a positive quantity."""
    value, low, high = metric.value, metric.low, metric.high
    if value is None or low is None or high is None or _is_exact(value, low, high):
        return ""
    if is_rough(metric):
        return ""
    half = (high - low) / 2
    if metric.unit.startswith("reward") or value <= 0:
        return f"±{number(half, 2)}"
    return f"±{percent(half / value)}"


def _is_exact(value: float, low: float, high: float) -> bool:
    """Return whether the interval is no more than the rounding error of equal samples."""
    return high - low <= 1e-12 * abs(value)


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 else f"{share:.0%}"


def with_margin(metric: Metric, unit: str = "") -> str:
    return " ".join(filter(None, [rounded(metric), unit, margin(metric)]))


def duration(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3)):
        if seconds >= size * (2 if size > 1 else 1):
            return f"{number(seconds / size, 2 if seconds / size < 100 else 3)} {unit}"
    return f"{number(seconds * 1e6, 2 if seconds < 1e-4 else 3)} µs"


def counted(count: int, noun: str) -> str:
    """Format a count with its noun, as in `1 node` and `2 nodes`."""
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"
