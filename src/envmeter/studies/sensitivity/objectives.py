"""Splits a record with vectors of rewards into one for each objective, and joins their results."""

from dataclasses import replace

from envmeter.engine.analysis import Analysis
from envmeter.model import Record, Trial
from envmeter.studies.sensitivity.results import ATTEMPT, WALK


def records(record: Record) -> list[Record]:
    """Return a record for each objective, or none if the reward is one number."""
    count = max(map(_objective_count, record.trials), default=0)
    return [
        replace(record, trials=[_with_one_objective(n, trial) for trial in record.trials])
        for n in range(count)
    ]


def joined(analyses: list[Analysis]) -> Analysis:
    """Give each row its objective. A finding that holds for all objectives is made once."""
    result = replace(analyses[0], tables={}, findings=[], samples=[])
    for number, analysis in enumerate(analyses):
        key = {"objective": number}
        for name, rows in analysis.tables.items():
            result.tables.setdefault(name, []).extend(replace(r, case=r.case | key) for r in rows)
        result.samples += [
            replace(samples, case=samples.case | key) for samples in analysis.samples
        ]
        for finding in analysis.findings:
            if not all(finding in other.findings for other in analyses):
                message, case = f"Objective {number}: {finding.message}", (finding.case or {}) | key
                result.findings.append(replace(finding, message=message, case=case))
            elif number == 0:
                result.findings.append(finding)
    return result


def _objective_count(trial: Trial) -> int:
    objectives = (
        trial.data.get("objectives", []) if trial.probe in (ATTEMPT, WALK) and trial.data else []
    )
    return len(objectives) if trial.probe == WALK else max(map(len, objectives), default=0)


def _with_one_objective(number: int, trial: Trial) -> Trial:
    if _objective_count(trial) <= number:
        return trial
    objectives = trial.data["objectives"]
    if trial.probe == WALK:
        return replace(trial, data=objectives[number])
    return replace(
        trial, data=trial.data | {"rewards": [rewards[number] for rewards in objectives]}
    )
