"""How `check` is shown."""

from envmeter.engine.analysis import DOES_NOT_APPLY
from envmeter.model import Report, Row
from envmeter.views.spec import FILES_ONLY, Table, View


def _counted_checks(report: Report) -> dict[str, list[Row]]:
    """The verdict does not count building the target among the checks that passed."""
    rows = report.tables.get("checks", [])
    return {"checks": [row for row in rows if row.case["check"] != "build" or row.status != "ok"]}


# The verdict already gives the coverage in words.
VIEW = View(
    {
        "checks": Table(
            in_brief=lambda row: row.status != "ok" and DOES_NOT_APPLY not in row.labels
        ),
        "coverage": FILES_ONLY,
        "endings": FILES_ONLY,
    },
    derived_tables=_counted_checks,
)
