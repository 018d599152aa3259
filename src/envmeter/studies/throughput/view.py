"""How `throughput` is shown: the columns and charts of its `rates` table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from envmeter.backends.registry import BACKENDS
from envmeter.model import Report, Row
from envmeter.model.case import label
from envmeter.views.html import charts
from envmeter.views.html.charts import LOG_SCALE, by_name, curves, log_axis, point, rows_with
from envmeter.views.html.drawing import BLUE, GREY, Chart
from envmeter.views.spec import Column, Table, View

WIDEST_BARS = 30
"""Over a wider range of rates, one bar would flatten all the others."""


def _rates_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    rows = rows_with(rows, "steps_per_s")
    rate = {"title": "steps/s", "axis": {"format": "~s"}}
    shown, note = charts.first_and_last(rows)
    values, grey = [], ""
    for row in shown:
        colour = GREY if "ceiling" in row.labels else BLUE
        values.append(point(label(**row.case), row.metrics["steps_per_s"], colour=colour))
    if any("ceiling" in row.labels for row in shown):
        grey = " Grey workers feed no single learner."
    rates = [value["value"] for value in values]
    if rates and max(rates) > WIDEST_BARS * min(rates):
        yield by_name(f"Steps a second, on a log scale.{grey}{note}", values, rate | LOG_SCALE)
    else:
        yield by_name(f"Steps a second.{grey}{note}", values, rate, bars=True)

    points = []
    for row in rows:
        backend = row.case["backend"]
        loops = row.case["workers"] if BACKENDS[backend].workers_are else 1
        total_envs = loops * row.case["envs"]
        size = label(**row.case).removeprefix(backend)
        points.append(point(backend, row.metrics["steps_per_s"], about=size, x=total_envs))
    sizes = Counter(datum["name"] for datum in points)
    points[1:] = [datum for datum in points[1:] if sizes[datum["name"]] > 1]
    if len(points) > 1 and (base := points[0])["x"] == 1 < (most := max(p["x"] for p in points)):
        ideal = {
            "data": {"values": [{"x": n, "value": n * base["value"]} for n in (1, most)]},
            "mark": {"type": "line", "strokeDash": [4, 3], "color": GREY, "aria": False},
            "encoding": {"color": None},
        }
        caption = "Scaling. The dashed line is the ideal: each environment as fast as one alone."
        x_axis = log_axis("environments in all", points)
        yield curves(caption, points, x_axis, rate | LOG_SCALE, [ideal])


def _without_lone_speedup(report: Report) -> dict[str, list[Row]]:
    """A lone setup is compared with nothing, so it needs no figures for comparing."""
    if len(rows := report.tables.get("rates", [])) != 1:
        return {}
    comparing = ("speedup", "training_steps_per_s")
    metrics = {name: value for name, value in rows[0].metrics.items() if name not in comparing}
    return {"rates": [replace(rows[0], metrics=metrics)]}


_COLUMNS = [
    Column("steps_per_s", "steps/s", margin=True),
    Column("speedup", "speedup", margin=True, quoted=True),
    Column("training_steps_per_s", "in training", margin=True, quoted=True),
    Column("frames_per_s", "frames/s", unless_like="steps_per_s"),
    Column("agent_steps_per_s", "agent steps/s", unless_like="steps_per_s"),
    Column("error_share", "errors"),
    Column("policy_share", "policy"),
    Column("episodes_per_s", "episodes/s"),
    Column("step_p50_ms", "p50 ms"),
    Column("cores_busy", "cores"),
    Column("memory_mb", "MB"),
    Column("step_p99_ms", "p99 ms"),
    Column("reset_ms", "reset ms"),
]
VIEW = View({"rates": Table(_COLUMNS, charts=_rates_charts)}, derived_tables=_without_lone_speedup)
