"""A report together with the views of its studies, which is what the renderers take."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from envmeter.model import Report, Row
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
    cut_rows: Mapping[str, int] = field(default_factory=dict)
    """For each table, how many of its rows `with_tables` has left out."""

    def table(self, name: str) -> Table:
        return self.view.tables.get(name, Table())

    def with_tables(self, tables: dict[str, list[Row]]) -> "Section":
        """Return the section with some of its tables, and some of their rows."""
        cut_rows = {
            name: self.cut_rows.get(name, 0) + len(self.report.tables[name]) - len(rows)
            for name, rows in tables.items()
        }
        return replace(self, report=replace(self.report, tables=tables), cut_rows=cut_rows)

    def brief(self) -> "Section":
        """Keep only the main table, headlines, warnings and errors, for a part among several."""
        first = islice(self.report.tables.items(), 1)
        tables = {name: list(filter(self.table(name).in_brief, rows)) for name, rows in first}
        findings = [f for f in self.report.findings if f.headline or f.severity != "info"]
        return replace(self, report=replace(self.report, tables=tables, findings=findings))


class Document:
    def __init__(self, report: Report, view_of: ViewFinder) -> None:
        self.report = report
        self.main, *self.parts = _sections("", report, view_of)
        self.title = one_line(f"{report.study} {self.main.view.subject(self.main.report)}".strip())


def _sections(name: str, report: Report, view_of: ViewFinder) -> Iterator[Section]:
    view = view_of(report.study) or View()
    tables = {key: [row for row in rows if not row.part] for key, rows in report.tables.items()}
    derived = view.derived_tables(report)
    tables = derived | tables | derived  # They come first, and replace those of their names.
    without_parts = replace(
        report, tables=tables, findings=[f for f in report.findings if not f.part]
    )
    yield Section(one_line(name), without_parts, view)
    for part in report.parts:
        yield from _sections(f"{name}: {part.name}" if name else part.name, part, view_of)
