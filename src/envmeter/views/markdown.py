"""The report as Markdown that suits a pull request comment."""

import re

from envmeter.model import Finding
from envmeter.views import layout
from envmeter.views.document import Document, Section
from envmeter.views.text import machine_line, printable

# An underscore inside a word means nothing to Markdown. `@` and `://` would make links.
_SPECIAL = re.compile(r"[\\`*\[\]<>|~&#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")


def render(document: Document) -> str:
    report = document.report
    blocks = [f"### envmeter {escape(document.title)}", *_section(document.main)]
    for part in document.parts:
        blocks += [f"#### {escape(part.name)}", *_section(part.brief())]
    blocks.append(f"<sub>{escape(machine_line(report))}, {escape(report.started)}</sub>")
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text))


def _section(section: Section) -> list[str]:
    report = section.report
    blocks = [_finding(finding) for finding in report.findings if finding.headline]
    for table in layout.tables(section):
        blocks += [_table(table), *map(escape, table.notes)]
    return blocks + [_finding(finding) for finding in report.findings if not finding.headline]


def _finding(finding: Finding) -> str:
    prose, _, verbatim = printable(finding.message).partition("\n")
    severity = "" if finding.severity == "info" else f" ({finding.severity})"
    text = f"**{escape(finding.code)}**{severity}: {escape(prose)}"
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", verbatim)))
    return f"{text}\n\n{fence}\n{verbatim}\n{fence}" if verbatim else text


def _table(table: layout.TextTable) -> str:
    columns = table.columns
    lines = [[escape(column.heading) for column in columns]]
    lines.append(["--:" if column.numeric else "---" for column in columns])
    for row in range(len(table.statuses)):
        figures = (f"{c.cells[row]} {c.margins[row] if c.margins else ''}" for c in columns)
        lines.append([escape(figure.strip()) for figure in figures])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
