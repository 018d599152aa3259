"""How a report of several records is shown: the columns and charts of its `history` table."""

import math
from collections.abc import Iterator
from itertools import groupby

from envmeter.model import Report, Row
from envmeter.views.html.charts import LOG_SCALE, curves, point, rows_with
from envmeter.views.html.drawing import COLOURS, Chart
from envmeter.views.spec import Column, Table, View


def _history_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    def subject(row: Row) -> tuple[str, str]:
        return row.case["study"], row.case["target"]

    for (study, target), group in groupby(sorted(rows_with(rows, "value"), key=subject), subject):
        values = []
        group_rows = list(group)
        for figure, line in groupby(group_rows, lambda row: row.case["figure"]):
            for number, row in enumerate(line, 1):
                when = f", {row.case['started']} {row.case['commit']}".rstrip()
                values.append(point(figure, row.metrics["value"], about=when, x=number))
        kept = list(dict.fromkeys(value["name"] for value in values))[: len(COLOURS)]
        unit = group_rows[0].metrics["value"].unit
        y = {"title": unit} | (LOG_SCALE | {"axis": {"format": "~s"}} if unit == "steps/s" else {})
        runs = max(value["x"] for value in values)
        ticks = {"values": list(range(1, runs + 1, math.ceil(runs / 10))), "format": "d"}
        x = {"title": "run", "axis": ticks, "scale": {"zero": False, "nice": False, "padding": 12}}
        shown = [value for value in values if value["name"] in kept]
        yield curves(f"History: {study} {target}.", shown, x, y)


_TABLE = Table(
    [Column("value", "value", margin=True, with_unit=True)],
    charts=_history_charts,
    key_formats={"started": lambda text: text[:16].replace("T", " ")},
)
VIEW = View({"history": _TABLE}, subject=lambda r: f"of {len(r.settings['records'])} records")
