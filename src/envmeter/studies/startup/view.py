"""How `startup` is shown: its tables' columns, and its chart."""

from collections.abc import Iterator

from envmeter.engine.function_table import FUNCTIONS_TABLE
from envmeter.model import Report, Row
from envmeter.views.html.charts import by_name, point, rows_with
from envmeter.views.html.drawing import BLUE, GREY, Chart
from envmeter.views.spec import FILES_ONLY, Column, RowLimit, Table, View


def _phases_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    rows, values, elapsed = rows_with(rows, "wall_ms"), [], 0.0
    for row in (
        candidate for candidate in rows if candidate.case.get("envs") == rows[-1].case.get("envs")
    ):
        total, bar = row.case["phase"] == "total", point(row.case["phase"], row.metrics["wall_ms"])
        start = 0.0 if total else elapsed
        moved = {key: start + bar[key] for key in ("value", "low", "high")}
        values.append(bar | moved | {"start": start, "colour": GREY if total else BLUE})
        elapsed = moved["value"]
    size = f" With {envs:,} environments." if rows and (envs := rows[-1].case.get("envs")) else ""
    yield by_name(f"Start-up, phase after phase.{size}", values, {"title": "ms"}, bars=True)


_WALL = Column("wall_ms", "ms", margin=True)
_PHASES = [_WALL, Column("first_run_ms", "first run, ms"), Column("memory_mb", "MB added")]
_SCALING = [
    Column("fixed_ms", "fixed, ms", margin=True),
    Column("per_env_ms", "ms an environment", margin=True),
]
_IMPORTS = [Column("own_ms", "own ms"), Column("cumulative_ms", "with its imports")]
_TABLES = {
    "phases": Table(_PHASES, _phases_charts),
    "scaling": Table(_SCALING),
    "sub_timings": Table([_WALL]),
    "functions": FUNCTIONS_TABLE,
    "imports": Table(_IMPORTS, limit=RowLimit(8, ("top_n", "whitelist"))),
    "resources": FILES_ONLY,
}
VIEW = View(_TABLES, verbose_with=("top_n", "whitelist"))
