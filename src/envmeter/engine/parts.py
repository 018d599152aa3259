"""Studies inside a study: how each is run, and how their reports become one."""

import math
from dataclasses import dataclass, replace

from envmeter.engine.analysis import Analysis
from envmeter.engine.context import Run
from envmeter.errors import UsageError
from envmeter.model.case import Case, Target
from envmeter.model.codec import encode
from envmeter.model.record import Record
from envmeter.model.report import Report
from envmeter.model.trial import Failure
from envmeter.runner.calls import OutOfTime
from envmeter.runner.local_host import LocalHost
from envmeter.runner.progress import PartProgress
from envmeter.studies import catalog
from envmeter.studies.options import Common

PROBE = "part"
"""Its trials say why a part gave nothing, or why it was cut short."""


@dataclass(frozen=True)
class Part:
    name: str
    report: Report | None
    """None if the study refused to run."""
    analysis: Analysis
    stopped: Failure | None


def conduct(
    run: Run,
    name: str,
    study: str,
    settings: Common,
    *,
    seconds: float = math.inf,
    earlier: Record | None = None,
) -> None:
    """Run a study as a part of this one, for at most so long. It resumes from `earlier`."""
    recorder = run.recorder.part(catalog.header(study, encode(settings), name))
    recorder.earlier = earlier
    try:
        with LocalHost(settings.timeout, seconds) as host:
            catalog.plan(study).conduct(
                Run(host, recorder, PartProgress(run.progress, name)), settings
            )
    except UsageError as error:
        stopped = Failure("usage", recorder.scrub(str(error)))
    except OutOfTime:
        stopped = Failure("timeout", "its share of the time ran out")
    else:
        recorder.finish()
        return
    recorder.finish(complete=False)
    run.add(PROBE, Case(Target(settings.target), options={"name": name}), stopped)


def of(record: Record) -> list[Part]:
    stopped = {each.case.options["name"]: each.failure for each in record.of(PROBE)}
    return [analysed(each, stopped.get(each.header.name)) for each in record.parts]


def analysed(part: Record, stopped: Failure | None = None) -> Part:
    if stopped and stopped.cause == "usage":
        return Part(part.header.name, None, Analysis(), stopped)
    analysis = catalog.analyse(part)
    return Part(part.header.name, catalog.report(part, analysis), analysis, stopped)


def combined(own: Analysis, parts: list[Part]) -> Analysis:
    """Add the parts' rows and findings, each marked with the name of its part."""
    for part in parts:
        if part.report is None:
            continue

        def within(inner: str | None, outer: str = part.name) -> str:
            return f"{outer}: {inner}" if inner else outer

        own.parts.append(part.report)
        own.leaves += part.analysis.leaves or [(part.report, part.analysis.samples)]
        for name, rows in part.report.tables.items():
            own.tables.setdefault(name, []).extend(replace(r, part=within(r.part)) for r in rows)
        own.findings += [replace(f, part=within(f.part)) for f in part.report.findings]
        own.packages |= part.analysis.packages
        own.samples += [
            replace(s, case={"part": part.name} | s.case) for s in part.analysis.samples
        ]
    return own
