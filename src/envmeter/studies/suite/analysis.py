"""The tables of runs and of budgets, and whether the suite passed."""

from envmeter.model.codec import decode
from envmeter.model.figures import counted
from envmeter.model.record import Record
from envmeter.model.report import Finding, Row
from envmeter.studies import parts
from envmeter.studies.parts import Part
from envmeter.studies.reporting import Analysis, listed
from envmeter.studies.suite import budgets
from envmeter.studies.suite.plan import Settings


def analyse(record: Record) -> Analysis:
    entries = decode(Settings, record.header.settings).runs
    found = {part.name: part for part in parts.of(record)}
    runs, limits, findings = [], [], []
    for entry in (each for each in entries if each.name in found):
        part, key = found[entry.name], {"run": entry.name}
        judged = [budgets.judge(entry.name, *each, part.report) for each in entry.budgets.items()]
        limits += [row for row, _ in judged]
        missed = [finding for _, finding in judged if finding]
        findings += missed
        if reason := _fault(part):
            runs.append(Row(key, "failed", error=reason))
            findings.append(Finding("failed", "error", f"{entry.name}: {reason}", key, True))
        else:
            done = "passed" if part.report and part.report.complete else "unfinished"
            runs.append(Row(key, labels=("over-budget" if missed else done,)))
    passed = sum("passed" in row.labels for row in runs)
    message = f"{passed} of {counted(len(entries), 'run')} passed."
    if waiting := len(entries) - len(runs) + sum("unfinished" in row.labels for row in runs):
        message += f" --resume continues with the {waiting} that did not finish."
    verdict = Finding("verdict", "info", message, headline=True)
    own = Analysis({"runs": runs, "budgets": limits}, [verdict, *findings])
    return parts.combined(own, list(found.values()))


def _fault(part: Part) -> str | None:
    if part.report is None:
        return part.stopped.message if part.stopped else None
    if errors := [each.code for each in part.report.findings if each.severity == "error"]:
        return f"it found errors: {listed(errors)}."
    return (
        "nothing could be measured." if part.report.complete and part.report.exit_status else None
    )
