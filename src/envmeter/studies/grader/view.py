"""How `grader` is shown: the columns of its `answers` table."""

from envmeter.model import Row
from envmeter.views.spec import Column, Table, View

_COLUMNS = [
    Column("reward", "reward", margin=True),
    Column("paid_share", "rewarded"),
    Column("errors", "errors"),
    Column("tasks", "tasks"),
]


def _tells_something(row: Row) -> bool:
    counts = (row.metrics.get(name) for name in ("paid_share", "errors"))
    return row.status != "ok" or bool(row.labels) or any(count and count.value for count in counts)


VIEW = View({"answers": Table(_COLUMNS, in_brief=_tells_something)})
