"""Builds the tables of runs and of budgets, and says whether the suite passed."""

from envmeter.engine import parts
from envmeter.engine.analysis import Analysis
from envmeter.model import Finding, Record, codes
from envmeter.model.figures import counted
from envmeter.studies.suite import verdicts
from envmeter.studies.suite.options import Options


def analyse(record: Record) -> Analysis:
    entries = Options.from_settings(record.header.settings).runs
    by_name = {part.name: part for part in parts.of(record)}
    started = [entry for entry in entries if entry.name in by_name]
    ended = [entry for entry in started if verdicts.has_ended(by_name[entry.name])]
    judged = [verdicts.judge(entry, by_name[entry.name]) for entry in ended]
    passed = sum(not run.errors for run in judged)
    message = f"{passed} of {counted(len(entries), 'run')} passed."
    if resumed_count := sum(p.header.started < record.header.started for p in record.parts):
        message += f" {resumed_count} of them had been measured before --resume."
    if waiting := len(entries) - len(ended):
        message += f" --resume continues with the {waiting} that did not finish."
    verdict = Finding(codes.VERDICT, "error" if waiting else "info", message, headline=True)
    budgets = [row for run in judged for row in run.budgets]
    tables = {"runs": [run.row for run in judged], "budgets": budgets}
    errors = [error for run in judged for error in run.errors]
    return parts.combined(Analysis(tables, [verdict, *errors]), list(by_name.values()))
