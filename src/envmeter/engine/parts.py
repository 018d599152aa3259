"""Analyses the parts of a study made of others (an audit, a suite, a history), and joins them."""

from dataclasses import dataclass, replace

from envmeter.engine import reports
from envmeter.engine.analysis import Analysis
from envmeter.model import Failure, Record, Report

PROBE = "part"
"""The kind of trial that says why a part gave nothing, or why it was cut short."""


@dataclass(frozen=True)
class Part:
    name: str
    report: Report | None
    """None if the study refused to run."""
    analysis: Analysis
    stopped: Failure | None


def of(record: Record) -> list[Part]:
    stopped = {trial.key: trial.failure for trial in record.of(PROBE)}
    return [analysed(part, stopped.get(part.header.name)) for part in record.parts]


def analysed(part: Record, stopped: Failure | None = None) -> Part:
    if stopped and stopped.cause == "usage":
        return Part(part.header.name, None, Analysis(), stopped)
    analysis = reports.analyse(part)
    return Part(part.header.name, reports.build(part, analysis), analysis, stopped)


def combined(analysis: Analysis, parts: list[Part]) -> Analysis:
    """Add the parts' rows and findings, each marked with the name of its part."""
    for part in parts:
        if part.report is None:
            continue

        def within(inner: str | None, outer: str = part.name) -> str:
            return f"{outer}: {inner}" if inner else outer

        analysis.parts.append(part.report)
        analysis.leaves += part.analysis.leaves or [(part.report, part.analysis.samples)]
        for name, rows in part.report.tables.items():
            analysis.tables.setdefault(name, []).extend(
                replace(r, part=within(r.part)) for r in rows
            )
        analysis.findings += [replace(f, part=within(f.part)) for f in part.report.findings]
        analysis.packages |= part.analysis.packages
        for samples in part.analysis.samples:
            analysis.samples.append(replace(samples, case={"part": part.name} | samples.case))
    return analysis
