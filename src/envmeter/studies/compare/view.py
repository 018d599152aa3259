"""How `compare` is shown: the columns and charts of its `comparison` table."""

from collections.abc import Iterator

from envmeter.engine.cause import analysis as cause
from envmeter.model import Report, Row
from envmeter.model.case import label
from envmeter.views.html import charts
from envmeter.views.html.charts import by_name, colour_of, point, quantity, reference, rows_with
from envmeter.views.html.drawing import GREY, Chart
from envmeter.views.spec import Column, Table, View


def _comparison_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    def name(row: Row) -> str:
        case = {key: value for key, value in row.case.items() if key not in ("base", "new")}
        return label(**case) if list(case)[:1] == ["backend"] else " ".join(map(str, case.values()))

    limit = report.settings.get("threshold", 0) / 100
    band = {
        "data": {"values": [{"from": 1 - limit, "to": 1 + limit}]},
        "mark": {"type": "rect", "color": GREY, "opacity": 0.18, "aria": False},
        "encoding": {"x": quantity("from"), "x2": {"field": "to"}, "y": None},
    }
    for metric, caption, title, under in (
        ("ratio", "Speed. The band is the threshold.", "new over base", [band, reference("x", 1)]),
        ("difference", "Change.", "new minus base", [reference("x", 0)]),
    ):
        shown, note = charts.first_and_last(rows_with(rows, metric))
        values = [point(name(row), row.metrics[metric], colour=colour_of(row)) for row in shown]
        axis = {"title": title, "scale": {"zero": False, "padding": 12}}
        yield by_name(caption + note, values, axis, under=under)


def _subject(report: Report) -> str:
    sides = (f"{row.case['base']} -> {row.case['new']}" for row in report.tables["comparison"])
    return next(sides, str(report.settings.get("target")))


_COLUMNS = [
    Column("ratio", "speed, new/base", margin=True),
    Column("difference", "new - base", margin=True),
    Column("base_value", "base"),
    Column("new_value", "new"),
]
_TABLE = Table(_COLUMNS, charts=_comparison_charts, hidden_keys=("base", "new"))
VIEW = View({"comparison": _TABLE, **cause.TABLES}, subject=_subject)
