"""A report's tables as cells of text, for the views that people read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from envmeter.model import figures
from envmeter.model.codec import Json
from envmeter.model.report import Metric, Report, Row
from envmeter.views.columns import COLUMNS, Column
from envmeter.views.text import one_line

FOR_FILES = ("resources", "stacks")
# Long tables show this many rows in all, shared among their phases, unless the user chose a number.
SHORTENED = {"functions": 15, "imports": 8}
# The title already names these.
HIDDEN_KEYS = {"comparison": ("base", "new")}


@dataclass(frozen=True)
class Cells:
    """One column as text."""

    heading: str
    cells: list[str]
    numeric: bool = False
    margins: list[str] | None = None
    essential: bool = True


def tables(report: Report) -> Iterator[tuple[str, list[Row], list[str]]]:
    """Each table that a person sees: its name, its rows, and the notes under it."""
    chosen = report.settings.get("top_n") or report.settings.get("whitelist")
    for name, rows in report.tables.items():
        if rows and name not in FOR_FILES and not _all_done(name, rows):
            shown = rows if chosen or name not in SHORTENED else _first(rows, SHORTENED[name])
            more = f"{len(rows) - len(shown)} more with --top-n, and in JSON and CSV."
            yield name, shown, _refusals(rows) + [more] * (len(shown) < len(rows))


def _all_done(name: str, rows: list[Row]) -> bool:
    return name == "studies" and all("done" in row.labels for row in rows)


def brief(report: Report) -> Report:
    """What is shown of one part among several: its main table, its answer, and its faults."""
    findings = [each for each in report.findings if each.headline or each.severity != "info"]
    main = {
        name: [row for row in rows if name != "checks" or row.status != "ok"]
        for name, rows in list(report.tables.items())[:1]
    }
    return replace(report, tables=main, findings=findings)


def _first(rows: list[Row], most: int) -> list[Row]:
    groups = [list(group) for _, group in groupby(rows, lambda row: row.case.get("phase"))]
    return [row for group in groups for row in group[: most // len(groups)]]


def arrange(name: str, rows: list[Row]) -> list[Cells]:
    keys = dict.fromkeys(
        key for row in rows for key in row.case if key not in HIDDEN_KEYS.get(name, ())
    )
    columns = [
        Cells(
            key,
            [_name(key, row.case.get(key)) for row in rows],
            numeric=all(isinstance(row.case.get(key), int) for row in rows),
        )
        for key in keys
    ]
    names = dict.fromkeys(each for row in rows for each in row.metrics)
    wanted = COLUMNS.get(name) or [Column(each, each, margin=True) for each in names]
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
    if name == "history":  # Each of its rows has a unit of its own.
        columns.append(Cells("unit", [one_line(row.metrics["value"].unit) for row in rows]))
    notes = [" ".join(row.labels or [row.status] * (row.status != "ok")) for row in rows]
    return [*columns, Cells("", list(map(one_line, notes)))] if any(notes) else columns


def _name(key: str, value: Json) -> str:
    return one_line(value)[:16].replace("T", " ") if key == "started" else one_line(value)


def _refusals(rows: list[Row]) -> list[str]:
    """Why rows are unsupported. Failures are findings, and are told there."""
    by_reason: dict[str, list[str]] = {}
    for row in rows:
        if row.status == "unsupported":
            name = one_line(row.case.get("backend") or next(iter(row.case.values()), ""))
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
