"""Builds the `history` table, which follows each figure of a target across records."""

from collections import defaultdict
from dataclasses import replace

from envmeter.engine import parts
from envmeter.engine.analysis import Analysis
from envmeter.model import Code, Finding, Json, Record, Row, codes, figures

MAX_HEADLINES = 6
# Figures of the same name are comparable only if these options are equal.
_DEFINING_OPTIONS = (
    *("mode", "new", "against", "python", "episode", "policy", "policy_ms", "actions", "task"),
    *("reward", "horizon", "trainer", "update", "steps", "task_arg", "base_backend", "new_backend"),
)


def analyse(record: Record) -> Analysis:
    combined = parts.combined(Analysis(), parts.of(record))
    lines: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for leaf, samples in combined.leaves:
        when = {"started": leaf.started, "commit": (leaf.machine["git_commit"] or "")[:8]}
        for each in (one for one in samples if one.main):
            key = {"study": leaf.study, "target": _subject(leaf.settings), "figure": each.name}
            lines[tuple(key.values())].append(Row(key | when, metrics={"value": each.centre}))
    repeated = [rows for rows in lines.values() if len(rows) > 1]
    # A study's first figure is its most basic one: the loop's rate, or the total.
    firsts = {(rows[0].case["study"], rows[0].case["target"]): rows for rows in reversed(repeated)}
    findings = [_trend(rows) for rows in reversed(firsts.values())][:MAX_HEADLINES]
    if repeated:
        message = (
            "These runs were made at different times, so any drift of the machine looks like a "
            "change. `envmeter compare` tests two records, and a live comparison cancels the drift."
        )
        findings.append(Finding(codes.UNPAIRED, "info", message))
    tables = {"history": [row for rows in repeated for row in rows]} | combined.tables
    return replace(combined, tables=tables, findings=findings + combined.findings)


def _subject(settings: dict[str, Json]) -> str:
    defining = {name: settings[name] for name in _DEFINING_OPTIONS if settings.get(name)}
    for name in ("env_arg", "base_arg", "new_arg", "trainer_arg"):
        prefix = "" if name == "env_arg" else f"{name}."
        defining |= {prefix + key: each for key, each in sorted(settings.get(name, {}).items())}
    return " ".join([settings["target"], *(f"{key}={value}" for key, value in defining.items())])


def _trend(rows: list[Row]) -> Finding:
    case, (first, last) = rows[0].case, (rows[at].metrics["value"] for at in (0, -1))
    subject = f"{case['study']} {case['target']}, {case['figure']}"
    change = f"from {figures.with_margin(first)} to {figures.with_margin(last, last.unit)}"
    message = f"{subject}: {change}, over {len(rows)} runs."
    return Finding(Code("history"), "info", message, headline=True)
