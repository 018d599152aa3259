"""How `reward` is shown: its tables' columns and charts."""

from collections.abc import Iterator

from envmeter.model import Report, Row
from envmeter.views.html.charts import by_name, curves, point, rows_with
from envmeter.views.html.drawing import Chart
from envmeter.views.spec import FILES_ONLY, Column, RowLimit, Table, View


def _charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    values = [
        point(row.case["strategy"], row.metrics["return"]) for row in rows_with(rows, "return")
    ]
    if values:
        yield by_name(
            "The return of each strategy, on the same seeds.", values, {"title": "return"}
        )
    if steps := report.tables.get("rewards"):
        values = [point(r.case["strategy"], r.metrics["return"], x=r.case["step"]) for r in steps]
        caption = "The return so far, in the episode that the findings point to."
        yield curves(caption, values, {"title": "step"}, {"title": "return so far"})
    if search := report.tables.get("search"):
        values = [point("searched", row.metrics["return"], x=row.case["steps"]) for row in search]
        caption = "The search: the mean return of each generation's best. A drop is a new start."
        yield curves(caption, values, {"title": "steps"}, {"title": "return"})


def _is_one_episode(rows: list[Row]) -> bool:
    return len({row.case["strategy"] for row in rows}) == 1


_STRATEGIES = [
    Column("return", "return", margin=True),
    Column("length", "length", margin=True),
    Column("success_share", "success"),
    Column("episodes", "episodes"),
]
VIEW = View(
    {
        "strategies": Table(_STRATEGIES, _charts),
        "terms": Table(
            [Column("return", "in an episode")],
            limit=RowLimit(16, shared_by="strategy"),
            is_detail=True,
        ),
        "search": FILES_ONLY,
        "frames": FILES_ONLY,
        "rewards": Table(
            [Column("reward", "reward"), Column("return", "so far")], shown=_is_one_episode
        ),
    },
    verbose_with=("replay",),
)
