"""Formats numbers with no more digits than their intervals support."""

import math

from envmeter.model.report import Metric


def number(value: float, digits: int = 3) -> str:
    """Format a value to `digits` significant digits, with thousands separators."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    value = float(f"{value:.{digits - 1}e}")
    places = digits - 1 - math.floor(math.log10(abs(value)))
    if not -15 < places < 9:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(places, 0)}f}"


def rounded(metric: Metric, most: int = 4) -> str:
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
    """Format half of the interval, in percent for a positive quantity, or its range if wide."""
    value, low, high = metric.value, metric.low, metric.high
    if value is None or low is None or high is None or _is_exact(value, low, high):
        return ""
    half = (high - low) / 2
    if metric.unit.startswith("reward") or value <= 0:
        return f"±{number(half, 2)}"
    if half < value:
        return f"±{percent(half / value)}"
    return f"({number(low, 2)} to {number(high, 2)})" if half < 10 * value else "(too few rounds)"


def _is_exact(value: float, low: float, high: float) -> bool:
    """Return whether the interval is no more than the rounding error of equal samples."""
    return high - low <= 1e-12 * abs(value)


def percent(share: float) -> str:
    return f"{share:.1%}" if abs(share) < 0.0995 else f"{share:.0%}"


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
