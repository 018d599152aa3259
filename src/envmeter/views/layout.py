"""A report's tables as cells of text, for the views that people read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from envmeter.model import Metric, Row, Status, figures
from envmeter.options import flag
from envmeter.views.document import Section
from envmeter.views.spec import Column, RowLimit, Table
from envmeter.views.text import one_line


@dataclass(frozen=True)
class Cells:
    """One column as text."""

    heading: str
    cells: list[str]
    numeric: bool = False
    margins: Sequence[str] = ()
    essential: bool = True
    quoted: bool = False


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
        notes = _unsupported_notes(table, rows)
        if cut := section.cut_rows.get(name):
            notes.append(f"{figures.counted(cut, 'more row')} with --verbose.")
        if table.limit and not any(map(section.report.settings.get, table.limit.lifted_by)):
            count, rows = len(rows), _limited(rows, table.limit)
            if more := count - len(rows):
                lifted_by = table.limit.lifted_by
                option = f"with {flag(lifted_by[0])}, and " if lifted_by else ""
                notes.append(f"{more} more {option}in JSON and CSV.")
        if most_rows and len(rows) > most_rows:
            notes.append(f"{len(rows) - most_rows:,} more in JSON and CSV.")
        rows = rows[:most_rows]
        yield TextTable(name, _columns(table, rows), [row.status for row in rows], notes)


def _limited(rows: list[Row], limit: RowLimit) -> list[Row]:
    """Keep the first rows of each group, so that the groups share the row limit equally."""
    groups = [list(group) for _, group in groupby(rows, lambda row: row.case.get(limit.shared_by))]
    return [row for group in groups for row in group[: limit.rows // len(groups)]]


def _columns(table: Table, rows: list[Row]) -> list[Cells]:
    columns = []
    for key in dict.fromkeys(k for row in rows for k in row.case if k not in table.hidden_keys):
        values, show = [row.case.get(key) for row in rows], table.key_formats.get(key, str)
        numeric = all(isinstance(value, int) for value in values)
        columns.append(Cells(key, [show(one_line(value)) for value in values], numeric))
    names = dict.fromkeys(name for row in rows for name in row.metrics)
    wanted = table.columns or [Column(name, name, margin=True) for name in names]
    shown = [column for column in wanted if _is_informative(column, rows)]
    for column in shown:
        metrics = [row.metrics.get(column.metric) for row in rows]
        cells = [_figure(metric, column.margin) for metric in metrics]
        margins = [figures.margin(metric) if metric and column.margin else "" for metric in metrics]
        margins = margins if any(margins) else []
        if margins or (column.margin and len(rows) > 1):  # A ratio of one round is not exact.
            cells = [_rough(metric) or cell for metric, cell in zip(metrics, cells, strict=True)]
        role = {"essential": column is shown[0], "quoted": column.quoted}
        columns.append(Cells(column.heading, cells, numeric=True, margins=margins, **role))
        if column.with_unit:
            columns.append(Cells("unit", [one_line(metric and metric.unit) for metric in metrics]))
    notes = [" ".join(row.labels) or ("" if row.status == "ok" else row.status) for row in rows]
    return [*columns, Cells("", list(map(one_line, notes)))] if any(notes) else columns


def _unsupported_notes(table: Table, rows: list[Row]) -> list[str]:
    """Explain the unsupported rows. Failures are left out, since findings report them."""
    by_reason: dict[str, list[str]] = {}
    for row in rows:
        if row.status == "unsupported":
            name = next(
                (value for key, value in row.case.items() if key not in table.hidden_keys), ""
            )
            by_reason.setdefault(one_line(row.error), []).append(one_line(name))
    return [f"{', '.join(dict.fromkeys(names))}: {why}" for why, names in by_reason.items()]


def _figure(metric: Metric | None, margin: bool) -> str:
    if metric is None:
        return ""
    value, unit = metric.value, metric.unit
    if value is not None and unit == "share":
        share = figures.percent(value)
        return f"about {share}" if margin and figures.is_rough(metric) else share
    if value is not None and (unit == "cores" or (unit == "MB" and value < 100)):
        return f"{value:z.1f}"
    return figures.rounded(metric) if margin else figures.plain(metric, most=3)


def _rough(metric: Metric | None) -> str | None:
    if metric is None or metric.value in (None, 0, 1) or metric.low is not None:
        return None
    return figures.about(metric.value or 0) if metric.unit == "x" else None


def _is_informative(column: Column, rows: list[Row]) -> bool:
    """Return whether a column has a value, and differs from its `unless_like` column."""

    def values(name: str) -> list[float | None]:
        return [row.metrics[name].value if name in row.metrics else None for row in rows]

    column_values = values(column.metric)
    repeats = column.unless_like is not None and column_values == values(column.unless_like)
    return any(value is not None for value in column_values) and not repeats
