"""How `load` is shown: the columns of its table, and latency against load."""

from collections.abc import Iterator

from envmeter.model import Report, Row
from envmeter.views.html import charts
from envmeter.views.html.charts import LOG_SCALE, curves, log_axis, point, rows_with
from envmeter.views.html.drawing import Chart
from envmeter.views.spec import Column, Table, View

_CURVES = {"step_p50_ms": "step p50", "step_p99_ms": "step p99", "reset_p99_ms": "reset p99"}


def _latency_chart(rows: list[Row], report: Report) -> Iterator[Chart]:
    points = [
        point(name, row.metrics[metric], about=f" at {count:,}", x=count)
        for metric, name in _CURVES.items()
        for row in rows_with(rows, metric)
        for count in row.case.values()
    ]
    if len({datum["x"] for datum in points}) > 1:
        bound = report.settings.get("p99_ms")
        caption = "Latency against load." + (" The dashed line is the bound." if bound else "")
        lines = [charts.reference("y", bound)] if bound else []
        yield curves(
            caption, points, log_axis("sessions", points), {"title": "ms"} | LOG_SCALE, lines
        )


_COLUMNS = [
    Column("steps_per_s", "steps/s", margin=True),
    Column("step_p50_ms", "p50 ms"),
    Column("step_p99_ms", "p99 ms"),
    Column("policy_share", "policy"),
    Column("error_share", "errors"),
    Column("group_wait_share", "group wait"),
    Column("reset_p99_ms", "reset p99 ms"),
    Column("episodes_per_s", "episodes/s"),
]
VIEW = View({"load": Table(_COLUMNS, charts=_latency_chart)})
