"""The page, in a real Chromium."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pandas
import pytest
from envs.faulty import Hostile
from helpers import ROOT, document
from playwright.sync_api import sync_playwright

import envmeter
from envmeter.model.report import Finding, Metric, Row
from envmeter.views.html import flame, page

RECORDS = ROOT / "tests/records"
CHARTS = {
    "audit": 3,
    "boost": 3,
    "check": 0,
    "compare": 1,
    "profile": 0,
    "run": 1,
    "sensitivity-actions": 1,
    "sensitivity-tasks": 1,
    "startup": 1,
    "throughput": 1,
}


def sample(name):
    return envmeter.report(RECORDS / f"1-{name}.jsonl")


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install chromium, or name it in CHROMIUM"
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=program, args=offline)


@pytest.fixture
def opened(browser):
    tabs, complaints = [], []

    def open_page(report, width=1100, **options):
        (file := Path(f"{len(tabs)}.html").absolute()).write_text(page.render(document(report)))
        tabs.append(tab := browser.new_page(viewport={"width": width, "height": 800}, **options))
        tab.on("request", lambda r: r.url == file.as_uri() or complaints.append(r.url))
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda each: complaints.append(str(each)))
        tab.goto(file.as_uri())
        return tab

    yield open_page
    for tab in tabs:
        tab.close()
    assert complaints == []


@pytest.mark.extended
@pytest.mark.parametrize("name", [*CHARTS, "history"])
def test_each_studys_page_has_its_charts_and_fits_a_phone(opened, name):
    shutil.copy(RECORDS / "1-throughput.jsonl", "again.jsonl")
    both = RECORDS / "1-throughput.jsonl", "again.jsonl"
    report = envmeter.report(*both) if name == "history" else sample(name)
    tab = opened(report, width=360)
    charts = tab.locator("figure svg").all()
    assert len(charts) == CHARTS.get(name, 3)
    for chart in charts:
        assert chart.bounding_box()["width"] > 300
        sizes = [each.bounding_box() for each in chart.locator("path[data-tip]").all()]
        assert any(size["width"] > 2 and size["height"] > 2 for size in sizes)
        assert tab.locator(".verdict").bounding_box()["y"] < chart.bounding_box()["y"]
    assert (tab.locator(".flame div").count() > 0) == (name in ("profile", "audit"))
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.locator("footer pre").inner_text() == report.command


@pytest.mark.extended
def test_a_mark_has_a_tooltip_with_its_interval(opened):
    tab = opened(sample("throughput"))
    tab.locator(".mark-rect path[data-tip]").first.hover(position={"x": 2, "y": 2})
    assert "loop: " in (text := tab.get_by_role("tooltip").inner_text())
    assert "95% interval" in text


@pytest.mark.extended
def test_the_charts_follow_a_dark_theme_and_print_dark_on_white(opened):
    def lightness(selector, name):
        colour = tab.locator(selector).first.evaluate(f"e => getComputedStyle(e).{name}")
        return int(colour.partition("(")[2].partition(",")[0])

    tab = opened(sample("startup"), color_scheme="dark")
    assert lightness("svg text", "fill") > 200 > 50 > lightness("body", "backgroundColor")
    tab.emulate_media(media="print")
    assert lightness("svg text", "fill") < 50 < 200 < lightness("body", "backgroundColor")


def hostile():
    text = (
        Hostile.TEXT
        + '"/><img src=x onerror=alert(1)></title></svg></style> {{ 7*7 }} \ud800\uffff'
    )
    figure = Metric(1.0, 0.5, 1.5, "reward")
    return replace(
        sample("sensitivity-actions"),
        settings={"mode": "actions", "target": text},
        command=text,
        tables={
            "actions": [
                Row({"action": n}, metrics={"effect": figure}) for n in (text, "__proto__")
            ],
            "stacks": [Row({"stack": [text]}, metrics={"own_ms": figure})],
        },
        findings=[Finding(text, "error", f"`{text}` {text}\n{text}", headline=True)],
    )


@pytest.mark.extended
def test_users_text_stays_text_on_the_page(opened):
    tab = opened(hostile())
    assert (tab.locator("script").count(), tab.locator("img").count()) == (1, 0)
    for selector in ("h1", ".verdict pre", "td.name", "footer pre"):
        assert "<img src=x" in tab.locator(selector).first.inner_text()
    for selector in ("path[data-tip]", ".flame div"):
        assert "<img src=x" in tab.locator(selector).first.get_attribute("data-tip")


def test_a_report_displays_itself_in_a_notebook_with_no_script():
    shown = hostile()._repr_html_()
    assert "<svg" in shown
    assert "<table" in shown
    assert "<script" not in shown
    assert "<img" not in shown


def test_pandas_takes_any_table():
    report = sample("audit")
    frame = pandas.DataFrame(report.rows("rates"))
    assert frame["steps_per_s"][0] == report.tables["rates"][0].metrics["steps_per_s"].value
    assert list(frame[:1][["part", "backend"]].iloc[0]) == ["throughput", "loop"]
    with pytest.raises(envmeter.UsageError, match="There are: studies"):
        report.rows("rate")


def test_a_flame_graph_puts_each_call_under_its_caller():
    stacks = {("a", "b"): 1, ("a",): 1, ("c",): 2, ("a", "d"): 4}
    rows = [Row({"stack": list(k)}, metrics={"own_ms": Metric(v)}) for k, v in stacks.items()]
    assert [frame[:4] for frame in flame.frames(rows)] == [
        ("a", 0, 0, 0.75),
        ("b", 1, 0, 0.125),
        ("d", 1, 0.125, 0.5),
        ("c", 0, 0.75, 0.25),
    ]
