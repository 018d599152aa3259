"""The `checks` table, and a finding with evidence and remedy for each condition."""

from dataclasses import replace

from envmeter.engine.analysis import Analysis, failed_row, failure_findings, listed
from envmeter.engine.discovery import analysis as surveyed
from envmeter.engine.discovery.plan import PROBE as SURVEY
from envmeter.model.codec import decode
from envmeter.model.figures import counted
from envmeter.model.record import Record
from envmeter.model.report import Finding, Row, Severity
from envmeter.model.trial import Status
from envmeter.studies import commands
from envmeter.studies.check.conditions import CONDITIONS
from envmeter.studies.check.context import Result
from envmeter.studies.check.plan import PROBE, Settings


def analyse(record: Record) -> Analysis:
    settings = decode(Settings, record.header.settings)
    unbuilt = [each for each in record.of(SURVEY) if each.failure]
    rows = [failed_row({"check": "build"}, each) for each in unbuilt]
    failed = [("The target", each) for each in unbuilt]
    findings = []
    for trial in record.of(PROBE):
        key = {"check": (name := trial.case.options["check"])}
        if trial.failure:
            rows.append(failed_row(key, trial))
            failed.append((name, trial))
            continue
        result = decode(Result, trial.data)
        findings += [Finding("advice", "info", each, key) for each in result.advice]
        if result.condition is None:
            status: Status = "unsupported" if result.skipped else "ok"
            rows.append(
                Row(key, status, error=result.skipped, labels=("passed",) * (status == "ok"))
            )
            continue
        condition = CONDITIONS[result.condition]
        severity: Severity = "error" if condition.wrong_data or settings.strict else "warning"
        evidence, newline, more = result.evidence.partition("\n")
        again = commands.command("check", replace(settings, only=(name,)))
        message = f"{evidence} {condition.remedy}\n{again}{newline}{more}"
        findings.append(Finding(result.condition, severity, message, key))
        rows.append(Row(key, "failed", error=evidence, labels=(result.condition,)))

    findings += failure_findings(failed)
    if rows and not unbuilt:
        # Building is a check too, and with it a run in which all others fail has still measured.
        findings.append(_verdict(rows, findings))
        rows.insert(0, Row({"check": "build"}, labels=("passed",)))
    return surveyed.with_identity(Analysis({"checks": rows}, findings), record)


def _verdict(rows: list[Row], findings: list[Finding]) -> Finding:
    wrong = [f.code for f in findings if f.code in CONDITIONS and CONDITIONS[f.code].wrong_data]
    hazards = [f.code for f in findings if f.code in CONDITIONS and f.code not in wrong]
    passed, skipped = (sum(row.status == each for row in rows) for each in ("ok", "unsupported"))
    if wrong:
        message = f"The data is wrong: {listed(wrong)}."
    elif any(each.severity == "error" and each.code not in CONDITIONS for each in findings):
        message = "The environment broke while it was being checked."
    else:
        message = "No wrong data was found."
    message += f" Hazards: {listed(hazards)}." if hazards else ""
    message += f" {passed} of {counted(len(rows), 'check')} passed"
    message += f", and {skipped} could not run." if skipped else "."
    return Finding("verdict", "info", message, headline=True)
