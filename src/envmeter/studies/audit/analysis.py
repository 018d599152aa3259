"""Builds the audit's verdict: is it sound, does it learn, how fast is it, what to fix first."""

from dataclasses import replace

from envmeter.engine import evidence, parts, registry
from envmeter.engine.analysis import Analysis, failed_row, failure_findings, listed, was_not_tried
from envmeter.engine.discovery.analysis import discoveries_of
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.parts import Part
from envmeter.model import Code, Finding, Record, Row, Status, codes, figures
from envmeter.options.command_line import repeat_command
from envmeter.studies.audit.options import Options

SOUNDNESS = Code("soundness")
ORDER = ("check", "reward", "startup", "throughput", "profile", "sensitivity", "grader")
_CAVEATS = (
    codes.NOISY_MACHINE,
    codes.INCOMPLETE,
    codes.UNFAIR,
    codes.NOT_PROFILED,
    codes.ATTEMPTS,
    codes.PARTIAL,
    codes.OUT_OF_TIME,
)
# Caveats are about the measurement, and a lossy copy matters only to code that copies environments.
_HARMLESS = (*_CAVEATS, codes.LOSSY_COPY)
_LEAKS = (
    codes.MEMORY_LEAK,
    codes.DESCRIPTOR_LEAK,
    codes.THREAD_LEAK,
    codes.SLOWDOWN,
    codes.ORPHANS,
)
_WASTE = (codes.RESET_STALL, codes.OVERSUBSCRIBED, codes.QUEUEING, codes.STRAGGLERS)
_URGENT = (*_LEAKS, *_WASTE, codes.ERROR_REPLIES)


def analyse(record: Record) -> Analysis:
    if unbuilt := [trial for trial in record.of(DISCOVERY) if trial.failure]:
        rows = [failed_row({"study": "all"}, trial) for trial in unbuilt]
        return Analysis({"studies": rows}, failure_findings([("The target", t) for t in unbuilt]))
    budget_s = Options.from_settings(record.header.settings).budget
    with evidence.sharing_budget(budget_s):
        studies = sorted(parts.of(record), key=lambda part: ORDER.index(part.name))
    studies = _with_one_cause(studies)
    named = {part.name: part for part in studies}
    verdict = [
        _soundness(named.get("check"), studies),
        *_learning(named.get("reward")),
        *_speed(named.get("throughput"), named.get("startup"), record),
        *_fix_first(studies),
    ]
    verdict += _next_step(record, named.get("check"))
    findings = [replace(finding, headline=True) for finding in verdict] if studies else []
    if cut := [part.name for part in studies if part.report and not part.report.complete]:
        larger = evidence.larger_budget(budget_s)
        message = f"The time ran out for {listed(cut)}. Try {larger}, or run that study alone."
        findings.append(Finding(codes.OUT_OF_TIME, "warning", message))
    return parts.combined(Analysis({"studies": list(map(_row, studies))}, findings), studies)


def _with_one_cause(studies: list[Part]) -> list[Part]:
    """Once the checks have named why play does not repeat, another study's warning is a note."""
    if not any(_findings(part, *codes.UNREPEATABLE) for part in studies if part.name == "check"):
        return studies

    def quieted(part: Part) -> Part:
        if part.name == "check" or part.report is None:
            return part
        findings = [
            replace(finding, severity="info") if finding.code == codes.NONDETERMINISTIC else finding
            for finding in part.report.findings
        ]
        return replace(part, report=replace(part.report, findings=findings))

    return list(map(quieted, studies))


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


def _findings(part: Part | None, *wanted: Code) -> list[Finding]:
    findings = part.report.findings if part and part.report else []
    return [finding for finding in findings if not wanted or finding.code in wanted]


def _has_verdict(check: Part | None) -> bool:
    return bool(check and check.report and check.report.exit_status != 3)


def _soundness(check: Part | None, studies: list[Part]) -> Finding:
    """Answer whether the data is sound. Without the checks' own pass, the audit has none."""
    others = (part for part in studies if part is not check)
    wrong = [
        f"{part.name} found {finding.code}"
        for part in others
        for finding in _findings(part, *codes.WRONG_DATA)
        if finding.severity != "info"
    ]
    grader = next((part for part in studies if part.name == "grader"), None)
    wrong += [f"grader found {f.code}" for f in _findings(grader) if f.severity == "error"]
    verdict = " ".join(finding.message for finding in _findings(check, codes.VERDICT))
    if check and check.report and check.report.exit_status == 1:
        answer = f"No. {verdict}"
    elif wrong and any(f.severity == "error" for part in studies for f in _findings(part)):
        answer = f"No: {listed(wrong)}."
    elif wrong:
        return evidence.no_pass(SOUNDNESS, f"Sound? In doubt: {listed(wrong)}. {verdict}")
    elif grader and _has_verdict(check) and not _has_verdict(grader):
        why = [finding.message for finding in _findings(grader) if finding.unanswered][:1]
        return evidence.no_pass(
            SOUNDNESS, " ".join(["Sound? Unknown: grader has no verdict.", *why])
        )
    elif check and check.report and _has_verdict(check):
        skipped = any(map(was_not_tried, check.report.tables["checks"]))
        unseen = skipped or _findings(check, codes.PARTIAL)
        answer = f"{'As far as could be checked.' if unseen else 'Yes.'} {verdict}"
    else:
        why = [finding.message for finding in _findings(check) if finding.unanswered][:1]
        return evidence.no_pass(
            SOUNDNESS, " ".join(["Sound? Unknown.", verdict or "The checks could not run.", *why])
        )
    return Finding(SOUNDNESS, "info", f"Sound? {answer}")


