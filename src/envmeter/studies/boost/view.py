"""How `boost` is shown: its tables' columns, and its charts."""

import math
from collections.abc import Callable, Iterator

from envmeter.model import Json, Report, Row
from envmeter.views.html.charts import curves, log_axis, point, reference, rows_with
from envmeter.views.html.drawing import COLOURS, Chart
from envmeter.views.spec import Column, Table, View


def _gains_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    cost = "cost_serverless" if report.settings.get("serverless") else "cost_serverful"
    rows = rows_with(rows, "gain")
    kept = list(dict.fromkeys(row.case["checkpoint"] for row in rows))
    kept = kept[:: math.ceil(len(kept) / len(COLOURS)) or 1]

    def points(metric: str, x: Callable[[Row], Json]) -> list[dict[str, Json]]:
        values = []
        for row in rows_with(rows, metric):
            if (checkpoint := row.case["checkpoint"]) in kept:
                name = f"round {checkpoint}" if isinstance(checkpoint, int) else checkpoint
                size = f", {row.case['workers']}x{row.case['envs']}"
                values.append(point(name, row.metrics[metric], about=size, x=x(row)))
        return values

    zero = [reference("y", 0)]
    values = points("gain_over_base", lambda row: row.case["workers"] * row.case["envs"])
    axis = log_axis("actors' environments in all", values)
    yield curves("What more actors add.", values, axis, {"title": "gain over the base"}, zero)
    for metric, word, unit in ((cost, "cost", "dollars"), ("seconds", "time", "s")):
        values = points("gain", lambda row, metric=metric: row.metrics[metric].value)  # type: ignore[misc]
        axis = {"title": f"{unit} a round"}
        yield curves(f"Gain against {word}.", values, axis, {"title": "gain"}, zero)


_GAINS = [
    Column("gain_over_base", "over base", margin=True),
    Column("gain", "gain", margin=True),
    Column("reward_before", "from"),
    Column("samples", "samples"),
    Column("seconds", "s"),
    Column("cost_serverful", "$"),
    Column("gain_per_second", "gain/s"),
    Column("updates", "updates"),
    Column("cost_serverless", "$ serverless"),
]
_CONTROLS = [
    Column("gain_from_updates", "over base, from more updates", margin=True),
    Column("gain_from_data", "from more data", margin=True),
    Column("updates", "updates"),
]
_SIGNALS = [Column("curvature_ratio", "curvature ratio"), Column("noise_scale", "noise scale")]
_PREDICTORS = [
    Column("rank_correlation", "rank correlation with the gain"),
    Column("p_value", "p"),
    Column("checkpoints", "checkpoints"),
]
_TABLES = {
    "gains": Table(_GAINS, _gains_charts),
    "controls": Table(_CONTROLS),
    "signals": Table(_SIGNALS, is_detail=True),
    "predictors": Table(_PREDICTORS),
}
VIEW = View(_TABLES)
