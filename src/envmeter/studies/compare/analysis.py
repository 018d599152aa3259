"""Builds the `comparison` table and the verdict from a live run of two sides."""

from dataclasses import replace

from envmeter import stats
from envmeter.engine import analysis
from envmeter.engine.analysis import Analysis, Samples, failed_row, metric
from envmeter.engine.cause import analysis as cause
from envmeter.engine.checkout.results import own_code
from envmeter.engine.discovery.analysis import discoveries_of, packages_of_sides
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.sides import SIDES
from envmeter.engine.timing import caveats, coverage
from envmeter.engine.timing.pairs import alpha_for, pairs_of
from envmeter.engine.timing.series import Series, collect, schedule_of
from envmeter.model import Json, Record, Row
from envmeter.studies.compare import data, verdicts
from envmeter.studies.compare.options import Options


def analyse(record: Record) -> Analysis:
    options, discoveries = Options.from_settings(record.header.settings), discoveries_of(record)
    all_series, names = collect(record, discoveries), options.names()
    result = Analysis({"comparison": []})
    failed = [(f"The {t.case.side} side", t) for t in record.of(DISCOVERY) if t.failure]
    key = {**names, "backend": "loop", "workers": 1, "envs": 1}
    result.tables["comparison"] += [failed_row(key, trial) for _, trial in failed]
    failed += [(series.case.label, series.failed) for series in all_series if series.failed]

    pairs, schedule, threshold = pairs_of(all_series), schedule_of(record), options.threshold / 100
    judged, differences = [], []
    for sides in pairs:
        key, shared = {**names, **_key(sides)}, sides[0].rounds_with(sides[-1])
        alpha = alpha_for(len(shared), len(pairs), schedule.adaptive)
        if trial := next((series.failed for series in sides if series.failed), None):
            result.tables["comparison"].append(failed_row(key, trial))
        elif len(sides) == 2 and (speed := sides[1].speedup_over(sides[0], alpha)):
            base, new = sides
            verdict = stats.verdict(speed, threshold)
            label = replace(new.case, side=None).label
            judged.append(verdicts.Judged(label, speed, len(shared), verdict, alpha))
            differences += (own := new.differences_from(base))
            cut = base.partial or new.partial
            labels = analysis.labels_where(
                {verdict: record.complete, "unfair": own, "partial": cut}
            )
            result.tables["comparison"].append(replace(_row(key, base, new, speed), labels=labels))
            result.samples.append(Samples(_key(sides), new.ratios_over(base), "x", "rate"))

    timed = [series for series in all_series if not series.failed] if judged else []
    faults = analysis.failure_findings(failed)
    if faults:
        result.findings += [verdicts.failed("a side failed"), *faults]
    elif not record.complete:
        result.findings.append(verdicts.no_verdict("the run did not finish", gate=options.gates))
    elif not judged or (options.gates and len(judged) < len(pairs)):
        reason = "a side cannot run with those options"
        result.findings.append(verdicts.no_verdict(reason, gate=options.gates))
    else:
        overall = verdicts.overall(judged, threshold, options.gates, schedule)
        if options.gates and overall.code != "slower" and any(series.partial for series in timed):
            overall = verdicts.no_verdict("whole episodes were not seen", gate=True)
        result.findings.append(replace(overall, message=f"{overall.message} {_seen(timed)}"))
    result.findings += verdicts.unfair(differences)
    if partial := [series for series in timed if series.partial]:
        fixed = bool(options.steps or options.episodes)
        result.findings.append(coverage.partial(partial, timed, schedule.budget_s, fixed))
    if judged:
        result.findings = data.beside_verdict(result.findings, record)
    result.findings = verdicts.enforced(result.findings, options.strict)
    if traced := cause.of(record):
        result.tables |= traced.tables
        result.findings += traced.findings
    result.findings += own_code(record) + caveats.of(timed, record, absolute=False)
    result.packages = packages_of_sides(record)
    return result


def _seen(timed: list[Series]) -> str:
    base, new = (coverage.seen([s for s in timed if s.case.side == side]) for side in SIDES)
    if base == new:
        return f"Each side played {base}."
    return f"The base played {base}; the new side, {new}."


def _key(sides: list[Series]) -> dict[str, Json]:
    cases = [series.case for series in sides]
    backend = " -> ".join(dict.fromkeys(case.backend for case in cases))
    workers, envs = max(case.workers for case in cases), max(case.envs for case in cases)
    return {"backend": backend, "workers": workers, "envs": envs}


def _row(key: dict[str, Json], base: Series, new: Series, speed: stats.Estimate) -> Row:
    values = {"base_value": base.rate, "new_value": new.rate}
    metrics = {name: metric(rate, "steps/s") for name, rate in values.items()}
    return Row(key, metrics={"ratio": metric(speed, "x"), **metrics})
