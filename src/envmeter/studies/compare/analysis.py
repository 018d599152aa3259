"""The `comparison` table of two live sides, and its verdict."""

import json
from dataclasses import replace

from envmeter import stats
from envmeter.engine.analysis import (
    Analysis,
    Samples,
    failed_row,
    failure_findings,
    labels_where,
    listed,
    metric,
)
from envmeter.engine.checkout import PROBE as CHECKOUT
from envmeter.engine.checkout import ImportProof
from envmeter.engine.discovery.analysis import discoveries_of
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.timing import caveats
from envmeter.engine.timing.series import Series, collect
from envmeter.model import Code, Finding, Json, Record, Row, decode
from envmeter.model.figures import counted
from envmeter.studies.compare import verdicts
from envmeter.studies.compare.options import SIDES, Options


def analyse(record: Record) -> Analysis:
    options, discoveries = Options.from_settings(record.header.settings), discoveries_of(record)
    everything, names = collect(record, discoveries), _names(options)
    result = Analysis({"comparison": []})
    failed = [(f"The {t.case.side} side", t) for t in record.of(DISCOVERY) if t.failure]
    key = {**names, "backend": "loop", "workers": 1, "envs": 1}
    result.tables["comparison"] += [failed_row(key, trial) for _, trial in failed]
    failed += [(each.case.label, each.failed) for each in everything if each.failed]

    pairs = _pairs(everything)
    alpha, threshold = verdicts.corrected_alpha(len(pairs)), options.threshold / 100
    judged, differences = [], []
    for sides in pairs:
        key = {**names, **_key(sides)}
        if trial := next((each.failed for each in sides if each.failed), None):
            result.tables["comparison"].append(failed_row(key, trial))
        elif len(sides) == 2 and (speed := sides[1].against(sides[0], alpha)):
            base, new = sides
            verdict = stats.verdict(speed, threshold)
            judged.append(verdicts.Judged(_label(new), speed, len(new.rounds), verdict))
            differences += (own := new.differences_from(base))
            labels = labels_where({verdict: record.complete, "unfair": bool(own)})
            result.tables["comparison"].append(replace(_row(key, base, new, speed), labels=labels))
            ratios = [
                new.rounds[n].rate / base.rounds[n].rate for n in new.rounds if n in base.rounds
            ]
            result.samples.append(Samples(_key(sides), ratios, "x", "rate"))

    faults = failure_findings(failed)
    if faults:
        result.findings += [verdicts.no_verdict("a side failed", error=True), *faults]
    elif not record.complete:
        result.findings.append(verdicts.no_verdict("the run did not finish", error=options.gate))
    elif not judged or (options.gate and len(judged) < len(pairs)):
        result.findings.append(
            verdicts.no_verdict("a side cannot run that way", error=options.gate)
        )
    else:
        result.findings.append(verdicts.overall(judged, threshold, options.gate))
    timed = [each for each in everything if not each.failed] if judged else []
    result.findings += [*verdicts.unfair(differences), *_proof(record, options)]
    result.findings += caveats.of(timed, record.header.machine, absolute=False)
    result.packages = _packages(
        {side: each.identity.packages or {} for side, each in discoveries.items()}
    )
    return result


def _pairs(everything: list[Series]) -> list[list[Series]]:
    """Base first. A side is missing where its counterpart was ruled out before timing."""
    numbered: dict[int, list[Series]] = {}
    for series in sorted(everything, key=lambda each: each.case.side != "base"):
        for number in series.case.pairs:
            numbered.setdefault(number, []).append(series)
    return [numbered[number] for number in sorted(numbered)]


def _key(sides: list[Series]) -> dict[str, Json]:
    cases = [each.case for each in sides]
    return {
        "backend": " -> ".join(dict.fromkeys(case.backend for case in cases)),
        "workers": max(case.workers for case in cases),
        "envs": max(case.envs for case in cases),
    }


def _label(series: Series) -> str:
    return replace(series.case, side=None).label


def _row(key: dict[str, Json], base: Series, new: Series, speed: stats.Estimate) -> Row:
    values = {"base_value": base.rate, "new_value": new.rate}
    metrics = {name: metric(rate, "steps/s") for name, rate in values.items()}
    return Row(key, metrics={"ratio": metric(speed, "x"), **metrics})


def _names(options: Options) -> dict[str, str]:
    """Each side's target; where that is the same, with whatever sets the side apart."""
    names = {side: options.side(side).address for side in SIDES}
    if names["base"] != names["new"]:
        return names
    for side in SIDES:
        marks: list[str | None] = [
            f"{k}={json.dumps(v)}" for k, v in getattr(options, f"{side}_arg").items()
        ]
        marks += [getattr(options, f"{side}_python"), options.against if side == "base" else None]
        if mark := ", ".join(filter(None, marks)):
            names[side] += f" ({mark})"
    return names


def _proof(record: Record, options: Options) -> list[Finding]:
    return [
        Finding(
            Code("own-code"),
            "info",
            f"The base side imported {counted(len(proof.base_files), 'file')} from a copy of "
            f"{options.against} ({proof.commit[:8]}), and the new side {len(proof.new_files)} "
            f"from the working tree: {listed(proof.new_files, 5)}.",
        )
        for proof in (decode(ImportProof, trial.data) for trial in record.of(CHECKOUT))
    ]


def _packages(sides: dict[str | None, dict[str, str]]) -> dict[str, str]:
    base, new = sides.get("base", {}), sides.get("new", {})
    versions = {name: dict.fromkeys([base.get(name), new.get(name)]) for name in base | new}
    return {name: " -> ".join(filter(None, found)) for name, found in versions.items()}
