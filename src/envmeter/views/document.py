"""A report together with the views of its studies, which is what the renderers take."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from envmeter.model import Report
from envmeter.views.spec import Table, View
from envmeter.views.text import one_line

ViewFinder = Callable[[str], View | None]
"""Returns the view of the study with this name."""


@dataclass(frozen=True)
class Section:
    """One study's own rows and findings, without those of its parts."""

    name: str
    report: Report
    view: View

    def table(self, name: str) -> Table:
        return self.view.tables.get(name, Table())

    def brief(self) -> "Section":
        """Keep only the main table, headlines, warnings and errors, for a part among several."""
        findings = [f for f in self.report.findings if f.headline or f.severity != "info"]
        first = islice(self.report.tables.items(), 1)
        tables = {name: list(filter(self.table(name).in_brief, rows)) for name, rows in first}
        return replace(self, report=replace(self.report, tables=tables, findings=findings))


class Document:
    def __init__(self, report: Report, view_of: ViewFinder) -> None:
        self.report = report
        self.main, *self.parts = _sections("", report, view_of)
        self.title = one_line(f"{report.study} {self.main.view.subject(self.main.report)}".strip())


def _sections(name: str, report: Report, view_of: ViewFinder) -> Iterator[Section]:
    tables = {key: [row for row in rows if not row.part] for key, rows in report.tables.items()}
    without_parts = replace(
        report, tables=tables, findings=[f for f in report.findings if not f.part]
    )
    yield Section(one_line(name), without_parts, view_of(report.study) or View())
    for part in report.parts:
        yield from _sections(f"{name}: {part.name}" if name else part.name, part, view_of)
