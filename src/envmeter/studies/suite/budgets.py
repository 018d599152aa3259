"""The limits that a suite can set on a run, and whether a report meets them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from envmeter.model import Code, Finding, Metric, Report, Row, figures

BUDGET = Code("budget")


class Budget(NamedTuple):
    studies: tuple[str, ...]
    unit: str
    at_least: bool
    figures: Callable[[Report], Iterable[Metric]]
    """Collects a report's figures, of which the largest is compared with the limit."""


def _metrics(report: Report, table: str, metric: str, **case: str) -> list[Metric]:
    """Collect a metric, except from `unfair` rows, which do other work than the target's code."""
    rows = (row for row in report.tables.get(table, ()) if case.items() <= row.case.items())
    return [r.metrics[metric] for r in rows if metric in r.metrics and "unfair" not in r.labels]


def _rates(report: Report) -> list[Metric]:
    """Collect the rates. Independent workers feed no learner, so they count only on request."""
    asked = report.settings.get("backend") or report.settings.get("ray_address")
    rows = [row for row in report.tables.get("rates", ()) if asked or "ceiling" not in row.labels]
    return _metrics(replace(report, tables={"rates": rows}), "rates", "steps_per_s")


def _startup(report: Report) -> list[Metric]:
    return _metrics(report, "phases", "wall_ms", phase="total")


def _memory(report: Report) -> list[Metric]:
    if report.study == "throughput":
        return _metrics(report, "rates", "memory_mb")
    return _metrics(report, "phases", "memory_mb", phase="total")


BUDGETS = {
    "min_steps_per_s": Budget(("throughput", "audit"), "steps/s", True, _rates),
    "max_startup_ms": Budget(("startup", "audit"), "ms", False, _startup),
    "max_memory_mb": Budget(("throughput", "startup", "audit"), "MB", False, _memory),
}


def judge(run: str, name: str, limit: float, report: Report | None) -> tuple[Row, Finding | None]:
    """Check a report against one budget. Return the table row, and a finding if it fails.

    The point estimate is compared with the limit, so that a wide interval never passes a gate.
    """
    budget, key = BUDGETS[name], {"run": run, "budget": name}
    known = (
        [metric for metric in budget.figures(report) if metric.value is not None] if report else []
    )
    if not known:
        message = f"{run}: nothing was measured that {name} could be held against."
        return Row(key, "failed", error=message), Finding(BUDGET, "error", message, key, True)
    largest = max(known, key=lambda metric: metric.value or 0)
    assert largest.value is not None
    metrics = {"measured": largest, "limit": Metric(limit, unit=budget.unit)}
    is_kept = largest.value >= limit if budget.at_least else largest.value <= limit
    if is_kept:
        return Row(key, metrics=metrics, labels=("kept",)), None
    measured = f"{figures.plain(largest)} {budget.unit} {figures.margin(largest)}".rstrip()
    side = "below" if budget.at_least else "above"
    message = f"{run}: {measured} is {side} {name} = {limit:,.10g}."
    low, high = largest.low, largest.high
    if low is not None and high is not None and low <= limit <= high:
        message += " The limit lies within the interval, so more rounds may change this."
    row = Row(key, metrics=metrics, labels=("missed",))
    return row, Finding(BUDGET, "error", message, key, headline=True)
