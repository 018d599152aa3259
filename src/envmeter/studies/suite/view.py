"""How `run` is shown: the columns of its `budgets` table."""

from envmeter.views.spec import Column, Table, View

VIEW = View(
    {"budgets": Table([Column("measured", "measured", margin=True), Column("limit", "limit")])},
    subject=lambda report: str(report.settings["suite"]),
)
