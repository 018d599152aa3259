"""Builds the tables of runs and of budgets, and says whether the suite passed."""

from envmeter.engine import parts
from envmeter.engine.analysis import Analysis
from envmeter.model import Finding, Record, codes
from envmeter.model.figures import counted
from envmeter.studies.suite import verdicts
from envmeter.studies.suite.options import Options


def analyse(record: Record) -> Analysis:
    entries = Options.from_settings(record.header.settings).runs
    found = {part.name: part for part in parts.of(record)}
    started = [entry for entry in entries if entry.name in found]
    ended = [entry for entry in started if verdicts.has_ended(found[entry.name])]
    judged = [verdicts.judge(entry, found[entry.name]) for entry in ended]
    passed = sum(not each.errors for each in judged)
    message = f"{passed} of {counted(len(entries), 'run')} passed."
    if kept := sum(p.header.started < record.header.started for p in record.parts):
        message += f" {kept} of them had been measured before --resume."
    if waiting := len(entries) - len(ended):
        message += f" --resume continues with the {waiting} that did not finish."
    verdict = Finding(codes.VERDICT, "error" if waiting else "info", message, headline=True)
    budgets = [row for each in judged for row in each.budgets]
    tables = {"runs": [each.row for each in judged], "budgets": budgets}
    errors = [error for each in judged for error in each.errors]
    return parts.combined(Analysis(tables, [verdict, *errors]), list(found.values()))
