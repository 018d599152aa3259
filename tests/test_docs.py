"""The examples in docs/ run as they stand. Those in `text` blocks need a server or a simulator."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, free_port

PAGES = sorted((ROOT / "docs").glob("*.md"))
EXAMPLES = [
    pytest.param(kind, code, id=f"{page.stem}-{kind}")
    for page in PAGES
    for kind, code in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S)
]


@pytest.mark.extended
@pytest.mark.parametrize(("kind", "code"), EXAMPLES)
def test_an_example_runs(kind, code):
    Path("example").write_text(code)
    command = ["bash", "-e"] if kind == "sh" else [sys.executable]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "PORT": str(free_port())}
    done = subprocess.run([*command, "example"], env=variables, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w/.]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / (file or page.name)).read_text()
        headings = [re.sub(r"[^\w -]", "", each) for each in re.findall(r"^#+ (.*)", text, re.M)]
        assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings]
