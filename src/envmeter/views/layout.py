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
                option = "".join(f"with {flag(each)}, and " for each in table.limit.lifted_by[:1])
                notes.append(f"{more} more {option}in JSON and CSV.")
        if most_rows and len(rows) > most_rows:
            notes.append(f"{len(rows) - most_rows:,} more in JSON and CSV.")
        rows = rows[:most_rows]
        yield TextTable(name, _columns(table, rows), [row.status for row in rows], notes)


def _limited(rows: list[Row], limit: RowLimit) -> list[Row]:
    groups = [list(group) for _, group in groupby(rows, lambda row: row.case.get(limit.shared_by))]
    return [row for group in groups for row in group[: limit.rows // len(groups)]]


def _columns(table: Table, rows: list[Row]) -> list[Cells]:
    columns = []
    for key in dict.fromkeys(k for row in rows for k in row.case if k not in table.hidden_keys):
        values, show = [row.case.get(key) for row in rows], table.key_formats.get(key, str)
        numeric = all(isinstance(value, int) for value in values)
        columns.append(Cells(key, [show(one_line(value)) for value in values], numeric))
    names = dict.fromkeys(each for row in rows for each in row.metrics)
    wanted = table.columns or [Column(each, each, margin=True) for each in names]
    shown = [column for column in wanted if _is_informative(column, rows)]
    for column in shown:
        metrics = [row.metrics.get(column.metric) for row in rows]
        cells = [_figure(each, column.margin) for each in metrics]
        margins = [figures.margin(each) if each and column.margin else "" for each in metrics]
        margins = margins if any(margins) else []
        first = column is shown[0]
        columns.append(Cells(column.heading, cells, numeric=True, margins=margins, essential=first))
        if column.with_unit:
            columns.append(Cells("unit", [one_line(each and each.unit) for each in metrics]))
    notes = [" ".join(row.labels) or ("" if row.status == "ok" else row.status) for row in rows]
    return [*columns, Cells("", list(map(one_line, notes)))] if any(notes) else columns


def _refusals(table: Table, rows: list[Row]) -> list[str]:
    """Explain the unsupported rows. Failures are left out, since findings report them."""
    by_reason: dict[str, list[str]] = {}
    for row in rows:
        if row.status == "unsupported":
            name = next((x for key, x in row.case.items() if key not in table.hidden_keys), "")
            by_reason.setdefault(one_line(row.error), []).append(one_line(name))
    return [f"{', '.join(dict.fromkeys(names))}: {why}" for why, names in by_reason.items()]


def _figure(metric: Metric | None, margin: bool) -> str:
    if metric is None:
        return ""
    value, unit = metric.value, metric.unit
    if value is not None and unit == "share":
        return figures.percent(value)
    if value is not None and (unit == "cores" or (unit == "MB" and value < 100)):
        return f"{value:z.1f}"
    return figures.rounded(metric, most=4 if margin else 3)


def _is_informative(column: Column, rows: list[Row]) -> bool:
    def values(name: str) -> list[float | None]:
        return [row.metrics[name].value if name in row.metrics else None for row in rows]

    own = values(column.metric)
    repeats = column.unless_like is not None and own == values(column.unless_like)
    return any(each is not None for each in own) and not repeats
