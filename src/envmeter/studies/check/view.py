"""How `check` is shown: its `checks` table and chart."""

from collections import Counter
from collections.abc import Iterator

from envmeter.model import Metric, Report, Row, figures
from envmeter.views.html.charts import by_name, point
from envmeter.views.html.drawing import GREEN, GREY, RED, Chart
from envmeter.views.spec import FILES_ONLY, Table, View


def _checks_charts(rows: list[Row], report: Report) -> Iterator[Chart]:
    """Chart the outcomes. The first row, the build, counts only if it is the only one."""
    outcomes = {"ok": ("passed", GREEN), "unsupported": ("could not run", GREY)}
    counts = Counter(outcomes.get(row.status, ("found something", RED)) for row in rows[1:] or rows)
    values = []
    for (name, colour), count in counts.items():
        tip = f"{name}: {figures.counted(count, 'check')}"
        values.append(point(name, Metric(count), colour=colour, tip=tip))
    yield by_name("The checks.", values, {"title": None, "axis": {"tickMinStep": 1}}, bars=True)


_CHECKS = Table(charts=_checks_charts, in_brief=lambda row: row.status != "ok")
# The verdict already gives the coverage in words.
VIEW = View({"checks": _CHECKS, "coverage": FILES_ONLY})
