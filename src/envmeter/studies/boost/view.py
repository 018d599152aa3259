"""How `boost` is shown: its tables' columns, its charts, and Nitro's files."""

import math
from collections.abc import Callable, Iterator

from envmeter.model import Json, Report, Row
from envmeter.studies.boost import nitro
from envmeter.views.html.charts import curves, log_axis, point, reference, rows_with
from envmeter.views.html.drawing import COLOURS, Chart
from envmeter.views.spec import Column, Table, View


def _gains_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    cost = "cost_serverless" if report.settings.get("serverless") else "cost_serverful"
    rows = rows_with(rows, "gain")
    kept = list(dict.fromkeys(row.case["checkpoint"] for row in rows))
    kept = kept[:: math.ceil(len(kept) / len(COLOURS)) or 1]

    def points(metric: str, x: Callable[[Row], Json]) -> list[dict[str, Json]]:
        return [
            point(
                f"round {name}" if isinstance(name := row.case["checkpoint"], int) else name,
                row.metrics[metric],
                about=f", {row.case['workers']}x{row.case['envs']}",
                x=x(row),
            )
            for row in rows_with(rows, metric)
            if row.case["checkpoint"] in kept
        ]

    values, zero = (
        points("gain_over_base", lambda r: r.case["workers"] * r.case["envs"]),
        [reference("y", 0)],
    )
    axis = log_axis("actors' environments in all", values)
    yield curves("What more actors add.", values, axis, {"title": "gain over the base"}, zero)
    for metric, word, title in (
        (cost, "cost", "dollars a round"),
        ("seconds", "time", "s a round"),
    ):
        values = points("gain", lambda row, metric=metric: row.metrics[metric].value)  # type: ignore[misc]
        yield curves(f"Gain against {word}.", values, {"title": title}, {"title": "gain"}, zero)


VIEW = View(
    {
        "gains": Table(
            [
                Column("gain_over_base", "over base", margin=True),
                Column("gain", "gain", margin=True),
                Column("reward_before", "from"),
                Column("samples", "samples"),
                Column("seconds", "s"),
                Column("cost_serverful", "$"),
                Column("gain_per_second", "gain/s"),
                Column("updates", "updates"),
                Column("cost_serverless", "$ serverless"),
            ],
            charts=_gains_charts,
        ),
        "controls": Table(
            [
                Column("gain_from_updates", "over base, from more updates", margin=True),
                Column("gain_from_data", "from more data", margin=True),
                Column("updates", "updates"),
            ]
        ),
        "signals": Table(
            [Column("curvature_ratio", "curvature ratio"), Column("noise_scale", "noise scale")]
        ),
        "predictors": Table(
            [
                Column("rank_correlation", "rank correlation with the gain"),
                Column("p_value", "p"),
                Column("checkpoints", "checkpoints"),
            ]
        ),
    },
    export=nitro.export,
)
