"""The report as Markdown that suits a pull request comment."""

import re

from envmeter.model.report import Finding, Report, Row
from envmeter.views import layout
from envmeter.views.text import leaves, machine_line, own, printable, title

# An underscore inside a word means nothing to Markdown. `@` and `://` would make links.
_SPECIAL = re.compile(r"[\\`*\[\]<>|~&#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")


def render(report: Report) -> str:
    blocks = [f"### envmeter {escape(title(report))}", *_section(own(report))]
    for name, part in leaves(report):
        blocks += [f"#### {escape(name)}", *_section(layout.brief(part))]
    blocks.append(f"<sub>{escape(machine_line(report))}, {escape(report.started)}</sub>")
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text))


def _section(report: Report) -> list[str]:
    blocks = [_finding(each) for each in report.findings if each.headline]
    for name, rows, notes in layout.tables(report):
        blocks += [_table(name, rows), *map(escape, notes)]
    return blocks + [_finding(each) for each in report.findings if not each.headline]


def _finding(finding: Finding) -> str:
    prose, _, verbatim = printable(finding.message).partition("\n")
    severity = "" if finding.severity == "info" else f" ({finding.severity})"
    text = f"**{escape(finding.code)}**{severity}: {escape(prose)}"
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", verbatim)))
    return f"{text}\n\n{fence}\n{verbatim}\n{fence}" if verbatim else text


def _table(name: str, rows: list[Row]) -> str:
    columns = layout.arrange(name, rows)
    lines = [
        [escape(column.heading) for column in columns],
        ["--:" if column.numeric else "---" for column in columns],
    ]
    for at in range(len(rows)):
        figures = (f"{c.cells[at]} {c.margins[at] if c.margins else ''}" for c in columns)
        lines.append([escape(each.strip()) for each in figures])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
