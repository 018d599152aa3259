"""How `profile` is shown: its tables' columns, and its flame graph."""

from pathlib import Path

from envmeter.engine.function_table import FUNCTIONS_TABLE
from envmeter.model import Metric, Report, Row
from envmeter.views import speedscope
from envmeter.views.document import Document
from envmeter.views.spec import FILES_ONLY, Column, Export, RowLimit, Table, View


def _flame_graph(report: Report, record: Path) -> Export | None:
    if not report.tables.get("stacks"):
        return None
    text = speedscope.render(Document(report, lambda study: VIEW))
    return Export("A flame graph for speedscope", {record.with_suffix(speedscope.SUFFIX): text})


def _with_total(report: Report) -> dict[str, list[Row]]:
    rows = report.tables.get("layers", [])
    times = [row.metrics["own_us"].value or 0.0 for row in rows if "own_us" in row.metrics]
    total = Row({"layer": "total"}, metrics={"own_us": Metric(sum(times), unit="µs")})
    return {"layers": [*rows, total]} if times else {}


_LAYERS = Table([Column("own_us", "µs a step", margin=True), Column("share", "share")])
_LINES = Table(
    [Column("share", "share")],
    limit=RowLimit(8, ("top_n",)),
    hidden_keys=("function",),
    key_formats={"file": lambda path: Path(path).name},
)
_TABLES = {"layers": _LAYERS, "functions": FUNCTIONS_TABLE, "lines": _LINES, "stacks": FILES_ONLY}
VIEW: View = View(
    _TABLES, attachment=_flame_graph, derived_tables=_with_total, verbose_with=("top_n", "native")
)
