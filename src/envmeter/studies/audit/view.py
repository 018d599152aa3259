"""How `audit` is shown: a table of its verdict's figures, and all charts under it."""

from collections.abc import Iterator
from dataclasses import replace

from envmeter.model import Finding, Metric, Report, Row, codes
from envmeter.model.case import label
from envmeter.studies.audit.analysis import plain_rate
from envmeter.views.spec import Column, Table, View

Figure = tuple[str, str, Metric | None]
"""The study that measured it, what it is, and its value."""


def _is_pressing(answer: Finding, report: Report) -> bool:
    """Until the errors are mended, it matters little how to train."""
    is_for_later = answer.code in (codes.RECOMMENDATION, codes.NEXT)
    return not (is_for_later and any(finding.severity == "error" for finding in report.findings))


def _rows(report: Report, table: str) -> list[Row]:
    return [row for row in report.tables.get(table, []) if row.status == "ok"]


def _named_by(report: Report, part: str, table: str) -> Row | None:
    """Return the row that a part's first answer is about."""
    case = next((f.case for f in report.findings if f.part == part and f.headline and f.case), None)
    return next((row for row in _rows(report, table) if row.case == case), None)


def _of_reward(report: Report) -> Iterator[Figure]:
    if (best := _named_by(report, "reward", "strategies")) is None:
        return
    for row in _rows(report, "strategies"):
        if row is best or row.case["strategy"] == "random":
            yield "reward", f"return of {row.case['strategy']} play", row.metrics["return"]
            if share := row.metrics.get("success_share"):
                yield "reward", "its share of successes", replace(share, low=None, high=None)


def _of_speed(report: Report, answers: list[Finding]) -> Iterator[Figure]:
    for row in _rows(report, "phases"):
        if row.case["phase"] == "total":
            yield "startup", "ms to start", row.metrics["wall_ms"]
    rates = _rows(report, "rates")
    is_recommended = any(answer.code == codes.RECOMMENDATION for answer in answers)
    chosen = _named_by(report, "throughput", "rates") if is_recommended else None
    plain = plain_rate(rates)
    for row in (row for row in rates if row is plain or row is chosen):
        yield "throughput", f"steps/s of {label(**row.case)}", row.metrics["steps_per_s"]
        in_training = row.metrics.get("training_steps_per_s")
        if in_training and chosen and len(rates) > 1:
            yield "throughput", "the same in training", in_training
        elif row is not plain:
            yield "throughput", "its speedup", row.metrics["speedup"]


def _figures(report: Report) -> Iterator[Figure]:
    answers = [f for f in report.findings if not f.part and _is_pressing(f, report)]
    yield from _of_reward(report)
    yield from _of_speed(report, answers)
    for row in _rows(report, "lines")[:1]:
        if any(row.case["source"] in answer.message for answer in answers):
            yield "profile", "the hottest line's share of a step", row.metrics["share"]


def _summary(report: Report) -> dict[str, list[Row]]:
    rows = [
        Row({"study": study, "figure": name}, metrics={"value": value})
        for study, name, value in _figures(report)
        if value and value.value is not None
    ]
    return {"summary": rows}


_TABLES = {
    "studies": Table(shown=lambda rows: any("done" not in row.labels for row in rows)),
    "summary": Table([Column("value", "value", margin=True)], is_summary=True),
}
VIEW = View(_TABLES, derived_tables=_summary, sums_up_parts=True, is_pressing=_is_pressing)
