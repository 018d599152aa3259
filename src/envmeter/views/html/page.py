"""Fills the page's template. Its charts are SVG that is drawn here, so they need no script."""

import base64
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from envmeter.model.codec import Json
from envmeter.model.report import Report
from envmeter.model.trial import Status
from envmeter.views import layout
from envmeter.views.html import charts, drawing, flame
from envmeter.views.text import leaves, machine_line, one_line, own, printable, title

MOST_ROWS = 300
MOST_CHARTS = 36
"""Past so many, the later parts of a report have only their tables."""

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[layout.Cells]
    statuses: list[Status]
    notes: list[str]


@dataclass(frozen=True)
class Section:
    name: str
    report: Report
    charts: list[tuple[str, str]]
    """A caption and an SVG."""
    flame: list[flame.Frame]
    tables: list[Table]
    charts_left_out: bool


def render(report: Report) -> str:
    script = (_HERE / "tooltips.js").read_text()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _fill("page.html", report, script=script, digest=digest)


def fragment(report: Report) -> str:
    """For a notebook: the same, with no head and no script."""
    return _fill("body.html", report)


def _fill(template: str, report: Report, **more: str) -> str:
    text: str = (
        _templates()
        .get_template(template)
        .render(
            report=report,
            title=title(report),
            machine_line=machine_line(report),
            machine=list(_facts(report.machine)),
            sections=_arranged(report),
            style=(_HERE / "page.css").read_text(),
            **more,
        )
    )
    return text


@cache
def _templates() -> Any:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["printable"] = printable
    return templates


def _arranged(report: Report) -> list[Section]:
    """An audit is about one target, so all its charts go together under the verdict."""
    first, *rest = _sections(report)
    if report.study != "audit":
        return [first, *rest]
    drawn = [chart for each in rest for chart in each.charts]
    frames = [frame for each in rest for frame in each.flame]
    bare = [replace(each, charts=[], flame=[]) for each in rest]
    return [replace(first, charts=drawn, flame=frames), *bare]


def _sections(report: Report) -> Iterator[Section]:
    room = MOST_CHARTS
    for name, part in [("", own(report)), *leaves(report)]:
        wanted = charts.of(part)
        chosen = wanted if room > 0 else []
        frames = flame.frames(part.tables.get("stacks", [])) if room > 0 else []
        room -= len(chosen)
        drawn = [(each.caption, drawing.svg(each)) for each in chosen]
        yield Section(name, part, drawn, frames, list(_tables(part)), chosen != wanted)


def _tables(report: Report) -> Iterator[Table]:
    for name, rows, notes in layout.tables(report):
        shown = rows[:MOST_ROWS]
        more = [f"{len(rows) - MOST_ROWS:,} more in JSON and CSV."] * (len(rows) > MOST_ROWS)
        statuses = [row.status for row in shown]
        yield Table(name.replace("_", " "), layout.arrange(name, shown), statuses, notes + more)


def _facts(facts: dict[str, Json], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in facts.items():
        if name == "nodes":
            for node, machine in value.items():
                yield from _facts(machine, f"node {node}: ")
        elif value not in (None, "", [], {}):
            if isinstance(value, dict):
                value = ", ".join(f"{key} {each}" for key, each in value.items())
            text = value if isinstance(value, str) else json.dumps(value)
            yield one_line(prefix + name.replace("_", " ")), one_line(text)
