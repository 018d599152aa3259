"""Renders the HTML page from its template. Charts are static SVG, so they need no script."""

import base64
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from envmeter.model import Json, Report
from envmeter.views import layout
from envmeter.views.document import Document
from envmeter.views.html import drawing, flame
from envmeter.views.text import machine_line, one_line, printable

MOST_ROWS = 300
MOST_CHARTS = 36
"""After this many charts, the later parts of a report show only their tables."""

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class PageSection:
    name: str
    report: Report
    charts: list[tuple[str, str]]
    """A caption and an SVG."""
    flame: list[flame.Frame]
    film: list[dict[str, Json]]
    """The frames of an episode, each with its `strategy`, `step` and `png`."""
    tables: list[layout.TextTable]
    charts_left_out: bool


def render(document: Document) -> str:
    script = (_HERE / "tooltips.js").read_text()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _render_template("page.html", document, script=script, digest=digest)


def fragment(document: Document) -> str:
    """Render the page for a notebook, with no head and no script."""
    return _render_template("body.html", document)


def _render_template(template: str, document: Document, **more: str) -> str:
    page = _templates().get_template(template)
    text: str = page.render(
        report=document.report,
        title=document.title,
        machine_line=machine_line(document.report),
        machine=list(_machine_facts(document.report.machine)),
        sections=_sections_in_page_order(document),
        style=(_HERE / "page.css").read_text(),
        **more,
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


def _sections_in_page_order(document: Document) -> list[PageSection]:
    """Return the sections, with all charts moved into the first if the view gathers them."""
    first, *rest = _sections(document)
    if not document.main.view.sums_up_parts:
        return [first, *rest]
    drawn = [chart for section in rest for chart in section.charts]
    frames = [frame for section in rest for frame in section.flame]
    film = [frame for section in rest for frame in section.film]
    bare = [replace(section, charts=[], flame=[], film=[]) for section in rest]
    return [replace(first, charts=drawn, flame=frames, film=film), *bare]


def _sections(document: Document) -> Iterator[PageSection]:
    charts_left = MOST_CHARTS
    for section in (document.main, *document.parts):
        report = section.report
        filled = {name: rows for name, rows in report.tables.items() if rows}
        charts = (section.table(name).charts(rows, report) for name, rows in filled.items())
        wanted = [chart for chart in chain.from_iterable(charts) if chart.values]
        chosen = wanted if charts_left > 0 else []
        frames = flame.frames(report.tables.get("stacks", [])) if charts_left > 0 else []
        charts_left -= len(chosen)
        drawn = [(chart.caption, drawing.svg(chart)) for chart in chosen]
        tables = list(layout.tables(section, MOST_ROWS))
        film = [row.case for row in report.tables.get("frames", [])]
        yield PageSection(section.name, report, drawn, frames, film, tables, chosen != wanted)


def _machine_facts(facts: dict[str, Json], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield a label and a text for each fact about the machine, and about a cluster's nodes."""
    for name, value in facts.items():
        if name == "nodes":
            for node, machine in value.items():
                yield from _machine_facts(machine, f"node {node}: ")
        elif value not in (None, "", [], {}):
            if isinstance(value, dict):
                value = ", ".join(f"{key} {item}" for key, item in value.items())
            text = value if isinstance(value, str) else json.dumps(value)
            yield one_line(prefix + name.replace("_", " ")), one_line(text)
