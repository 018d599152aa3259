"""Decides whether one run of a suite passed."""

from typing import NamedTuple

from envmeter.engine.analysis import listed
from envmeter.engine.parts import Part
from envmeter.model import Finding, Row, codes
from envmeter.studies.suite import budgets
from envmeter.studies.suite.suite_file import Entry


class Judged(NamedTuple):
    row: Row
    budgets: list[Row]
    errors: list[Finding]


def has_ended(part: Part) -> bool:
    return part.report is None or part.report.complete


def judge(entry: Entry, part: Part) -> Judged:
    key = {"run": entry.name}
    results = [budgets.judge(entry.name, *budget, part.report) for budget in entry.budgets.items()]
    rows, missed = [row for row, _ in results], [finding for _, finding in results if finding]
    if reason := _fault(part):
        failed = Finding(codes.FAILED, "error", f"{entry.name}: {reason}", key, headline=True)
        return Judged(Row(key, "failed", error=reason), rows, [*missed, failed])
    return Judged(Row(key, labels=("over-budget" if missed else "passed",)), rows, missed)


def _fault(part: Part) -> str | None:
    """Return why a run failed, apart from its budgets, or None if it did not."""
    if (report := part.report) is None:
        return part.stopped.message if part.stopped else None
    if errors := [finding.code for finding in report.findings if finding.severity == "error"]:
        return f"it found errors: {listed(errors)}."
    if short := next((f for f in report.findings if f.unanswered and f.part is None), None):
        return f"it has no verdict. {short.message}"
    return "nothing could be measured." if report.exit_status else None