def _learning(reward: Part | None) -> list[Finding]:
    """Answer whether an agent would learn the task. A search that cannot run says nothing."""
    headlines = [finding for finding in _findings(reward) if finding.headline]
    if errors := [finding for finding in headlines if finding.severity == "error"]:
        answer = f"Not what was meant: {errors[0].code}. {errors[0].first_sentence}"
    elif any(finding.unanswered for finding in headlines):
        answer = "Unknown, since the budget cut the search short. `envmeter reward` takes longer."
    elif headlines:
        lead = "Yes." if headlines[0].code == codes.LEARNABLE else "Not shown."
        answer = f"{lead} {headlines[0].first_sentence}"
    else:
        return []
    return [Finding(codes.LEARNING, "info", f"Does it learn? {answer}")]


def _rows(part: Part | None, table: str) -> list[Row]:
    rows = part.report.tables.get(table, []) if part and part.report else []
    return [row for row in rows if row.status == "ok"]


def plain_rate(rates: list[Row]) -> Row | None:
    """Return the baseline's row. A simulator has none, and is given at its largest size."""
    is_simulator = all(row.case["backend"] == "native" for row in rates)
    return next(iter(rates[::-1] if is_simulator else rates), None)


def _speed(throughput: Part | None, startup: Part | None, record: Record) -> list[Finding]:
    facts, rates, discovery = [], _rows(throughput, "rates"), discoveries_of(record).get(None)
    is_simulator = discovery and discovery.identity.is_simulator
    if row := plain_rate(rates):
        rate = figures.with_margin(row.metrics["steps_per_s"], "steps/s")
        where = f"with {row.case['envs']:,} rows" if is_simulator else f"on {row.case['backend']}"
        facts.append(f"{rate} {where}")
    for row in _rows(startup, "phases"):
        if row.case["phase"] == "total":
            facts.append(f"{figures.with_margin(row.metrics['wall_ms'], 'ms')} to start")
    if discovery and discovery.keeps_process:
        facts.append(f"about {figures.duration(discovery.building_s)} to start")
    speed = Finding(Code("speed"), "info", f"How fast? {', and '.join(facts) or 'Unknown'}.")
    if not rates and _findings(throughput, codes.OUT_OF_TIME):
        speed = evidence.no_pass(
            speed.code, f"{speed.message} The budget ran out before a rate was measured."
        )
    advice = _findings(throughput, codes.RECOMMENDATION)[:1]
    if _findings(throughput, codes.PARTIAL):
        message = (
            "Partial: some rates do not cover whole episodes. `envmeter throughput` says more."
        )
        advice.append(Finding(codes.PARTIAL, "warning", message))
    return [speed, *(replace(finding, case=None) for finding in advice)]


def _fix_first(studies: list[Part]) -> list[Finding]:
    def urgency(pair: tuple[str, Finding]) -> int:
        study, finding = pair
        is_urgent = finding.code in _URGENT or (
            study != "check" and finding.code in codes.WRONG_DATA
        )
        return 2 if finding.severity == "error" else int(is_urgent)

    faults = [
        (part.name, finding)
        for part in studies
        for finding in _findings(part)
        if finding.severity == "error"
        or (finding.severity == "warning" and finding.code not in _HARMLESS)
    ]
    checked = any(part.name == "check" and _has_verdict(part) for part in studies)
    default = "nothing urgent was found" if checked else "unknown, since the checks have no verdict"
    message = f"Fix first: {default}."
    profile = next((part for part in studies if part.name == "profile"), None)
    if faults:
        study, fault = worst = max(faults, key=urgency)
        lead = "Fix first:" if urgency(worst) else f"{message} Have a look at"
        message = f"{lead} {fault.code}, from {study}. {fault.message}"
    elif lines := _rows(profile, "lines"):
        line, share = lines[0].case, figures.percent(lines[0].metrics["share"].value or 0.0)
        message += f" For speed, start with {line['function']}. This line takes {share} of a step:"
        message += f"\n{line['file']}:{line['line']}: {line['source']}"
    elif functions := _rows(profile, "functions"):
        own_ms = [row.metrics["own_ms"].value or 0.0 for row in functions]
        share = figures.percent(own_ms[0] / (sum(own_ms) or 1))
        name = functions[0].case["function"]
        message += f" For speed, start with {name}: {share} of the time in the hot functions."
    return [Finding(Code("fix-first"), "info", message)]


def _next_step(record: Record, check: Part | None) -> list[Finding]:
    """Point to the command that sees what an audit cannot. Older records were made without."""
    identity = next((discovery.identity for discovery in discoveries_of(record).values()), None)
    if identity is None or "trajectories" not in record.header.settings:
        return []

    def command(study: str) -> str:
        settings = record.header.settings | {"budget": None}
        return repeat_command(study, registry.options_model(study).from_settings(settings))

    if identity.is_server:
        advice = f"see how many sessions it carries.\n{command('load')} --think 2,15"
    elif "text" in (identity.work.action or "").lower() and not record.header.settings.get(
        "dataset"
    ):
        advice = f"see whether its reward can be had for free.\n{command('grader')}"
    elif _findings(check, codes.PARTIAL):
        advice = f"run check alone, with a --policy if it is still partial.\n{command('check')}"
    else:
        advice = "see whether it is the limit of your training.\nenvmeter watch -- python train.py"
    return [Finding(codes.NEXT, "info", f"Next: {advice}")]
