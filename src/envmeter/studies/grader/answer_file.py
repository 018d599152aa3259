"""Reads the user's own replies: one a line, as plain text, JSON strings or a spreadsheet."""

import json
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model import spreadsheet
from envmeter.model.text_file import read_text

LARGEST_MB = 1
MOST_ANSWERS = 200
_HEADINGS = ("answer", "reply", "response")


def read(path: Path) -> tuple[str, ...]:
    text, suffix = read_text(path, "answer file", LARGEST_MB), path.suffix.lower()
    if suffix in spreadsheet.SUFFIXES:
        answers = spreadsheet.column(path, text, "answer file", _HEADINGS)[0]
    else:
        lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        answers = [
            _string(path, n, line) if suffix == ".jsonl" else line.strip() for n, line in lines
        ]
    if not 0 < len(answers) <= MOST_ANSWERS:
        raise UsageError(f"The answer file {path} needs 1 to {MOST_ANSWERS} replies, one a line.")
    return tuple(dict.fromkeys(answers))


def _string(path: Path, number: int, line: str) -> str:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, str):
        raise UsageError(f'Line {number} of {path} is no JSON string, such as "two\\nlines".')
    return value
