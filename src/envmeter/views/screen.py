"""Chooses what the terminal shows by default: the answer, its table, and what has to be done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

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
    """The errors, warnings and answers for which there was no room."""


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
    steps: list[Callable[[Screen], Screen]] = [
        _in_brief,
        partial(_with_rows, most=SOME_ROWS),
        _without_a_note,
        _without_a_further_table,
        _with_short_evidence,
        partial(_with_rows, most=FEWEST_ROWS),
        _without_a_fault,
        partial(_with_short_texts, verbatim_lines=2 * SOME_VERBATIM_LINES),
        partial(_with_short_texts, verbatim_lines=1),
        _without_tables,
        _without_an_answer,
    ]
    for step in steps:
        while (shorter := step(screen)) != screen:
            yield (screen := shorter)


def _in_brief(screen: Screen) -> Screen:
    section = screen.section
    tables = section.report.tables.items()
    brief = {name: list(filter(section.table(name).in_brief, rows)) for name, rows in tables}
    return replace(screen, section=section.with_tables(brief))


def _without_a_note(screen: Screen) -> Screen:
    has_note = screen.findings and screen.findings[-1].severity == "info"
    return _with_findings(screen, len(screen.findings) - 1) if has_note else screen


def _without_a_fault(screen: Screen) -> Screen:
    return _with_findings(screen, max(len(screen.findings) - 1, 1))


def _with_findings(screen: Screen, most: int) -> Screen:
    most = min(most, LINES // 2)  # More would never fit.
    faults = [finding for finding in screen.findings[most:] if finding.severity != "info"]
    return replace(screen, findings=screen.findings[:most], left_out=faults + screen.left_out)


def _without_a_further_table(screen: Screen) -> Screen:
    tables = list(screen.section.report.tables.items())
    return replace(screen, section=screen.section.with_tables(dict(tables[:-1] or tables)))


def _without_tables(screen: Screen) -> Screen:
    return replace(screen, section=screen.section.with_tables({}))


def _without_an_answer(screen: Screen) -> Screen:
    if len(screen.answers) <= 1:
        return screen
    *answers, last = screen.answers
    return replace(screen, answers=answers, left_out=[last, *screen.left_out])


def _with_short_evidence(screen: Screen) -> Screen:
    return replace(screen, findings=[_shortened(f, SOME_VERBATIM_LINES) for f in screen.findings])


def _with_short_texts(screen: Screen, verbatim_lines: int) -> Screen:
    answers, findings = (
        [_shortened(finding, verbatim_lines, LONGEST_LINE) for finding in group]
        for group in (screen.answers, screen.findings)
    )
    return replace(screen, answers=answers, findings=findings)


def _shortened(finding: Finding, verbatim_lines: int, characters: int | None = None) -> Finding:
    lines = finding.message.split("\n")
    if len(lines) > 1 + verbatim_lines:
        lines = [*lines[: 1 + verbatim_lines], "…"]
    kept = (line if line == line[:characters] else f"{line[:characters]}…" for line in lines)
    return replace(finding, message="\n".join(kept))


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
