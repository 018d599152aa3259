"""How `bisect` is shown: the columns of its `commits` table."""

from envmeter.engine.cause import analysis as cause
from envmeter.views.spec import Column, Table, View


def _short(commit: str) -> str:
    return commit[:8]


_COMMITS = Table(
    [Column("ratio", "speed", margin=True)],
    key_formats={"commit": _short, "against": _short, "subject": lambda text: text[:40]},
)
VIEW = View({"commits": _COMMITS, **cause.TABLES})
