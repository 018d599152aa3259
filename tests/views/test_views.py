import csv
from dataclasses import replace
from io import StringIO

import invented
import pytest
from envs.faulty import Hostile
from helpers import document, strict_json
from invented import trials
from markdown_it import MarkdownIt
from rich.console import Console

from envmeter import views
from envmeter.model import figures
from envmeter.model.report import Finding, Metric, Row
from envmeter.views import files, terminal
from envmeter.views.progress import ProgressView

TEXT = Hostile.TEXT
USUAL = invented.report(trials("loop", 123456), trials("processes", 240000, workers=2))
HOSTILE = replace(
    USUAL,
    settings={"target": TEXT},
    tables={
        "other": [Row({"name": TEXT}, metrics={"x": Metric(float("nan"), -1.0, float("inf"))})]
    },
    findings=[Finding("failed", "error", f"{TEXT}\n{TEXT}")],
)


@pytest.mark.parametrize(
    ("metric", "text"),
    [
        (Metric(123456, 100000, 150000, "steps/s"), "120,000 ±20%"),
        (Metric(123456, 123000, 124000, "steps/s"), "123,500 ±0.4%"),
        (Metric(0.012345, unit="ms"), "0.0123"),
        (Metric(-1.234, -1.5, -0.97, "reward"), "-1.2 ±0.27"),
        (Metric(10, 1.2, 95, "ms"), "about 10"),
        (Metric(412, 0.001, 1e9, "ms"), "about 400"),
        (Metric(2 / 3, 2 / 3 - 2.2e-16, 2 / 3 + 2.2e-16, "reward"), "0.667"),
        (Metric(1234), "1,234"),
        (Metric(None), "-"),
    ],
)
def test_figures_are_rounded_to_what_the_interval_supports(metric, text):
    assert figures.with_margin(metric) == text


@pytest.mark.parametrize("width", [100, 80, 50])
def test_the_terminal_gives_the_answer_first_and_fits(width):
    text = terminal.as_text(document(USUAL), width, verbose=True)
    assert text.index("Use loop") < text.index("backend") < text.index("method")
    assert max(map(len, text.splitlines())) <= width
    assert "…" not in text
    assert "ceiling" in text


def test_users_text_stays_text_in_the_terminal():
    console = Console(file=(out := StringIO()), force_terminal=True, width=300)
    terminal.show(document(HOSTILE), console)
    assert "\x1b[2J" not in out.getvalue()
    assert "[bold]x[/bold] \\x1b[2J" in out.getvalue()


def test_users_text_stays_text_in_markdown():
    html = (
        MarkdownIt("commonmark").enable("table").render(files.RENDERERS[".md"](document(HOSTILE)))
    )
    assert "<script>" not in html
    assert "<em>" not in html
    assert html.count("&lt;script&gt;") == 4
    assert html.count("| ``` *a* привет") == 4


def test_users_text_stays_text_in_csv():
    (line,) = csv.DictReader(StringIO(files.RENDERERS[".csv"](document(HOSTILE))))
    assert line["name"].startswith("'=1+1")
    assert (line["x"], line["x_low"], line["x_high"]) == ("", "-1.0", "")


def test_json_has_null_for_what_is_not_finite():
    metric = strict_json(views.json.render(document(HOSTILE)))["tables"]["other"][0]["metrics"]["x"]
    assert metric == {"value": None, "low": -1.0, "high": None, "unit": ""}


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_the_time_left(on_terminal, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("envmeter.views.progress.time.monotonic", lambda: now[0])
    console = Console(
        file=(out := StringIO()), force_terminal=on_terminal, force_interactive=on_terminal
    )
    with ProgressView(console) as progress:
        progress.expect(4)
        now[0] = 30
        progress.advance()
        progress.stage("round 2")
    assert "1:30 left" in out.getvalue()
    assert ("\x1b" in out.getvalue()) == on_terminal


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_results_as_they_come(on_terminal):
    console = Console(
        file=(out := StringIO()), force_terminal=on_terminal, force_interactive=on_terminal
    )
    with ProgressView(console) as progress:
        progress.stage("round 2")
        progress.result("so far", "[bold]sync leads\x1b[2J")
        assert "so far: [bold]sync leads\\x1b[2J" in out.getvalue()
