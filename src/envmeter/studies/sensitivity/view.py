"""How `sensitivity` is shown: its tables' columns and charts."""

from collections.abc import Iterator

from envmeter.model import Report, Row
from envmeter.views.html import charts
from envmeter.views.html.charts import by_name, first_and_last, point, rows_with
from envmeter.views.html.drawing import BLUE, Chart
from envmeter.views.spec import Column, Table, View


def _name(row: Row) -> str:
    subject, *objective = row.case.values()
    return f"{subject}, objective {objective[0]}" if objective else str(subject)


def _actions_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    shown, note = first_and_last(rows_with(rows, "effect"))
    effects = [(_name(row), row.metrics["effect"], charts.colour_of(row)) for row in shown]
    values = [point(name, effect, colour=colour) for name, effect, colour in effects]
    caption = f"Each action against the mean action. Grey ones may be chance.{note}"
    zero = charts.reference("x", 0)
    yield by_name(caption, values, {"title": "effect on the reward"}, under=[zero])


def _tasks_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    ranked = sorted(rows_with(rows, "reward"), key=lambda row: -(row.metrics["reward"].value or 0))
    shown, note = first_and_last(ranked)
    values = []
    for row in shown:
        least, most = row.metrics["reward_min"].value, row.metrics["reward_max"].value
        values.append(point(_name(row), row.metrics["reward"], least=least, most=most))
    band = {"type": "bar", "height": 9, "color": BLUE, "opacity": 0.22}
    spread = {"mark": band, "encoding": {"x": charts.quantity("least"), "x2": {"field": "most"}}}
    caption = f"The return on each task: the mean, on a band from the least to the most.{note}"
    yield by_name(caption, values, {"title": "return", "scale": {"zero": False}}, under=[spread])


_ACTIONS = [
    Column("effect", "effect", margin=True),
    Column("reward", "reward", margin=True),
    Column("step_ms", "ms"),
    Column("non_zero", "non-zero"),
    Column("trials", "trials"),
    Column("ended", "ended"),
    Column("reward_median", "median"),
    Column("reward_max", "max"),
    Column("reward_sd", "SD"),
]
_TASKS = [
    Column("reward", "return", margin=True),
    Column("flat_groups", "flat groups"),
    Column("reward_sd", "SD"),
    Column("reward_median", "median"),
    Column("reward_min", "min"),
    Column("reward_max", "max"),
    Column("trial_ms", "ms"),
    Column("trials", "trials"),
    Column("ended", "ended"),
]
VIEW = View(
    {
        "actions": Table(_ACTIONS, _actions_charts, is_ranking=True),
        "tasks": Table(_TASKS, _tasks_charts, is_ranking=True),
    },
    subject=lambda report: f"{report.settings['mode']} {report.settings['target']}",
)
