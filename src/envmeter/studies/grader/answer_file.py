"""Reads the user's own replies: one a line, as plain text, JSON strings or a spreadsheet."""

import csv
import io
import json
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model.text_file import read_text

LARGEST_MB = 1
MOST_ANSWERS = 200
_HEADINGS = ("answer", "answers", "reply", "replies")


def read(path: Path) -> tuple[str, ...]:
    text, suffix = read_text(path, "answer file", LARGEST_MB), path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        found = _column(path, text, "," if suffix == ".csv" else "\t")
    else:
        lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        found = [
            _string(path, n, line) if suffix == ".jsonl" else line.strip() for n, line in lines
        ]
    if not 0 < len(found) <= MOST_ANSWERS:
        raise UsageError(f"The answer file {path} needs 1 to {MOST_ANSWERS} replies, one a line.")
    return tuple(dict.fromkeys(found))


def _string(path: Path, number: int, line: str) -> str:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, str):
        raise UsageError(f'Line {number} of {path} is no JSON string, such as "two\\nlines".')
    return value


def _column(path: Path, text: str, delimiter: str) -> list[str]:
    try:
        table = csv.reader(io.StringIO(text), delimiter=delimiter)
        rows = [row for row in table if any(map(str.strip, row))]
    except csv.Error as error:
        raise UsageError(f"The answer file {path} is not valid CSV: {error}.") from None
    for at, cell in enumerate(rows[0] if rows else ()):
        if cell.strip().lower() in _HEADINGS:
            return [row[at].strip() for row in rows[1:] if at < len(row) and row[at].strip()]
    if any(any(row[1:]) for row in rows):
        raise UsageError(
            f"The answer file {path} has several columns: head the right one `answer`."
        )
    return [row[0].strip() for row in rows]
