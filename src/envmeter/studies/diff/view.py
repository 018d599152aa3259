"""How `diff` is shown: the columns of its `differences` table."""

from envmeter.model import Report
from envmeter.studies.diff.options import Options
from envmeter.views.spec import FILES_ONLY, Column, Table, View


def _subject(report: Report) -> str:
    options = Options.from_settings(report.settings)
    if not options.has_two_sides:
        return options.target
    backends = {"base": options.base_backend, "new": options.new_backend}
    names = options.names().items()
    return " -> ".join(f"{n} on {backends[side]}" if backends[side] else n for side, n in names)


_COLUMNS = [
    Column("max_error", "largest error"),
    Column("seed", "seed"),
    Column("first_step", "first step"),
]
# The verdict already gives the coverage in words.
_COVERAGE = Table(shown=lambda rows: any(row.status == "unsupported" for row in rows))
VIEW = View(
    {"differences": Table(_COLUMNS), "coverage": _COVERAGE, "endings": FILES_ONLY}, subject=_subject
)
