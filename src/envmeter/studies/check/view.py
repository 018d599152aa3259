"""How `check` is shown."""

from envmeter.views.spec import FILES_ONLY, Table, View

# The verdict already gives the coverage in words.
VIEW = View({"checks": Table(in_brief=lambda row: row.status != "ok"), "coverage": FILES_ONLY})
