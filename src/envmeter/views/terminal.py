"""Renders a report for the terminal: the answer, then the tables, then the other findings."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import StringIO
from itertools import pairwise

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from envmeter.model import Finding
from envmeter.model.figures import counted
from envmeter.views import layout, screen
from envmeter.views.document import Document, Section
from envmeter.views.text import machine_line, one_line, printable, relative_path

WIDTH = 100
WIDEST_NAME = 56
MOST_CODES = 6

_STYLES = {"error": "bold red", "warning": "yellow", "info": "cyan"}

Block = list[RenderableType]
"""Lines that belong together. A blank line separates two blocks."""


def as_text(document: Document, width: int = WIDTH, *, verbose: bool = False) -> str:
    return _text(_blocks(document, width, verbose), width)


def show(document: Document, console: Console, *, verbose: bool = False) -> None:
    _print(_blocks(document, min(console.width, WIDTH), verbose), console)


def _blocks(document: Document, width: int, verbose: bool) -> Iterator[Block]:
    if verbose or any(_is_given(document, name) for name in document.main.view.verbose_with):
        return _everything(document, width)

    def height(candidate: screen.Screen) -> int:
        lines = _text(_one_screen(document, candidate, WIDTH), WIDTH).splitlines()
        return sum(math.ceil(cell_len(line) / WIDTH) or 1 for line in lines)

    return _one_screen(document, screen.fitted(document, height), width)


def _is_given(document: Document, option: str) -> bool:
    value = document.report.settings.get(option)
    return value is not None and value is not False


def _text(blocks: Iterable[Block], width: int) -> str:
    console = Console(file=(out := StringIO()), width=width, force_jupyter=False, color_system=None)
    _print(blocks, console)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())


def _print(blocks: Iterable[Block], console: Console) -> None:
    width = min(console.width, WIDTH)
    for number, block in enumerate(filter(None, blocks)):
        for part in [Text(), *block] if number else block:
            # Code and paths are not wrapped, so that they can be copied.
            verbatim = isinstance(part, Text) and bool(part.no_wrap)
            console.print(part, width=None if verbatim else width, soft_wrap=verbatim)


def _one_screen(document: Document, shown: screen.Screen, width: int) -> Iterator[Block]:
    yield _title(document)
    yield from _answers(shown.answers)
    yield from _tables(shown.section, width)
    yield _findings(shown.findings) + _left_out(shown.left_out)
    record = _record(document)
    yield record and [
        Text("For all details, run `envmeter report -v` on the record.", "dim"),
        *record,
    ]


def _everything(document: Document, width: int) -> Iterator[Block]:
    yield _title(document)
    for section in (document.main, *document.parts):
        if section.name:
            yield [Rule(Text(section.name, style="bold"), align="left", style="dim")]
        yield from _answers([finding for finding in section.report.findings if finding.headline])
        yield from _tables(section, width)
        yield _findings([finding for finding in section.report.findings if not finding.headline])
    yield _record(document)


def _title(document: Document) -> Block:
    return [Text.assemble((document.title, "bold"), "  ", (machine_line(document.report), "dim"))]


def _record(document: Document) -> Block:
    if (path := document.report.record) is None:
        return []
    return [Text(f"Record: {one_line(relative_path(path))}", style="dim", no_wrap=True)]


def _answers(answers: list[Finding]) -> Iterator[Block]:
    """Yield the answers. Only one that ends in code or evidence has a blank line after it."""
    ends = [at for at, answer in enumerate(answers, 1) if "\n" in answer.message]
    for start, end in pairwise([0, *ends, len(answers)]):
        yield _findings(answers[start:end])


def _tables(section: Section, width: int) -> Iterator[Block]:
    for table in layout.tables(section):
        yield [_table(table.columns, width), *(Text(note, style="dim") for note in table.notes)]


def _findings(findings: list[Finding]) -> Block:
    return [line for finding in findings for line in _finding(finding)]


def _finding(finding: Finding) -> Iterator[RenderableType]:
    prose, *verbatim = printable(finding.message).split("\n")
    if finding.headline and finding.severity == "info":
        yield Text(prose, style="bold")
    else:
        lead = finding.code if finding.severity == "info" else f"{finding.severity} {finding.code}"
        lead += f", from {finding.part}" if finding.part else ""
        grid = Table.grid(padding=(0, 1))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        style = _STYLES[finding.severity]
        grid.add_row(Text("•", style=style), Text.assemble((f"{one_line(lead)}: ", style), prose))
        yield grid
    for line in verbatim:
        yield Text(f"    {line}", style="green" if finding.headline else "dim", no_wrap=True)


def _left_out(findings: list[Finding]) -> Block:
    if not findings:
        return []
    codes = list(dict.fromkeys(finding.code for finding in findings))
    names = [*codes[:MOST_CODES], "…"] if len(codes) > MOST_CODES else codes
    text = f"• {counted(len(findings), 'more finding')} with --verbose: {', '.join(names)}"
    return [Text(one_line(text), style=_STYLES[findings[0].severity])]


def _table(columns: list[layout.Cells], width: int) -> Table:
    columns = _narrowed(columns, width)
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


def _narrowed(columns: list[layout.Cells], width: int) -> list[layout.Cells]:
    """Drop columns from the right until they fit. The margins go before a quoted column does."""

    def drop(columns: list[layout.Cells], spare: list[layout.Cells]) -> None:
        while sum(map(_width, columns)) > width and spare:
            columns.remove(spare.pop())

    drop(columns, [column for column in columns if not (column.essential or column.quoted)])
    if width < WIDTH and sum(map(_width, columns)) > width and any(c.quoted for c in columns):
        columns = [replace(column, margins=()) for column in columns]
        drop(columns, [column for column in columns if not column.essential])
    return columns


def _width(column: layout.Cells) -> int:
    widest = min(max(map(cell_len, [column.heading, *column.cells])), WIDEST_NAME)
    gap = 1 if column.numeric else 2
    margin = max(map(len, column.margins)) + 1 if column.margins else 0
    return widest + gap + margin
