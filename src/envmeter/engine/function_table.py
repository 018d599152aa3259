"""The `functions` table, which `startup` and `profile` share."""

from envmeter.model import Metric, Row
from envmeter.views.spec import Column, RowLimit, Table
from envmeter.worker.profiled_functions import Function

FUNCTIONS_TABLE = Table(
    [Column("own_ms", "own ms"), Column("cumulative_ms", "with calls"), Column("calls", "calls")],
    limit=RowLimit(15, ("top_n", "whitelist"), shared_by="phase"),
    is_detail=True,
)


def function_row(phase: str, function: Function, *, counted: bool = True) -> Row:
    metrics = {
        "own_ms": Metric(1000 * function.own_s, unit="ms"),
        "cumulative_ms": Metric(1000 * function.cumulative_s, unit="ms"),
        "calls": Metric(function.calls if counted else None),
    }
    return Row({"phase": phase, "function": function.name}, metrics=metrics)
