"""Builds the `checks` table, and a finding with evidence and a remedy for each fault."""

from dataclasses import replace

from envmeter.engine import endings, evidence
from envmeter.engine.analysis import (
    DOES_NOT_APPLY,
    Analysis,
    failed_row,
    failure_findings,
    listed,
    was_not_tried,
)
from envmeter.engine.discovery.analysis import discoveries_of, unseen_work, with_identity
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.model import Code, Failure, Finding, Record, Row, Severity, codes, decode
from envmeter.model.coverage import Coverage
from envmeter.model.figures import counted
from envmeter.options.command_line import repeat_command
from envmeter.studies.check import coverage, ranking
from envmeter.studies.check.catalog import CHECK_NAMES, DATA_CHECKS, WATCHERS
from envmeter.studies.check.options import Options
from envmeter.studies.check.remedies import REMEDIES
from envmeter.studies.check.results import COVERAGE, PROBE, SKILLED_COVERAGE, PlayCoverage, Result


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    unbuilt = [trial for trial in record.of(DISCOVERY) if trial.failure]
    rows = [failed_row({"check": "build"}, trial) for trial in unbuilt]
    failed = [("The target", trial) for trial in unbuilt]
    findings: list[Finding] = []
    results: dict[str, Result] = {}
    for trial in record.of(PROBE):
        if trial.failure:
            rows.append(failed_row({"check": trial.key}, trial))
            failed.append((trial.key, trial))
        else:
            results[trial.key] = result = decode(Result, trial.data)
            rows.append(_row(trial.key, result))

    results = ranking.ranked(results)
    for name, result in results.items():
        findings += _findings(name, result, ranking.cause_of(result, results), options)
    findings += failure_findings(failed)
    if not failed:  # Or the search met the same fault.
        findings += endings.without_skill(record)
    tables = {"checks": rows}
    seen = next((decode(PlayCoverage, trial.data) for trial in record.of(COVERAGE)), None)
    if rows and not unbuilt:
        plays: dict[str, Coverage] = {options.play.player_name: seen} if seen else {}
        for trial in record.of(SKILLED_COVERAGE):
            plays[endings.SKILLED] = decode(PlayCoverage, trial.data)
        gaps = _gaps(record, rows, results, seen, options) + coverage.unrewarded(plays, options)
        failures = [t.failure for _, t in failed if t.failure and t.status != "unsupported"]
        has_broken = any(finding.code == codes.FAILED for finding in findings)
        verdict = _verdict(rows, results, plays, gaps, failures, has_broken=has_broken)
        findings += [verdict, *gaps]
        notes = list(discoveries_of(record)[None].identity.notes)
        notes += [f"Plays were not compared in {listed(options.ignore)}."] if options.ignore else []
        findings += [Finding(codes.METHOD, "info", note) for note in notes]
        # Building counts as a check, so a run in which all the others fail still has a result.
        rows.insert(0, Row({"check": "build"}, labels=("passed",)))
        tables |= {"coverage": [coverage.row(seen)], "endings": endings.rows(plays)} if seen else {}
    return with_identity(Analysis(tables, findings), record)


def _row(name: str, result: Result) -> Row:
    key = {"check": name}
    if result.condition:
        error = result.evidence.partition("\n")[0]
        return Row(key, "failed", error=error, labels=(result.condition,))
    if result.skipped:
        labels = () if result.applies else (DOES_NOT_APPLY,)
        return Row(key, "unsupported", error=result.skipped, labels=labels)
    return Row(key, labels=("passed", "partial") if result.cut_short else ("passed",))


