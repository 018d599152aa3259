"""The examples in docs/ run as they stand. Those in `text` blocks need a simulator or a cluster."""

import math
import re
import runpy
from types import SimpleNamespace

import pytest
from helpers import ROOT

from envmeter.engine.commands import SUMMARIES

examples = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/examples/run.py")))
WITH_EXAMPLES = [page for page in examples.PAGES if examples.script_of(page.read_text())]


def assert_one_screen_each(all_shown):
    for shown in all_shown:
        height = sum(math.ceil(len(line) / 100) or 1 for line in shown.output.splitlines())
        assert height <= 40 or not shown.command.startswith("envmeter"), shown.text()


@pytest.mark.extended
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_a_page_runs_with_the_statuses_that_it_shows_and_one_screen_a_command(page):
    now, shown = examples.run(page.read_text()), examples.shown_on(page.read_text())
    for ours, theirs in zip(now, shown, strict=True):
        assert ours.status == theirs.status, ours.text()
    assert_one_screen_each(now)


def test_every_command_is_shown_with_its_output():
    shown = [each for page in examples.PAGES for each in examples.shown_on(page.read_text())]
    commands = {each.command.split()[1] for each in shown if "Record: " in each.output}
    assert commands >= SUMMARIES.keys() - {"report"}
    assert_one_screen_each(shown)


@pytest.mark.parametrize(
    "page", [ROOT / "CHANGELOG.md", *examples.PAGES], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w/.]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / (file or page.name)).read_text()
        headings = [re.sub(r"[^\w -]", "", each) for each in re.findall(r"^#+ (.*)", text, re.M)]
        assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings]
