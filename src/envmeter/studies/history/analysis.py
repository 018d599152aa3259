"""Builds the `history` table, which follows each figure of a target across records."""

from collections import defaultdict
from dataclasses import replace

from envmeter.engine import parts
from envmeter.engine.analysis import Analysis
from envmeter.engine.identity import settings
from envmeter.model import Code, Finding, Record, Report, Row, codes, figures

MAX_HEADLINES = 6


def analyse(record: Record) -> Analysis:
    combined = parts.combined(Analysis(), parts.of(record))
    lines: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for leaf, samples in combined.leaves:
        subject = _subject(leaf)
        when = {"started": leaf.started, "commit": (leaf.machine["git_commit"] or "")[:8]}
        for sample in (sample for sample in samples if sample.main):
            key = {"study": leaf.study, "target": subject, "figure": sample.name}
            lines[tuple(key.values())].append(Row(key | when, metrics={"value": sample.centre}))
    repeated = [rows for rows in lines.values() if len(rows) > 1]
    # A study's first figure is its most basic one: a single environment's rate, or the total.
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


def _subject(report: Report) -> str:
    """Name a run by its defining options, but not its commit, so that a history spans commits."""
    defining, words = settings.defining(report.study, report.settings), []
    for name, value in sorted(defining.items(), key=lambda item: item[0] != "target"):
        if name in ("target", "command"):
            words += value if isinstance(value, list) else [value]
        elif isinstance(value, dict) and name.endswith("_arg"):
            prefix = "" if name == "env_arg" else f"{name}."
            words += [f"{prefix}{key}={argument}" for key, argument in sorted(value.items())]
        else:
            words.append(f"{name}={value}")
    return " ".join(words)


def _trend(rows: list[Row]) -> Finding:
    """Return a headline that says how a figure changed from its first run to its last."""
    case, (first, last) = rows[0].case, (rows[at].metrics["value"] for at in (0, -1))
    subject = f"{case['study']} {case['target']}, {case['figure']}"
    change = f"from {figures.with_margin(first)} to {figures.with_margin(last, last.unit)}"
    message = f"{subject}: {change}, over {len(rows)} runs."
    return Finding(Code("history"), "info", message, headline=True)
