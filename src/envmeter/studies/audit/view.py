"""How `audit` is shown: all charts under the verdict, and its parts only if one fell short."""

from envmeter.views.spec import Table, View

VIEW = View(
    {"studies": Table(shown=lambda rows: any("done" not in row.labels for row in rows))},
    gathers_charts=True,
)
