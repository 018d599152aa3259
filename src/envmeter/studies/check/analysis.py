"""Builds the `checks` table, and a finding with evidence and a remedy for each fault."""

from dataclasses import replace

from envmeter.engine.analysis import Analysis, failed_row, failure_findings, listed
from envmeter.engine.discovery.analysis import with_identity
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.model import Code, Finding, Record, Row, Severity, codes, decode
from envmeter.model.figures import counted
from envmeter.options.command_line import repeat_command
from envmeter.studies.check.options import Options
from envmeter.studies.check.remedies import REMEDIES
from envmeter.studies.check.results import PROBE, Result


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    unbuilt = [each for each in record.of(DISCOVERY) if each.failure]
    rows = [failed_row({"check": "build"}, each) for each in unbuilt]
    failed = [("The target", each) for each in unbuilt]
    findings = []
    for trial in record.of(PROBE):
        key = {"check": (name := trial.key)}
        if trial.failure:
            rows.append(failed_row(key, trial))
            failed.append((name, trial))
            continue
        result = decode(Result, trial.data)
        findings += [Finding(Code("advice"), "info", each, key) for each in result.advice]
        if result.condition is None:
            skipped = Row(key, "unsupported", error=result.skipped)
            rows.append(skipped if result.skipped else Row(key, labels=("passed",)))
            continue
        is_error = result.condition in codes.WRONG_DATA or options.strict
        severity: Severity = "error" if is_error else "warning"
        evidence, newline, more = result.evidence.partition("\n")
        command = repeat_command("check", replace(options, only=(name,)))
        message = f"{evidence} {REMEDIES[result.condition]}\n{command}{newline}{more}"
        findings.append(Finding(result.condition, severity, message, key))
        rows.append(Row(key, "failed", error=evidence, labels=(result.condition,)))

    findings += failure_findings(failed)
    if rows and not unbuilt:
        # Building counts as a check, so a run in which all the others fail still has a result.
        findings.append(_verdict(rows, findings))
        rows.insert(0, Row({"check": "build"}, labels=("passed",)))
    return with_identity(Analysis({"checks": rows}, findings), record)


def _verdict(rows: list[Row], findings: list[Finding]) -> Finding:
    wrong = [f.code for f in findings if f.code in codes.WRONG_DATA]
    hazards = [f.code for f in findings if f.code in REMEDIES and f.code not in wrong]
    passed, skipped = (sum(row.status == each for row in rows) for each in ("ok", "unsupported"))
    if wrong:
        message = f"The data is wrong: {listed(wrong)}."
    elif any(each.severity == "error" and each.code not in REMEDIES for each in findings):
        message = "The environment broke while it was being checked."
    else:
        message = "No wrong data was found."
    message += f" Hazards: {listed(hazards)}." if hazards else ""
    message += f" {passed} of {counted(len(rows), 'check')} passed"
    message += f", and {skipped} could not run." if skipped else "."
    return Finding(codes.VERDICT, "info", message, headline=True)
