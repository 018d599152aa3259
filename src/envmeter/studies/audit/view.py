"""How `audit` is shown: all charts under the verdict, and the studies only if one is not done."""

from envmeter.views.spec import Table, View

_STUDIES = Table(shown=lambda rows: any("done" not in row.labels for row in rows))
VIEW = View({"studies": _STUDIES}, gathers_charts=True)
