"""Reads a file of tasks: one a line, or one column of a spreadsheet."""

import csv
import io
import re
from pathlib import Path

from envmeter.engine.tasks.offered import MOST_TASKS
from envmeter.errors import UsageError
from envmeter.model.text_file import read_text

SUFFIXES = (".txt", ".csv", ".tsv", ".lst", ".list")
LARGEST_MB = 16
_HEADINGS = ("task", "benchmark", "seed", "level", "task_id", "task_name", "uri", "name", "id")
"""The names of the column that holds the tasks, the likeliest first."""


def read(path: Path) -> list[str]:
    text = read_text(path, "task list", LARGEST_MB)
    lines = [line for line in text.split("\n") if line.strip(",; \t") and line.lstrip()[0] != "#"]
    is_table = path.suffix.lower() in (".csv", ".tsv")
    found = _column(path, lines) if is_table and lines else [line.strip() for line in lines]
    if not 0 < len(found) <= MOST_TASKS:
        raise UsageError(f"The task list {path} needs 1 to {MOST_TASKS:,} tasks, one a line.")
    return found


def _column(path: Path, lines: list[str]) -> list[str]:
    if lines[0].lstrip().startswith(("{", "[")):  # One JSON value a line, whose commas are its own.
        return [line.strip() for line in lines]
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines[:20]]
    delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in unquoted))
    try:
        table = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter)
        rows = [[cell.strip() for cell in row] for row in table]
    except csv.Error as error:
        raise UsageError(f"The task list {path} is not valid CSV: {error}.") from None
    for number, row in enumerate(rows[:5]):  # A title may stand above the heading.
        names = [cell.lower().replace(" ", "_").removesuffix("s") for cell in row]
        if heading := next((each for each in _HEADINGS if each in names), None):
            at = names.index(heading)
            return [each[at] for each in rows[number + 1 :] if at < len(each) and each[at]]
    filled = [[cell for cell in row if cell] for row in rows]
    cells = [row[0] for row in filled if row]
    has_heading = len(cells) > 1 and not cells[0].isdigit() and all(map(str.isdigit, cells[1:]))
    if any(len(row) > 1 for row in filled):
        raise UsageError(f"The task list {path} has several columns: head the right one `task`.")
    return cells[has_heading:]
