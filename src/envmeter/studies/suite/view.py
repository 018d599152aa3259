"""How `run` is shown: the columns of its `budgets` table."""

from envmeter.views.spec import Column, Table, View

_BUDGETS = Table([Column("measured", "measured", margin=True), Column("limit", "limit")])
VIEW = View({"budgets": _BUDGETS}, subject=lambda report: str(report.settings["suite"]))
