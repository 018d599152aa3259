"""All tables as one CSV: a line for each row, and three columns for each metric."""

import csv
import math
from io import StringIO

from envmeter.model import Json
from envmeter.views.document import Document
from envmeter.views.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t")


def render(document: Document) -> str:
    tables = document.report.tables
    lines = [{"table": name, **row.flat()} for name, rows in tables.items() for row in rows]
    first = ["table", "part"] if document.parts else ["table"]
    keys = (key for rows in tables.values() for row in rows for key in row.case)
    columns = dict.fromkeys([*first, *keys, "status", *(key for line in lines for key in line)])
    writer = csv.DictWriter(out := StringIO(), list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in line.items()} for line in lines)
    return out.getvalue()


def cell(value: Json) -> Json:
    """Make a value safe for CSV. An apostrophe keeps spreadsheets from running it as a formula."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip(" \n").startswith(_FORMULA_STARTS)
    return f"'{printable(value)}" if is_formula else printable(value)
