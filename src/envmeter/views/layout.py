"""A report's tables as cells of text, for the views that people read."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from envmeter.model import Metric, Row, Status, figures
from envmeter.options.validation import flag
from envmeter.views.document import Section
from envmeter.views.spec import Column, RowLimit, Table
from envmeter.views.text import one_line


@dataclass(frozen=True)
class Cells:
    """One column as text."""

    heading: str
    cells: list[str]
    numeric: bool = False
    margins: list[str] | None = None
    essential: bool = True


@dataclass(frozen=True)
class TextTable:
    name: str
    columns: list[Cells]
    statuses: list[Status]
    notes: list[str]


def tables(section: Section, most_rows: int | None = None) -> Iterator[TextTable]:
    """Lay out each table that a person sees."""
    for name, rows in section.report.tables.items():
        if not (table := section.table(name)).shown(rows):
            continue
        notes = _refusals(table, rows)
        if table.limit and not any(map(section.report.settings.get, table.limit.lifted_by)):
            count, rows = len(rows), _limited(rows, table.limit)
            if more := count - len(rows):
                notes.append(
                    f"{more} more with {flag(table.limit.lifted_by[0])}, and in JSON and CSV."
                )
        if most_rows and len(rows) > most_rows:
            notes.append(f"{len(rows) - most_rows:,} more in JSON and CSV.")
        rows = rows[:most_rows]
        yield TextTable(name, _columns(table, rows), [row.status for row in rows], notes)


def _limited(rows: list[Row], limit: RowLimit) -> list[Row]:
    groups = [list(group) for _, group in groupby(rows, lambda row: row.case.get(limit.shared_by))]
    return [row for group in groups for row in group[: limit.rows // len(groups)]]


def _columns(table: Table, rows: list[Row]) -> list[Cells]:
    keys = dict.fromkeys(key for row in rows for key in row.case if key not in table.hidden_keys)
    columns = [
        Cells(
            key,
            [table.key_formats.get(key, str)(one_line(row.case.get(key))) for row in rows],
            numeric=all(isinstance(row.case.get(key), int) for row in rows),
        )
        for key in keys
    ]
    names = dict.fromkeys(each for row in rows for each in row.metrics)
    wanted = table.columns or [Column(each, each, margin=True) for each in names]
    shown = [column for column in wanted if _says_something(column, rows)]
    for column in shown:
        metrics = [row.metrics.get(column.metric) for row in rows]
        margins = [figures.margin(each) if each else "" for each in metrics]
        columns.append(
            Cells(
                column.heading,
                [_figure(each, column.margin) for each in metrics],
                numeric=True,
                margins=margins if column.margin and any(margins) else None,
                essential=column is shown[0],
            )
        )
        if column.with_unit:
            columns.append(Cells("unit", [one_line(each and each.unit) for each in metrics]))
    notes = [" ".join(row.labels) or ("" if row.status == "ok" else row.status) for row in rows]
    return [*columns, Cells("", list(map(one_line, notes)))] if any(notes) else columns


def _refusals(table: Table, rows: list[Row]) -> list[str]:
    """Why rows are unsupported. Failures are findings, and are told there."""
    by_reason: dict[str, list[str]] = {}
    for row in rows:
        if row.status == "unsupported":
            name = one_line(
                next((x for key, x in row.case.items() if key not in table.hidden_keys), "")
            )
            by_reason.setdefault(one_line(row.error), []).append(name)
    return [f"{', '.join(dict.fromkeys(names))}: {why}" for why, names in by_reason.items()]


def _figure(metric: Metric | None, margin: bool) -> str:
    if metric is None:
        return ""
    if metric.unit == "share" and metric.value is not None:
        return figures.percent(metric.value)
    if metric.value is not None and (
        metric.unit == "cores" or (metric.unit == "MB" and metric.value < 100)
    ):
        return f"{metric.value:z.1f}"
    return figures.rounded(metric, most=4 if margin else 3)


def _says_something(column: Column, rows: list[Row]) -> bool:
    def values(name: str) -> list[float | None]:
        return [row.metrics[name].value if name in row.metrics else None for row in rows]

    own = values(column.metric)
    repeats = column.unless_like is not None and own == values(column.unless_like)
    return any(each is not None for each in own) and not repeats
