"""Makes the report of a record, through its study's analysis."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from envmeter.engine import nodes, notices, registry
from envmeter.engine.analysis import Analysis
from envmeter.engine.identity import resuming
from envmeter.errors import UsageError
from envmeter.model import Finding, Record, Report, codes, encode
from envmeter.model.codec import DecodeError
from envmeter.options.command_line import repeat_command

_BY_SEVERITY = ("error", "warning", "info")


def analyse(record: Record) -> Analysis:
    study = record.header.study
    if study in registry.STUDIES:
        return registry.analyse(record)
    if record.trials or record.parts:
        raise UsageError(f"This envmeter has no study {study!r}. Upgrade it to open the record.")
    return Analysis()


def build(record: Record, analysis: Analysis) -> Report:
    header, command = record.header, ""
    if header.study in registry.STUDIES:
        options = registry.options_model(header.study).from_settings(header.settings)
        command = repeat_command(header.study, options, order=header.settings)
    message = "The run did not finish. The report holds the trials that did."
    incomplete = [] if record.complete else [Finding(codes.INCOMPLETE, "warning", message)]
    added = {"packages": analysis.packages, "nodes": nodes.machines(record)}
    result = Report(
        study=header.study,
        settings=header.settings,
        machine=encode(header.machine) | added,
        tables=analysis.tables,
        findings=[],
        started=header.started,
        complete=record.complete,
        record=record.path,
        command=command,
        name=header.name,
        parts=analysis.parts,
        command_status=analysis.command_status,
    )
    general = notices.findings(record) + resuming.findings(record) + nodes.findings(record)
    return with_findings(result, incomplete + analysis.findings + general)


def with_findings(report: Report, more: list[Finding]) -> Report:
    """Add findings, and sort them: the answer, the rest by severity, then those of the parts."""

    def place(finding: Finding) -> int:
        if finding.part:
            return len(_BY_SEVERITY)
        return -1 if finding.headline else _BY_SEVERITY.index(finding.severity)

    return replace(report, findings=sorted([*report.findings, *more], key=place))


def from_record(record: Record) -> tuple[Report, Analysis]:
    """Analyse a record and build its report. A failure to do so is raised as a `UsageError`."""
    with failures_explained(record):
        return build(record, analysis := analyse(record)), analysis


@contextmanager
def failures_explained(record: Record) -> Iterator[None]:
    """Tell trials of the wrong shape, which are damage, from a bug of ours in their analysis."""
    try:
        yield
    except UsageError:
        raise
    except DecodeError as error:
        raise UsageError(f"The record {record.path} is damaged: {error}.") from None
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = "/".join(Path(frame.filename).parts[-2:])
        raise UsageError(
            f"envmeter failed to make the report: {type(error).__name__} at {place}:{frame.lineno} "
            f"({error!s:.200}). Unless the record was edited, that is a bug in envmeter. The "
            f"measurements are safe in {record.path}."
        ) from None
