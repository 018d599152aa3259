"""Writes the files of `--output`. A failed write becomes a finding, so no results are lost."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from envmeter.api import result
from envmeter.engine import registry, reports
from envmeter.model import Code, Finding, Record, Report
from envmeter.options import Destination
from envmeter.views import files
from envmeter.views.document import Document
from envmeter.views.spec import Export
from envmeter.views.text import file_name, relative_path


def checked(destination: Destination | None) -> Destination | None:
    """Make the folder for an export, before anything is measured."""
    return destination and destination._replace(folder=files.check_folder(destination.folder))


def save(report: Report, record: Record | None, outputs: list[Path]) -> result.Report:
    document = Document(report, registry.view)
    problems = [problem for path in outputs if (problem := files.write(path, document, record))]
    return result.public(reports.with_findings(report, list(map(not_saved, problems))))


def exports(report: Report, record: Record, to: Destination) -> Iterator[Export]:
    """Make the study's files for another tool, and those of each part in a folder of its own."""
    view = registry.view(report.study)
    if view and view.export and report.exit_status < 3:
        yield view.export(record, report, to)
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
    return Finding(Code("not-saved"), "error", problem)
