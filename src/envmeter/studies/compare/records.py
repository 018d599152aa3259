"""Compares two saved records of one study, in place of two live targets."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from envmeter import stats
from envmeter.engine import fairness, reports
from envmeter.engine.analysis import Analysis, Samples, listed, metric
from envmeter.engine.timing.pairs import alpha_for
from envmeter.errors import UsageError
from envmeter.model import Code, Finding, Record, Report, Row, Severity, codes, encode, store
from envmeter.studies.compare import verdicts
from envmeter.studies.compare.options import Options

SETTINGS = ("target", "new", "threshold", "gate", "strict")
"""The options that apply to saved records."""
# These facts about the machine differ between any two runs.
_VOLATILE = ("load", "available_mb", "gpu_free_mb")


def compare(base: Path, new: Path, options: Options) -> Report:
    saved = store.read(base), store.read(new)
    sides = reports.from_record(saved[0])[1], reports.from_record(saved[1])[1]
    analysis = _analyse(saved, sides, options.threshold / 100, options.gates)
    analysis.findings = verdicts.enforced(analysis.findings, options.strict)
    settings = {name: getattr(options, name) for name in SETTINGS}
    header = replace(saved[1].header, study="compare", settings=settings)
    return reports.build(Record(header, complete=True), analysis)


def _analyse(
    records: tuple[Record, Record], sides: tuple[Analysis, Analysis], threshold: float, gate: bool
) -> Analysis:
    _check_comparable(records, sides)
    base, new = sides
    names = {"base": str(records[0].path), "new": str(records[1].path)}
    earlier = {json.dumps(samples.case): samples for samples in base.samples}
    pairs = [(earlier[key], s) for s in new.samples if (key := json.dumps(s.case)) in earlier]
    if base.samples and not pairs:
        raise UsageError("The records have no measured case in common. Use the same options.")

    alpha = alpha_for(0, len(pairs), adaptive=False)
    rows, judged = [], []
    for before, after in pairs:
        row, speed = _compared(before, after, threshold, alpha)
        rows.append(Row(names | row.case, metrics=row.metrics, labels=row.labels))
        judged += [speed] if speed else []
    changed = [after.name for (_, after), row in zip(pairs, rows, strict=True) if row.labels]
    faulty = [name for name, side in zip(names, sides, strict=True) if _has_failed_case(side)]
    lost = [
        samples.name
        for samples in base.samples
        if all(samples is not before for before, _ in pairs)
    ]
    lost += sorted(_checks_run(base) - _checks_run(new))
    if faulty:
        findings = [verdicts.failed(f"a case failed in the {faulty[0]} record")]
    elif gate and lost:
        findings = [verdicts.no_verdict(f"the new record lacks {listed(lost)}", gate=True)]
    elif gate and any(case.speed.low is None for case in judged):
        findings = [verdicts.no_verdict("a record has only one round", gate=True)]
    elif judged:
        findings = [verdicts.overall(judged, threshold, gate)]
    else:
        findings = [_changed(changed)] if rows else []
    is_slower = any(case.verdict == "slower" for case in judged)
    if gate and not (faulty or is_slower) and (short := _short_of_evidence(names, sides)):
        findings = [verdicts.no_verdict(short, gate=True)]
    if base.work and new.work:
        findings += verdicts.unfair(fairness.differences(base.work, new.work))
    for name, side in zip(names, sides, strict=True):
        partial = (replace(f, unanswered=False) for f in side.findings if f.code == codes.PARTIAL)
        findings += [replace(f, message=f"In the {name} record: {f.message}") for f in partial]
    findings += [*_other_findings(base, new, gate), _unpaired(records, sides)]
    every = {samples.name for side in sides for samples in side.samples}
    if unmatched := sorted(every - {samples.name for samples, _ in pairs}):
        message = f"Only one record has: {listed(unmatched)}."
        findings.append(Finding(Code("unmatched"), "warning", message))
    return Analysis({"comparison": rows or [Row(dict(names))]}, findings, new.packages)


def _check_comparable(records: tuple[Record, Record], sides: tuple[Analysis, Analysis]) -> None:
    for record, side in zip(records, sides, strict=True):
        if not record.complete:
            raise UsageError(f"The run in {record.path} did not finish. Measure it again.")
        if not any(row.status == "ok" for rows in side.tables.values() for row in rows):
            raise UsageError(f"Nothing was measured in {record.path}: `envmeter report` shows why.")
    base, new = (record.header.study for record in records)
    if base != new:
        raise UsageError(f"A {base} record cannot be compared with a {new} record.")


def _has_failed_case(side: Analysis) -> bool:
    """Whether a measured case failed. Failed checks are compared as findings instead."""
    rows = (row for name, rows in side.tables.items() if name != "checks" for row in rows)
    return bool(side.samples) and any(row.status in ("failed", "timeout") for row in rows)


def _short_of_evidence(names: dict[str, str], sides: tuple[Analysis, Analysis]) -> str | None:
    """Say why a gate cannot pass on these records, if one of them saw too little."""
    for name, side in zip(names, sides, strict=True):
        if any(finding.unanswered for finding in side.findings):
            return f"the {name} record was short of evidence"
        if any("partial" in row.labels for row in side.tables.get("rates", ())):
            return f"the {name} record did not see whole episodes"
    return None


def _checks_run(side: Analysis) -> set[str]:
    """Name the checks that gave an answer, good or bad."""
    rows = (row for row in side.tables.get("checks", ()) if row.status != "unsupported")
    return {" ".join(filter(None, [row.part, *map(str, row.case.values())])) for row in rows}


def _compared(
    before: Samples, after: Samples, threshold: float, alpha: float
) -> tuple[Row, verdicts.Judged | None]:
    positive = min(*before.values, *after.values) > 0
    metrics = {"base_value": before.centre, "new_value": after.centre}
    if after.kind == "reward" or not positive:
        change = stats.difference(before.values, after.values, alpha)
        metrics["difference"] = metric(change, after.unit)
        labels = ("changed",) if change.excludes(0) else ()
        return Row(after.case, metrics=metrics, labels=labels), None

    over, under = (after, before) if after.kind == "rate" else (before, after)
    speed = stats.unpaired_ratio(under.values, over.values, alpha)
    verdict = stats.verdict(speed, threshold)
    if abs(fmean(after.values) - fmean(before.values)) < after.min_change:
        verdict = "same"
    rounds = min(len(before.values), len(after.values))
    row = Row(after.case, metrics={"ratio": metric(speed, "x"), **metrics}, labels=(verdict,))
    return row, verdicts.Judged(after.name, speed, rounds, verdict, alpha)


def _changed(names: list[str]) -> Finding:
    if names:
        message = f"These changed: {listed(names)}."
        return Finding(Code("changed"), "warning", message, headline=True)
    message = "No figure changed by more than chance allows."
    return Finding(Code("unchanged"), "info", message, headline=True)


def _other_findings(base: Analysis, new: Analysis, gate: bool) -> list[Finding]:
    before = {finding.code for finding in base.findings if finding.severity != "info"}
    after = {finding.code for finding in new.findings if finding.severity != "info"}
    old_errors, errors = (
        {finding.code for finding in side.findings if finding.severity == "error"}
        for side in (base, new)
    )
    findings = []
    if appeared := sorted((after - before) | (errors - old_errors)):
        severity: Severity = "error" if gate and errors - old_errors else "warning"
        message = f"These are new, or have become errors: {listed(appeared)}."
        findings.append(Finding(Code("new-findings"), severity, message))
    if gone := sorted(before - after):
        message = f"Only the base record has: {listed(gone)}."
        findings.append(Finding(Code("gone-findings"), "info", message))
    return findings


def _unpaired(records: tuple[Record, Record], sides: tuple[Analysis, Analysis]) -> Finding:
    facts = {
        "machine": [encode(record.header.machine) for record in records],
        "version": [side.packages for side in sides],
        "setting": [record.header.settings for record in records],
    }
    lines = [
        f"{kind} {key}: {json.dumps(base.get(key))} -> {json.dumps(new.get(key))}"
        for kind, (base, new) in facts.items()
        for key in base | new
        if key not in _VOLATILE and base.get(key) != new.get(key)
    ]
    message = (
        "These runs were made at different times, so the comparison is unpaired, and any drift of "
        "the machine between them looks like a change. A live comparison cancels that. "
    )
    message += "They also differ in:" if lines else "Machine, versions and settings are the same."
    return Finding(codes.UNPAIRED, "warning", "\n".join([message, *lines]))
