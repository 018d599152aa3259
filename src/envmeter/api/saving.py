"""Writes the files of `--output`. A failed write becomes a finding, so no results are lost."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from envmeter.api import result
from envmeter.engine import registry, reports
from envmeter.errors import UsageError
from envmeter.model import Code, Finding, Record, Report, codes, store
from envmeter.options import Destination
from envmeter.views import files
from envmeter.views.document import Document
from envmeter.views.spec import Export
from envmeter.views.text import file_name, relative_path

NOT_SAVED = Code("not-saved")


def checked(destination: Destination | None) -> Destination | None:
    """Make the folder for an export, before anything is measured."""
    return destination and destination._replace(folder=files.check_folder(destination.folder))


def save(report: Report, record: Record | None, outputs: list[Path]) -> result.Report:
    """Write each output file, and return the report with a finding for each that was not saved."""
    document = Document(report, registry.view)
    findings = []
    for path in outputs:
        if files.is_record(path) and _would_lose(path, report):
            findings.append(_not_overwritten(path, report))
        elif problem := files.write(path, document, record):
            findings.append(not_saved(problem))
    return result.public(reports.with_findings(report, findings))


class _Ending(Enum):
    """How a run ended. A fault that a study found is a result, and no failure of the run."""

    FAILED = auto()
    PARTLY_FAILED = auto()
    DONE = auto()


def _ending(report: Report) -> _Ending:
    if not report.complete or not _has_results(report) or report.command_status:
        return _Ending.FAILED
    errors = {finding.code for finding in report.findings if finding.severity == "error"}
    return _Ending.PARTLY_FAILED if errors & {codes.FAILED, codes.TIMEOUT} else _Ending.DONE


def _has_results(report: Report) -> bool:
    return any(row.status == "ok" for rows in report.tables.values() for row in rows)


def _would_lose(path: Path, report: Report) -> bool:
    """Return whether writing this run's record to `path` would replace better results."""
    if _ending(report) is _Ending.DONE or not path.is_file() or not path.stat().st_size:
        return False
    try:
        earlier, _ = reports.from_record(store.read(path))
    except UsageError:
        return True
    if _ending(report) is _Ending.FAILED:
        return _has_results(earlier)
    return _ending(earlier) is _Ending.DONE


def _not_overwritten(path: Path, report: Report) -> Finding:
    why = "failed" if report.complete else "did not finish"
    message = f"{path} was left as it is, because this run {why}."
    if report.record:
        message += f" The record of this run is {relative_path(report.record)}."
    return Finding(NOT_SAVED, "warning", message)


def exports(report: Report, record: Record, to: Destination) -> Iterator[Export]:
    """Make the study's files for another tool, and those of each part in a folder of its own."""
    # Import late: this loads three studies, and few runs need it.
    from envmeter.compat.exports import EXPORTS

    if report.study in EXPORTS and _has_results(report):
        yield EXPORTS[report.study](record, report, to)
    records = {part.header.name: part for part in record.parts}
    for number, part in enumerate(report.parts, 1):
        folder = to.folder / f"{number}-{file_name(part.name)}"
        yield from exports(part, records[part.name], to._replace(folder=folder))


def write(export: Export) -> Finding:
    for path, text in export.files.items():
        with suppress(OSError):  # Writing the file then tells the cause.
            path.parent.mkdir(parents=True, exist_ok=True)
        if problem := files.write_text(path, text):
            return not_saved(problem)
    lines = [f"{export.title} is in:", *map(relative_path, export.files), export.text]
    return Finding(Code("saved"), "info", "\n".join(filter(None, lines)))


def not_saved(problem: str) -> Finding:
    return Finding(NOT_SAVED, "error", problem)
