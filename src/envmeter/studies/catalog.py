"""Finds a study's parts by its name, and turns any record into its report."""

from dataclasses import replace
from importlib import import_module
from types import ModuleType

from envmeter.errors import UsageError
from envmeter.model.codec import encode
from envmeter.model.record import Record
from envmeter.model.report import Finding, Report
from envmeter.studies import nodes
from envmeter.studies.reporting import Analysis

STUDIES = ("throughput", "compare", "startup", "profile", "sensitivity", "check", "boost")

_BY_SEVERITY = ("error", "warning", "info")


def plan(study: str) -> ModuleType:
    """It has `Settings`, `CHECKS` for the options of its own, and `conduct(run, settings)`."""
    return import_module(f"envmeter.studies.{study}.plan")


def analyse(record: Record) -> Analysis:
    study = record.header.study
    if study in STUDIES:
        analysis: Analysis = import_module(f"envmeter.studies.{study}.analysis").analyse(record)
        return analysis
    if record.trials:
        raise UsageError(f"This envmeter has no study {study!r}. Upgrade it to open the record.")
    return Analysis()


def report(record: Record, analysis: Analysis) -> Report:
    header = record.header
    message = "The run did not finish. The report holds the trials that did."
    incomplete = [] if record.complete else [Finding("incomplete", "warning", message)]
    result = Report(
        study=header.study,
        settings=header.settings,
        machine={
            **encode(header.machine),
            "packages": analysis.packages,
            "nodes": nodes.machines(record),
        },
        tables=analysis.tables,
        findings=[],
        started=header.started,
        complete=record.complete,
        record=record.path,
    )
    return with_findings(result, incomplete + analysis.findings + nodes.findings(record))


def with_findings(report: Report, more: list[Finding]) -> Report:
    """The answer comes first, then the rest from the most severe."""

    def place(finding: Finding) -> int:
        return -1 if finding.headline else _BY_SEVERITY.index(finding.severity)

    return replace(report, findings=sorted([*report.findings, *more], key=place))


def analyse_stored(record: Record) -> Analysis:
    """A file can hold well-formed trials whose figures make no sense together."""
    try:
        return analyse(record)
    except UsageError:
        raise
    except (
        ArithmeticError,
        AssertionError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as e:
        raise UsageError(
            f"The record {record.path} is damaged: its trials do not fit ({e})."
        ) from None
