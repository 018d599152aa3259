"""Renders a report for the terminal: the answer, then the tables, then the other findings."""

from collections.abc import Iterator
from io import StringIO

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from envmeter.model import Finding
from envmeter.views import layout
from envmeter.views.document import Document, Section
from envmeter.views.text import machine_line, one_line, printable, relative_path

WIDTH = 100
WIDEST_NAME = 56

_STYLES = {"error": "bold red", "warning": "yellow", "info": "cyan"}


def as_text(document: Document, width: int = WIDTH) -> str:
    console = Console(file=(out := StringIO()), width=width, force_jupyter=False, color_system=None)
    show(document, console)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())


def show(document: Document, console: Console) -> None:
    width = min(console.width, WIDTH)
    for part in _pieces(document, width):
        # Code and paths are not wrapped, so that they can be copied.
        verbatim = isinstance(part, Text) and bool(part.no_wrap)
        console.print(part, width=None if verbatim else width, soft_wrap=verbatim)


def _pieces(document: Document, width: int) -> Iterator[RenderableType]:
    report = document.report
    yield Text.assemble((document.title, "bold"), "  ", (machine_line(report), "dim"))
    for part in document.parts:
        yield from (Text(), Rule(Text(part.name, style="bold"), align="left", style="dim"))
        yield from _section(part.brief(), width)
    if report.parts:  # After so much output, the end is what stays on the screen.
        yield from (Text(), Rule(Text("in all", style="bold"), align="left", style="dim"))
    yield from _section(document.main, width, answer_last=bool(report.parts))
    if report.record:
        yield Text(f"\nRecord: {one_line(relative_path(report.record))}", style="dim", no_wrap=True)


def _section(section: Section, width: int, answer_last: bool = False) -> Iterator[RenderableType]:
    report = section.report
    answers = [list(_finding(finding)) for finding in report.findings if finding.headline]
    blocks: list[list[RenderableType]] = [
        [_table(table.columns, width), *(Text(note, style="dim") for note in table.notes)]
        for table in layout.tables(section)
    ]
    blocks.append(
        [line for finding in report.findings if not finding.headline for line in _finding(finding)]
    )
    for block in filter(None, blocks + answers if answer_last else answers + blocks):
        yield from (Text(), *block)


def _finding(finding: Finding) -> Iterator[RenderableType]:
    prose, *verbatim = printable(finding.message).split("\n")
    if finding.headline and finding.severity == "info":
        yield Text(prose, style="bold")
    else:
        lead = finding.code if finding.severity == "info" else f"{finding.severity} {finding.code}"
        grid = Table.grid(padding=(0, 1))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        style = _STYLES[finding.severity]
        grid.add_row(Text("•", style=style), Text.assemble((f"{one_line(lead)}: ", style), prose))
        yield grid
    for line in verbatim:
        yield Text(f"    {line}", style="green" if finding.headline else "dim", no_wrap=True)


def _table(columns: list[layout.Cells], width: int) -> Table:
    """Build a table. Columns that are not essential are dropped from the right until it fits."""
    while sum(map(_width, columns)) > width and (spare := [c for c in columns if not c.essential]):
        columns.remove(spare[-1])

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    cells = []
    for column in columns:
        gap = "" if column is columns[0] or column.numeric else " "
        table.add_column(
            Text(gap + column.heading),
            justify="right" if column.numeric else "left",
            overflow="fold",
            no_wrap=column.numeric,
            style="" if column.heading else "dim",
        )
        cells.append([Text(gap + cell) for cell in column.cells])
        if column.margins:
            table.add_column(style="dim", no_wrap=True)
            cells.append([Text(margin) for margin in column.margins])
    for row in zip(*cells, strict=True):
        table.add_row(*row)
    return table


def _width(column: layout.Cells) -> int:
    widest = min(max(map(cell_len, [column.heading, *column.cells])), WIDEST_NAME)
    gap = 1 if column.numeric else 2
    margin = max(map(len, column.margins)) + 1 if column.margins else 0
    return widest + gap + margin
