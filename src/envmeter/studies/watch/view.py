"""How `watch` is shown: the columns of its tables, and its charts over time."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from envmeter.model import Metric, Report, Row
from envmeter.views.html.charts import curves, point, quantity
from envmeter.views.html.drawing import BLUE, COLOURS, GREEN, GREY, ORANGE, Chart
from envmeter.views.spec import Column, RowLimit, Table, View

_COLOURS = {"env_step": BLUE, "env_reset": COLOURS[5], "acting": ORANGE, "learning": GREEN}
_COLOURS |= {"evaluation": COLOURS[4], "other": GREY}
_TIME = {"title": "seconds since the command began", "scale": {"zero": False, "nice": False}}


def _timeline_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    bands, rates = [], []
    colours = {name: c for name, c in _COLOURS.items() if all(name in r.metrics for r in rows)}
    for row in rows:
        start, end, bottom = row.case["from_s"], row.case["to_s"], 0.0
        about = f", {start:g} to {end:g} s"
        for name in colours:
            top = bottom + (row.metrics[name].value or 0.0)
            place = {"x": start, "end": end, "bottom": bottom, "top": min(top, 1.0)}
            bands.append(point(name, row.metrics[name], about=about, **place))
            bottom = top
        rates.append(
            point("training", row.metrics["steps_per_s"], about=about, x=(start + end) / 2)
        )
    scale = {"domain": list(colours), "range": list(colours.values())}
    encoding = {
        "x": quantity("x", **_TIME),
        "x2": {"field": "end"},
        "y": quantity("bottom", title="share of the time", axis={"format": "%"}),
        "y2": {"field": "top"},
        "color": {"field": "name", "type": "nominal", "scale": scale},
    }
    yield Chart("The phases over time.", bands, [{"mark": "rect", "encoding": encoding}])
    yield curves("The rate over time.", rates, _TIME, {"title": "steps/s"})


def _with_training_shares(report: Report) -> dict[str, list[Row]]:
    """Add each phase's share of the time after the start, which is what the answer gives."""
    rows = [row for row in report.tables.get("phases", []) if "share" in row.metrics]
    shares = {row.case["phase"]: row.metrics["share"].value or 0.0 for row in rows}
    if not 0 < (training := 1 - shares.pop("startup", 0.0)) < 1:
        return {}

    def extended(row: Row) -> Row:
        share = shares.get(row.case["phase"])
        added = {"training_share": Metric(share and share / training, unit="share")}
        return replace(row, metrics=row.metrics | added)

    return {"phases": list(map(extended, rows))}


_PHASES = [
    Column("share", "share"),
    Column("training_share", "after the start"),
    Column("seconds", "seconds"),
    Column("calls", "calls"),
    Column("worker_cpu_s", "workers' CPU seconds"),
]
_GAINS = [
    Column("speedup", "predicted speedup"),
    Column("training_speedup", "without the start", unless_like="speedup"),
]
_TRIALS = [
    Column("speedup", "measured speedup", margin=True),
    Column("training_speedup", "without the start", margin=True, unless_like="speedup"),
    Column("rounds", "rounds"),
]
_TABLES = {
    "phases": Table(_PHASES),
    "trials": Table(_TRIALS),
    "lines": Table([Column("share", "share of the phase")], limit=RowLimit(6)),
    "gains": Table(_GAINS),
    "timeline": Table(charts=_timeline_charts, shown=lambda rows: False),
}
VIEW = View(
    _TABLES,
    derived_tables=_with_training_shares,
    subject=lambda report: shlex.join(report.settings["command"])[:100],
)
