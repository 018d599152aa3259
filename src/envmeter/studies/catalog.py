"""Finds a study's parts by its name: from options to settings, and from a record to its report."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from datetime import datetime, timezone
from importlib import import_module
from types import ModuleType
from typing import Any

from envmeter.engine import nodes
from envmeter.engine.analysis import Analysis
from envmeter.errors import UsageError
from envmeter.model.codec import Json, decode, encode
from envmeter.model.record import FORMAT, Header, Record
from envmeter.model.report import Finding, Report
from envmeter.runner import machine
from envmeter.studies import addresses, commands, options

SINGLE = ("throughput", "compare", "startup", "profile", "check", "sensitivity", "boost")
FOLDERS = {name: name for name in (*SINGLE, "audit")} | {"run": "suite", "report": "history"}

_BY_SEVERITY = ("error", "warning", "info")


def plan(study: str) -> ModuleType:
    """It has `Settings`, `CHECKS` for the options of its own, and `conduct(run, settings)`."""
    return import_module(f"envmeter.studies.{FOLDERS[study]}.plan")


def option_names(study: str) -> list[str]:
    return [f.name for f in fields(plan(study).Settings) if options.READ_FROM not in f.metadata]


def settings(study: str, given: Mapping[str, Any], address: Callable[[str, Any], str]) -> Any:
    """Check the options, among which None means the default. `address` names any code in them."""
    own, values = plan(study), {}
    checks = options.CHECKS | own.CHECKS
    for field in fields(own.Settings):
        name = field.metadata.get(options.READ_FROM, field.name)
        if (value := given.get(name)) is not None:
            value = checks[field.name](name, value) if field.name in checks else value
            values[field.name] = address(name, value) if name in addresses.OPTIONS else value
    return own.Settings(**values)


def header(study: str, settings: dict[str, Json], name: str = "") -> Header:
    shown = {
        key: addresses.display(value) if key in addresses.OPTIONS and value else value
        for key, value in settings.items()
    }
    started = datetime.now(timezone.utc).isoformat(timespec="seconds")
    return Header(FORMAT, study, started, shown, machine.describe(), name)


def analyse(record: Record) -> Analysis:
    if folder := FOLDERS.get(record.header.study):
        analysis: Analysis = import_module(f"envmeter.studies.{folder}.analysis").analyse(record)
        return analysis
    if record.trials or record.parts:
        raise UsageError(
            f"This envmeter has no study {record.header.study!r}. Upgrade it to open the record."
        )
    return Analysis()


def report(record: Record, analysis: Analysis) -> Report:
    header, command = record.header, ""
    if header.study in FOLDERS:
        command = commands.command(
            header.study, decode(plan(header.study).Settings, header.settings)
        )
    message = "The run did not finish. The report holds the trials that did."
    incomplete = [] if record.complete else [Finding("incomplete", "warning", message)]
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
    )
    return with_findings(result, incomplete + analysis.findings + nodes.findings(record))


def with_findings(report: Report, more: list[Finding]) -> Report:
    """The answer comes first, then the rest from the most severe; and then those of the parts."""

    def place(finding: Finding) -> int:
        if finding.part:
            return len(_BY_SEVERITY)
        return -1 if finding.headline else _BY_SEVERITY.index(finding.severity)

    return replace(report, findings=sorted([*report.findings, *more], key=place))


def report_stored(record: Record) -> tuple[Report, Analysis]:
    """A file can hold well-formed trials whose figures make no sense together."""
    nonsense = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)
    try:
        return report(record, analysis := analyse(record)), analysis
    except UsageError:
        raise
    except nonsense as error:
        raise UsageError(
            f"The record {record.path} is damaged: its trials do not fit ({error})."
        ) from None
