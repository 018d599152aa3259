"""How `sensitivity` is shown: its tables' columns and charts, and CompilerGym's files."""

from collections.abc import Iterator

from envmeter.model import Report, Row
from envmeter.studies.sensitivity import compilergym
from envmeter.views.html.charts import (
    by_name,
    colour_of,
    first_and_last,
    point,
    quantity,
    reference,
    rows_with,
)
from envmeter.views.html.drawing import BLUE, Chart
from envmeter.views.spec import Column, Table, View


def _actions_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    shown, note = first_and_last(rows_with(rows, "effect"))
    values = [
        point(row.case["action"], row.metrics["effect"], colour=colour_of(row)) for row in shown
    ]
    caption = f"Each action against the mean action. Grey ones may be chance.{note}"
    yield by_name(caption, values, {"title": "effect on the reward"}, under=[reference("x", 0)])


def _tasks_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    ranked = sorted(rows_with(rows, "reward"), key=lambda row: -(row.metrics["reward"].value or 0))
    shown, note = first_and_last(ranked)
    values = [
        point(
            row.case["task"],
            row.metrics["reward"],
            least=row.metrics["reward_min"].value,
            most=row.metrics["reward_max"].value,
        )
        for row in shown
    ]
    spread = {
        "mark": {"type": "bar", "height": 9, "color": BLUE, "opacity": 0.22},
        "encoding": {"x": quantity("least"), "x2": {"field": "most"}},
    }
    caption = f"Random walks on each task: the mean, on a band from the least to the most.{note}"
    yield by_name(caption, values, {"title": "return", "scale": {"zero": False}}, under=[spread])


VIEW = View(
    {
        "actions": Table(
            [
                Column("effect", "effect", margin=True),
                Column("reward", "reward", margin=True),
                Column("step_ms", "ms"),
                Column("non_zero", "non-zero"),
                Column("trials", "trials"),
                Column("ended", "ended"),
                Column("reward_median", "median"),
                Column("reward_max", "max"),
                Column("reward_sd", "SD"),
            ],
            charts=_actions_charts,
        ),
        "tasks": Table(
            [
                Column("reward", "return", margin=True),
                Column("reward_sd", "SD"),
                Column("reward_median", "median"),
                Column("reward_min", "min"),
                Column("reward_max", "max"),
                Column("trial_ms", "ms"),
                Column("trials", "trials"),
                Column("ended", "ended"),
            ],
            charts=_tasks_charts,
        ),
    },
    subject=lambda report: f"{report.settings['mode']} {report.settings['target']}",
    export=compilergym.export,
)
