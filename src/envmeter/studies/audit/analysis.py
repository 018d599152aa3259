"""Is it sound, how fast is it, what to use, and what to fix first."""

from dataclasses import replace

from envmeter.engine import parts
from envmeter.engine.analysis import Analysis, failed_row, failure_findings, listed
from envmeter.engine.discovery.plan import PROBE as SURVEY
from envmeter.engine.parts import Part
from envmeter.model import figures
from envmeter.model.record import Record
from envmeter.model.report import Finding, Row
from envmeter.model.trial import Status
from envmeter.studies.check.conditions import CONDITIONS

ORDER = ("check", "startup", "throughput", "profile", "sensitivity")
# These say something about the measurement, or matter only to code that copies environments.
_HARMLESS = (
    "noisy-machine",
    "incomplete",
    "unfair",
    "not-profiled",
    "attempts",
    "lossy-copy",
)
_URGENT = ("memory-leak", "descriptor-leak", "slowdown", "orphans", "reset-stall", "oversubscribed")


def analyse(record: Record) -> Analysis:
    if unbuilt := [each for each in record.of(SURVEY) if each.failure]:
        rows = [failed_row({"study": "all"}, each) for each in unbuilt]
        return Analysis({"studies": rows}, failure_findings([("The target", t) for t in unbuilt]))
    found = sorted(parts.of(record), key=lambda part: ORDER.index(part.name))
    named = {part.name: part for part in found}
    verdict = [
        _sound(named.get("check"), found),
        *_speed(named.get("throughput"), named.get("startup")),
        *_fix_first(found),
    ]
    findings = [replace(each, headline=True) for each in verdict] if found else []
    if cut := [part.name for part in found if part.report and part.stopped]:
        message = f"The time ran out for {listed(cut)}. Raise --budget for the rest."
        findings.append(Finding("out-of-time", "warning", message))
    return parts.combined(Analysis({"studies": list(map(_row, found))}, findings), found)


def _row(part: Part) -> Row:
    key = {"study": part.name}
    if part.report is None:
        assert part.stopped is not None
        return Row(key, "unsupported", error=part.stopped.message)
    rows = [row for rows in part.report.tables.values() for row in rows]
    if any(row.status == "ok" for row in rows):
        return Row(key, labels=("done" if part.report.complete else "cut-short",))
    status: Status = rows[0].status if rows else "timeout"
    return Row(key, status, error=rows[0].error if rows else "it did not get to measure anything")


def _findings(part: Part | None, *codes: str) -> list[Finding]:
    found = part.report.findings if part and part.report else []
    return [each for each in found if not codes or each.code in codes]


def _sound(check: Part | None, found: list[Part]) -> Finding:
    elsewhere = [
        f"{part.name} found {each.code}"
        for part in found
        for each in _findings(part, *(code for code, x in CONDITIONS.items() if x.wrong_data))
        if part is not check
    ]
    if elsewhere and not (check and check.report and check.report.exit_status == 1):
        return Finding("soundness", "info", f"Sound? No: {listed(elsewhere)}.")
    if check is None or check.report is None or not (verdicts := _findings(check, "verdict")):
        return Finding("soundness", "info", "Sound? Unknown: the checks could not run.")
    if any(each.severity == "error" for each in check.report.findings):
        answer = "No."
    elif not check.report.complete:
        answer = "Unknown: not all checks were reached."
    else:
        skipped = any(row.status == "unsupported" for row in check.report.tables["checks"])
        answer = "As far as could be checked." if skipped else "Yes."
    return Finding("soundness", "info", f"Sound? {answer} {verdicts[0].message}")


def _rows(part: Part | None, table: str) -> list[Row]:
    rows = part.report.tables.get(table, []) if part and part.report else []
    return [row for row in rows if row.status == "ok"]


def _speed(throughput: Part | None, startup: Part | None) -> list[Finding]:
    facts = [
        f"{figures.with_margin(row.metrics['steps_per_s'], 'steps/s')} on {row.case['backend']}"
        for row in _rows(throughput, "rates")[:1]
    ]
    facts += [
        f"{figures.with_margin(row.metrics['wall_ms'], 'ms')} to start"
        for row in _rows(startup, "phases")
        if row.case["phase"] == "total"
    ]
    speed = Finding("speed", "info", f"How fast? {', and '.join(facts) or 'Unknown'}.")
    advice = _findings(throughput, "recommendation")
    return [speed, *(replace(each, case=None) for each in advice[:1])]


def _fix_first(found: list[Part]) -> list[Finding]:
    def urgency(pair: tuple[str, Finding]) -> int:
        return 2 if pair[1].severity == "error" else pair[1].code in _URGENT

    faults = [
        (part.name, each)
        for part in found
        for each in _findings(part)
        if each.severity == "error" or (each.severity == "warning" and each.code not in _HARMLESS)
    ]
    checked = any(part.name == "check" and not part.stopped for part in found)
    message = (
        f"Fix first: {'nothing urgent was found' if checked else 'unknown without the checks'}."
    )
    layers = [each.case for part in found for each in _findings(part, "slowest-layer")]
    if faults:
        study, fault = worst = max(faults, key=urgency)
        lead = "Fix first:" if urgency(worst) else f"{message} Have a look at"
        message = f"{lead} {fault.code}, from {study}. " + fault.message.partition("\n")[0]
    elif layers and layers[0]:
        message += f" For speed, start with {layers[0]['layer']}."
    return [Finding("fix-first", "info", message)]