def _findings(name: str, result: Result, cause: Code | None, options: Options) -> list[Finding]:
    """Make a check's advice, and the finding for its fault with the command that repeats it."""
    key = {"check": name}
    findings = [Finding(Code("advice"), "info", advice, key) for advice in result.advice]
    findings += [Finding(note.code, "info", note.text, key) for note in result.notes]
    if result.condition is None:
        return findings
    first_line, newline, more = result.evidence.partition("\n")
    if cause:
        message = f"{first_line} That follows from {cause}."
        return [*findings, Finding(result.condition, "info", message, key)]
    severity: Severity = "error" if ranking.is_wrong_data(result) or options.strict else "warning"
    remedy = result.remedy or REMEDIES[result.condition]
    if result.policy:
        first_line += " Only a searched policy got there."
        options = replace(options, policy=result.policy)
    command = repeat_command(
        "check", replace(options, only=(name,), budget=evidence.given_budget(options.budget))
    )
    message = f"{first_line} {remedy}\n{command}{newline}{more}"
    return [*findings, Finding(result.condition, severity, message, key)]


def _gaps(
    record: Record,
    rows: list[Row],
    results: dict[str, Result],
    seen: PlayCoverage | None,
    options: Options,
) -> list[Finding]:
    """List what the checks did not see, and say of each whether it forbids a pass."""
    wanted, done = options.only or CHECK_NAMES, {row.case["check"] for row in rows}
    cut_short = [name for name, result in results.items() if result.cut_short]
    cut_short += [] if record.complete else [name for name in wanted if name not in done]
    gaps = coverage.gaps(seen, cut_short, options)
    for reason in dict.fromkeys(r.skipped for r in results.values() if r.unanswered):
        gaps.append(evidence.no_pass(codes.PARTIAL, f"Partial: {reason}."))
    telling = [row for row in rows if row.case["check"] in DATA_CHECKS] or rows
    unplayed = [row for row in rows if row.case["check"] in WATCHERS and seen is None]
    for group in (telling, unplayed):
        is_unexplained = not any(gap.unanswered for gap in gaps)
        if group and is_unexplained and all(row.status == "unsupported" for row in group):
            message = f"Partial: the checks could not run: {str(group[0].error).rstrip('.')}."
            gaps.append(evidence.no_pass(codes.PARTIAL, message))
    return gaps + unseen_work(discoveries_of(record)[None].identity)


def _verdict(
    rows: list[Row],
    results: dict[str, Result],
    plays: dict[str, Coverage],
    gaps: list[Finding],
    failures: list[Failure],
    *,
    has_broken: bool,
) -> Finding:
    seen = next(iter(plays.values()), None)
    faults = [r for r in results.values() if r.condition and not ranking.cause_of(r, results)]
    wrong = [str(fault.condition) for fault in faults if ranking.is_wrong_data(fault)]
    hazards = [str(fault.condition) for fault in faults if fault.condition not in wrong]
    extent = f" in {evidence.described(seen)}" if seen else ""
    checked = {row.case["check"] for row in rows if row.status == "ok"}
    checked |= {name for name, result in results.items() if result.condition}
    if wrong:
        message = f"The data is wrong: {listed(wrong)}."
        message += f" It played {evidence.described(seen)}." if seen else ""
    elif failures and all(failure.own_line for failure in failures):
        message = "A check failed to run, and the fault may be envmeter's."
    elif failures or has_broken:
        message = "The environment broke while it was being checked."
    elif checked.isdisjoint(DATA_CHECKS):
        message = "The data was not checked."
    elif any(gap.unanswered for gap in gaps):
        message = f"There is no verdict: no wrong data was found{extent}, but that is partial."
    else:
        message = f"No wrong data was found{extent}" + (", but that is partial." if gaps else ".")
        message += f" {evidence.reach(seen.episodes, 'a fault')}" if seen else ""
        message += endings.described(plays)
    message += f" Hazards: {listed(hazards)}." if hazards else ""
    message += f" {counted(sum(row.status == 'ok' for row in rows), 'check')} passed"
    needless = sum(DOES_NOT_APPLY in row.labels for row in rows)
    message += (
        f", and {needless} {'does' if needless == 1 else 'do'} not apply." if needless else "."
    )
    if untried := [row.case["check"] for row in rows if was_not_tried(row)]:
        message += f" These were not tried: {listed(untried, 21)}."
    return Finding(codes.VERDICT, "info", message, headline=True)
