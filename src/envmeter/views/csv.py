"""All tables as one CSV: a line for each row, and three columns for each metric."""

import csv
import math
from io import StringIO

from envmeter.model.codec import Json
from envmeter.model.report import Report
from envmeter.views.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t")


def render(report: Report) -> str:
    lines = [{"table": name, **row.flat()} for name, rows in report.tables.items() for row in rows]
    keys = (key for rows in report.tables.values() for row in rows for key in row.case)
    columns = dict.fromkeys(
        [
            "table",
            *["part"] * bool(report.parts),
            *keys,
            "status",
            *(key for line in lines for key in line),
        ]
    )
    writer = csv.DictWriter(out := StringIO(), list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in line.items()} for line in lines)
    return out.getvalue()


def cell(value: Json) -> Json:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip(" \n").startswith(_FORMULA_STARTS) + printable(value)
