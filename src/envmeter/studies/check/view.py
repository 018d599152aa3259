"""How `check` is shown."""

from envmeter.engine.analysis import DOES_NOT_APPLY
from envmeter.views.spec import FILES_ONLY, Table, View

# The verdict already gives the coverage in words.
VIEW = View(
    {
        "checks": Table(
            in_brief=lambda row: row.status != "ok" and DOES_NOT_APPLY not in row.labels
        ),
        "coverage": FILES_ONLY,
        "endings": FILES_ONLY,
    }
)
