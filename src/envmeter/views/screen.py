"""Chooses what the terminal shows by default: the answer, its table, and what has to be done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from envmeter.model import Finding, Row, codes
from envmeter.views.document import Document, Section
from envmeter.views.spec import Table

LINES = 40
SOME_ROWS, FEWEST_ROWS = 12, 4
SOME_VERBATIM_LINES = 3
LONGEST_LINE = 380
"""As the last resort, each line of a finding is cut to so many characters."""
_BY_SEVERITY = ("error", "warning", "info")


@dataclass(frozen=True)
class Screen:
    answers: list[Finding]
    section: Section
    """The report's own section, with just the tables and rows that are shown."""
    findings: list[Finding]
    """Those beside the answers, the gravest first."""
    left_out: list[Finding]
    """The errors and warnings for which there was no room."""


def fitted(document: Document, height: Callable[[Screen], int]) -> Screen:
    """Return the fullest screen that is no higher than `LINES`."""
    for screen in _ever_shorter(_fullest(document)):
        if height(screen) <= LINES:
            break
    return screen


def _fullest(document: Document) -> Screen:
    main = document.main
    answers = [finding for finding in main.report.findings if finding.headline]
    answers = [answer for answer in answers if main.view.is_pressing(answer, document.report)]
    others = [f for f in main.report.findings if not (f.headline or _is_background(f))]
    others += [f for part in document.parts for f in _of_part(part, main.view.sums_up_parts)]
    others = [finding for finding in others if not _is_quoted(finding, answers)]
    others.sort(key=lambda finding: _BY_SEVERITY.index(finding.severity))
    tables = {
        name: rows
        for name, rows in main.report.tables.items()
        if main.table(name).shown(rows) and not main.table(name).is_detail
    }
    return _with_rows(Screen(answers, main.with_tables(tables), others, []), LINES)


def _is_background(finding: Finding) -> bool:
    return finding.severity != "error" and finding.code in codes.BACKGROUND


def _of_part(part: Section, is_summed_up: bool) -> list[Finding]:
    """Return a part's errors and warnings, and its answer unless the whole gives one for it."""
    findings = part.report.findings
    answer = None if is_summed_up else next((f for f in findings if f.headline), None)
    faults = [f for f in findings if f.severity != "info" and not _is_background(f)]
    notes = [replace(answer, message=answer.first_sentence)] if answer else []
    shown = faults if answer in faults else faults + notes
    return [replace(finding, headline=False, part=part.name, case=None) for finding in shown]


def _is_quoted(finding: Finding, answers: list[Finding]) -> bool:
    return any(finding.message in answer.message for answer in answers)


def _ever_shorter(screen: Screen) -> Iterator[Screen]:
    """Yield the screen, and then give up one thing after another, the least important first."""
    yield screen
    while len(tables := list(screen.section.report.tables.items())) > 1:
        yield (screen := replace(screen, section=screen.section.with_tables(dict(tables[:-1]))))
    yield (screen := replace(screen, section=screen.section.brief_tables()))
    yield (screen := _with_rows(screen, SOME_ROWS))
    screen = _without_findings_beyond(screen, LINES // 2)
    while screen.findings and screen.findings[-1].severity == "info":
        yield (screen := _without_findings_beyond(screen, -1))
    findings = [_shortened(finding, SOME_VERBATIM_LINES) for finding in screen.findings]
    yield (screen := replace(screen, findings=findings))
    yield (screen := _with_rows(screen, FEWEST_ROWS))
    while len(screen.findings) > 1:
        yield (screen := _without_findings_beyond(screen, -1))
    for lines in (2 * SOME_VERBATIM_LINES, 1):
        answers, findings = (
            [_shortened(finding, lines, LONGEST_LINE) for finding in group]
            for group in (screen.answers, screen.findings)
        )
        yield (screen := replace(screen, answers=answers, findings=findings))
    yield (screen := replace(screen, section=screen.section.with_tables({})))
    while len(screen.answers) > 1:
        *answers, last = screen.answers
        yield (screen := replace(screen, answers=answers, left_out=[last, *screen.left_out]))


def _without_findings_beyond(screen: Screen, count: int) -> Screen:
    faults = [finding for finding in screen.findings[count:] if finding.severity != "info"]
    return replace(screen, findings=screen.findings[:count], left_out=faults + screen.left_out)


def _shortened(finding: Finding, verbatim_lines: int, characters: int | None = None) -> Finding:
    lines = finding.message.split("\n")
    kept = [
        line if line == line[:characters] else f"{line[:characters]}…"
        for line in lines[: 1 + verbatim_lines]
    ]
    return replace(finding, message="\n".join(kept + ["…"] * (len(kept) < len(lines))))


def _with_rows(screen: Screen, most: int) -> Screen:
    """Cut each table to the rows that findings name, those that failed, and then its ends."""
    section = screen.section
    named = [finding.case for finding in (*screen.answers, *screen.findings) if finding.case]

    def kept(rows: list[Row], table: Table) -> list[Row]:
        if table.is_summary:
            return rows

        def claim(at: int) -> tuple[bool, bool, int]:
            row, place = rows[at], min(at, len(rows) - 1 - at) if table.is_ranking else at
            is_named = any(case.items() <= row.case.items() for case in named)
            return not is_named, row.status not in ("failed", "timeout"), place

        return [rows[at] for at in sorted(sorted(range(len(rows)), key=claim)[:most])]

    tables = section.report.tables.items()
    cut = {name: kept(rows, section.table(name)) for name, rows in tables}
    return replace(screen, section=section.with_tables(cut))
