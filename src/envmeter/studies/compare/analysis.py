"""Builds the `comparison` table and the verdict from a live run of two sides."""

import json
from dataclasses import replace

from envmeter import stats
from envmeter.engine import analysis
from envmeter.engine.analysis import Analysis, Samples, failed_row, listed, metric
from envmeter.engine.checkout import PROBE as CHECKOUT
from envmeter.engine.checkout import ImportProof
from envmeter.engine.discovery.analysis import discoveries_of
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.timing import caveats, coverage
from envmeter.engine.timing.series import Series, collect, schedule_of
from envmeter.model import Code, Finding, Json, Record, Row, decode
from envmeter.model.figures import counted
from envmeter.studies.compare import verdicts
from envmeter.studies.compare.options import SIDES, Options
from envmeter.studies.compare.pairs import alpha_for, pairs_of


def analyse(record: Record) -> Analysis:
    options, discoveries = Options.from_settings(record.header.settings), discoveries_of(record)
    all_series, names = collect(record, discoveries), _names(options)
    result = Analysis({"comparison": []})
    failed = [(f"The {t.case.side} side", t) for t in record.of(DISCOVERY) if t.failure]
    key = {**names, "backend": "loop", "workers": 1, "envs": 1}
    result.tables["comparison"] += [failed_row(key, trial) for _, trial in failed]
    failed += [(each.case.label, each.failed) for each in all_series if each.failed]

    pairs, schedule, threshold = pairs_of(all_series), schedule_of(record), options.threshold / 100
    judged, differences = [], []
    for sides in pairs:
        key, shared = {**names, **_key(sides)}, sides[0].rounds_with(sides[-1])
        alpha = alpha_for(len(shared), len(pairs), schedule.adaptive)
        if trial := next((each.failed for each in sides if each.failed), None):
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
            ratios = [new.rounds[number].rate / base.rounds[number].rate for number in shared]
            result.samples.append(Samples(_key(sides), ratios, "x", "rate"))

    timed = [each for each in all_series if not each.failed] if judged else []
    faults = analysis.failure_findings(failed)
    if faults:
        result.findings += [verdicts.no_verdict("a side failed", error=True), *faults]
    elif not record.complete:
        result.findings.append(verdicts.no_verdict("the run did not finish", error=options.gates))
    elif not judged or (options.gates and len(judged) < len(pairs)):
        reason = "a side cannot run with those options"
        result.findings.append(verdicts.no_verdict(reason, error=options.gates))
    else:
        overall = verdicts.overall(judged, threshold, options.gates, schedule)
        result.findings.append(replace(overall, message=f"{overall.message} {_seen(timed)}"))
    result.findings += verdicts.unfair(differences)
    if partial := [each for each in timed if each.partial]:
        fixed = bool(options.steps or options.episodes)
        result.findings.append(coverage.partial(partial, timed, schedule.budget_s, fixed))
    result.findings = verdicts.enforced(result.findings, options.strict)
    for trial in record.of(CHECKOUT):
        result.findings.append(_import_proof(decode(ImportProof, trial.data), options.against))
    result.findings += caveats.of(timed, record, absolute=False)
    packages = {side: each.identity.packages or {} for side, each in discoveries.items()}
    result.packages = _packages(packages.get("base", {}), packages.get("new", {}))
    return result


def _seen(timed: list[Series]) -> str:
    base, new = (coverage.seen([s for s in timed if s.case.side == side]) for side in SIDES)
    if base == new:
        return f"Each side played {base}."
    return f"The base played {base}; the new side, {new}."


def _key(sides: list[Series]) -> dict[str, Json]:
    cases = [each.case for each in sides]
    backend = " -> ".join(dict.fromkeys(case.backend for case in cases))
    workers, envs = max(case.workers for case in cases), max(case.envs for case in cases)
    return {"backend": backend, "workers": workers, "envs": envs}


def _row(key: dict[str, Json], base: Series, new: Series, speed: stats.Estimate) -> Row:
    values = {"base_value": base.rate, "new_value": new.rate}
    metrics = {name: metric(rate, "steps/s") for name, rate in values.items()}
    return Row(key, metrics={"ratio": metric(speed, "x"), **metrics})


def _names(options: Options) -> dict[str, str]:
    """Name each side by its target, adding the options that differ if the targets are the same."""
    names = {side: options.side(side).address for side in SIDES}
    if names["base"] != names["new"]:
        return names
    for side in SIDES:
        arguments = getattr(options, f"{side}_arg")
        marks: list[str | None] = [f"{key}={json.dumps(each)}" for key, each in arguments.items()]
        marks += [getattr(options, f"{side}_python"), options.against if side == "base" else None]
        if mark := ", ".join(filter(None, marks)):
            names[side] += f" ({mark})"
    return names


def _import_proof(proof: ImportProof, against: str | None) -> Finding:
    message = (
        f"The base side imported {counted(len(proof.base_files), 'file')} from a copy of "
        f"{against} ({proof.commit[:8]}), and the new side {len(proof.new_files)} "
        f"from the working tree: {listed(proof.new_files, 5)}."
    )
    return Finding(Code("own-code"), "info", message)


def _packages(base: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    versions = {name: dict.fromkeys([base.get(name), new.get(name)]) for name in base | new}
    return {name: " -> ".join(filter(None, found)) for name, found in versions.items()}
