"""Builds the `checks` table, and a finding with evidence and a remedy for each fault."""

from dataclasses import replace

from envmeter.engine.analysis import Analysis, failed_row, failure_findings, listed
from envmeter.engine.discovery.analysis import discoveries_of, unseen_work, with_identity
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.model import Code, Failure, Finding, Record, Row, Severity, codes, decode
from envmeter.model.figures import counted
from envmeter.options.command_line import repeat_command
from envmeter.studies.check import coverage
from envmeter.studies.check.options import CHECK_NAMES, Options
from envmeter.studies.check.remedies import REMEDIES
from envmeter.studies.check.results import COVERAGE, PROBE, Coverage, Result

DATA_CHECKS = CHECK_NAMES[: CHECK_NAMES.index("copy")]


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    unbuilt = [each for each in record.of(DISCOVERY) if each.failure]
    rows = [failed_row({"check": "build"}, each) for each in unbuilt]
    failed = [("The target", each) for each in unbuilt]
    findings, cut_short, wrong = [], [], []
    for trial in record.of(PROBE):
        key = {"check": (name := trial.key)}
        if trial.failure:
            rows.append(failed_row(key, trial))
            failed.append((name, trial))
            continue
        result = decode(Result, trial.data)
        findings += [Finding(Code("advice"), "info", each, key) for each in result.advice]
        findings += [Finding(note.code, "info", note.text, key) for note in result.notes]
        cut_short += [name] if result.cut_short else []
        if result.condition is None:
            skipped = Row(key, "unsupported", error=result.skipped)
            labels = ("passed", "partial") if result.cut_short else ("passed",)
            rows.append(skipped if result.skipped else Row(key, labels=labels))
            continue
        if is_wrong := result.condition in codes.WRONG_DATA and not result.harmless:
            wrong.append(result.condition)
        severity: Severity = "error" if is_wrong or options.strict else "warning"
        evidence, newline, more = result.evidence.partition("\n")
        command = repeat_command("check", replace(options, only=(name,)))
        message = (
            f"{evidence} {result.remedy or REMEDIES[result.condition]}\n{command}{newline}{more}"
        )
        findings.append(Finding(result.condition, severity, message, key))
        rows.append(Row(key, "failed", error=evidence, labels=(result.condition,)))

    findings += failure_findings(failed)
    tables = {"checks": rows}
    seen = next((decode(Coverage, each.data) for each in record.of(COVERAGE)), None)
    if rows and not unbuilt:
        identity = discoveries_of(record)[None].identity
        gaps = coverage.gaps(seen, cut_short, options, identity.work.episode_limit)
        gaps += unseen_work(identity)
        failures = [t.failure for _, t in failed if t.failure and t.status != "unsupported"]
        findings += [_verdict(rows, findings, wrong, seen, bool(gaps), failures), *gaps]
        # Building counts as a check, so a run in which all the others fail still has a result.
        rows.insert(0, Row({"check": "build"}, labels=("passed",)))
        tables |= {"coverage": [coverage.row(seen)]} if seen else {}
    return with_identity(Analysis(tables, findings), record)


def _verdict(
    rows: list[Row],
    findings: list[Finding],
    wrong: list[Code],
    seen: Coverage | None,
    gaps: bool,
    failures: list[Failure],
) -> Finding:
    hazards = [f.code for f in findings if f.code in REMEDIES and f.code not in wrong]
    passed, skipped = (sum(row.status == each for row in rows) for each in ("ok", "unsupported"))
    extent = f" in {coverage.described(seen)}" if seen else ""
    if wrong:
        message = f"The data is wrong: {listed(wrong)}."
    elif failures and all(each.own_line for each in failures):
        message = "A check failed to run, and the fault may be envmeter's."
    elif failures:
        message = "The environment broke while it was being checked."
    elif not any(row.status == "ok" and row.case["check"] in DATA_CHECKS for row in rows):
        message = "The data was not checked."
    else:
        message = f"No wrong data was found{extent}" + (", but that is partial." if gaps else ".")
    message += f" Hazards: {listed(hazards)}." if hazards else ""
    message += f" {passed} of {counted(len(rows), 'check')} passed"
    message += f", and {skipped} could not run." if skipped else "."
    if wrong and seen:
        message += f" It played {coverage.described(seen)}."
    return Finding(codes.VERDICT, "info", message, headline=True)
