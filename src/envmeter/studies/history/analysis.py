"""The `history` table: the same figure of the same target, from one record to the next."""

from collections import defaultdict
from collections.abc import Iterator

from envmeter import stats
from envmeter.model import figures
from envmeter.model.codec import Json
from envmeter.model.record import Record
from envmeter.model.report import Finding, Row
from envmeter.studies import catalog, parts
from envmeter.studies.reporting import Analysis, metric

MOST_HEADLINES = 6


def analyse(record: Record) -> Analysis:
    lines: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for leaf in _leaves(record):
        header = leaf.header
        target = " ".join([header.settings["target"], *_arguments(header.settings)])
        when = {"started": header.started, "commit": (header.machine.git_commit or "")[:8]}
        for each in (samples for samples in catalog.analyse(leaf).samples if samples.main):
            centre = stats.mean if each.kind == "reward" else stats.typical
            key = {"study": header.study, "target": target, "figure": each.name}
            row = Row(key | when, metrics={"value": metric(centre(each.values), each.unit)})
            lines[header.study, target, each.name].append(row)
    repeated = [rows for rows in lines.values() if len(rows) > 1]
    # A study's first figure is its plainest: the loop, or the total.
    firsts = {(rows[0].case["study"], rows[0].case["target"]): rows for rows in reversed(repeated)}
    findings = [_course(rows) for rows in reversed(firsts.values())][:MOST_HEADLINES]
    if repeated:
        message = (
            "These runs were made at different times, so any drift of the machine looks like a "
            "change. `envmeter compare` tests two records, and a live comparison cancels the drift."
        )
        findings.append(Finding("unpaired", "info", message))
    own = Analysis({"history": [row for rows in repeated for row in rows]}, findings)
    return parts.combined(own, parts.of(record))


def _leaves(record: Record) -> Iterator[Record]:
    if record.header.study in catalog.SINGLE:
        yield record
    for part in record.parts:
        yield from _leaves(part)


def _arguments(settings: dict[str, Json]) -> list[str]:
    """With others, it is another environment."""
    return [f"{key}={value}" for key, value in sorted(settings.get("env_arg", {}).items())]


def _course(rows: list[Row]) -> Finding:
    case, (first, last) = rows[0].case, (rows[at].metrics["value"] for at in (0, -1))
    message = (
        f"{case['study']} {case['target']}, {case['figure']}: from {figures.with_margin(first)} "
        f"to {figures.with_margin(last, last.unit)}, over {len(rows)} runs."
    )
    return Finding("history", "info", message, headline=True)
