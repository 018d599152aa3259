"""Draws the README's picture, which is the end of a real audit: `make picture`."""

import io
import os
import re
import tempfile
from dataclasses import replace

from common import HERE
from rich._export_format import CONSOLE_SVG_FORMAT
from rich.console import Console
from rich.text import Text

import envmeter
from envmeter.engine import registry
from envmeter.views import terminal
from envmeter.views.document import Document

TARGET = "LunarLander-v3"
WIDE = {"width": 100, "force_terminal": True, "highlight": False}

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    report = replace(envmeter.audit(TARGET), record=None)
terminal.show(Document(report, registry.view), Console(file=(shown := io.StringIO()), **WIDE))
lines = Text.from_ansi(shown.getvalue()).split("\n")
first = next(at for at, line in enumerate(lines) if line.plain.startswith("in all"))

picture = Console(file=io.StringIO(), record=True, **WIDE)
picture.print(Text("\n").join(lines[first + 1 :]))
without_web_fonts = re.sub(r"@font-face \{\{.*?\}\}", "", CONSOLE_SVG_FORMAT, flags=re.DOTALL)
svg = picture.export_svg(title=f"envmeter audit {TARGET}", code_format=without_web_fonts)
(HERE.parent / "docs/audit.svg").write_text(re.sub(r"<!--.*?-->", "", svg))
