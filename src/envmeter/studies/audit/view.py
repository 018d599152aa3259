"""How `audit` is shown: a table of its verdict's figures, and all charts under it."""

from collections.abc import Iterator
from dataclasses import replace

from envmeter.model import Finding, Metric, Report, Row, codes
from envmeter.model.case import label
from envmeter.views.spec import Column, Table, View

Figure = tuple[str, str, Metric | None]
"""The study that measured it, what it is, and its value."""


def _is_pressing(answer: Finding, report: Report) -> bool:
    """Until the errors are mended, it matters little how to train."""
    is_for_later = answer.code in (codes.RECOMMENDATION, codes.NEXT)
    return not (is_for_later and any(finding.severity == "error" for finding in report.findings))


def _figures(report: Report) -> Iterator[Figure]:
    def rows(table: str) -> list[Row]:
        return [row for row in report.tables.get(table, []) if row.status == "ok"]

    def named_by(part: str, table: str) -> list[Row]:
        """Return the row that the part's first answer is about."""
        cases = [f.case for f in report.findings if f.part == part and f.headline and f.case][:1]
        return [row for row in rows(table) if row.case in cases]

    if best := named_by("reward", "strategies"):
        for row in (*rows("strategies")[:1], *(r for r in best if r.case["strategy"] != "random")):
            yield "reward", f"return of {row.case['strategy']} play", row.metrics["return"]
            if share := row.metrics.get("success_share"):
                yield "reward", "its share of successes", replace(share, low=None, high=None)
    for row in (row for row in rows("phases") if row.case["phase"] == "total"):
        yield "startup", "ms to start", row.metrics["wall_ms"]
    answers = [f for f in report.findings if not f.part and _is_pressing(f, report)]
    is_recommended = any(answer.code == codes.RECOMMENDATION for answer in answers)
    chosen = named_by("throughput", "rates") if is_recommended else []
    for row in (row for at, row in enumerate(rows("rates")) if not at or row in chosen):
        name, in_training = label(**row.case), row.metrics.get("training_steps_per_s")
        yield "throughput", f"steps/s of {name}", row.metrics["steps_per_s"]
        yield "throughput", "the same in training", in_training if chosen else None
        if not in_training and row in chosen and row is not rows("rates")[0]:
            yield "throughput", "its speedup", row.metrics["speedup"]
    for row in rows("lines")[:1]:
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
