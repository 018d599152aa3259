"""How `grader` is shown: the columns of its `answers` table."""

from envmeter.views.spec import Column, Table, View

_COLUMNS = [
    Column("reward", "reward", margin=True),
    Column("paid_share", "rewarded"),
    Column("errors", "errors"),
    Column("tasks", "tasks"),
]
VIEW = View({"answers": Table(_COLUMNS)})
