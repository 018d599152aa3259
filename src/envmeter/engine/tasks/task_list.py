"""Reads a file of tasks: one a line, or one column of a spreadsheet."""

from pathlib import Path

from envmeter.engine.tasks.offered import MOST_TASKS
from envmeter.errors import UsageError
from envmeter.model import spreadsheet
from envmeter.model.text_file import read_text

SUFFIXES = (".txt", ".csv", ".tsv", ".lst", ".list")
LARGEST_MB = 16
_HEADINGS = ("task", "benchmark", "seed", "level", "task_id", "task_name", "uri", "name", "id")
"""The names of the column that holds the tasks, the likeliest first."""


def read(path: Path) -> list[str]:
    text = read_text(path, "task list", LARGEST_MB)
    lines = [line for line in text.split("\n") if line.strip(",; \t") and line.lstrip()[0] != "#"]
    is_table = path.suffix.lower() in spreadsheet.SUFFIXES
    tasks = _column(path, lines) if is_table and lines else [line.strip() for line in lines]
    if not 0 < len(tasks) <= MOST_TASKS:
        raise UsageError(f"The task list {path} needs 1 to {MOST_TASKS:,} tasks, one a line.")
    spreadsheet.refuse_total(path, "task list", tasks[-1:])
    return tasks


def _column(path: Path, lines: list[str]) -> list[str]:
    if lines[0].lstrip().startswith(("{", "[")):  # One JSON value a line, whose commas are its own.
        return [line.strip() for line in lines]
    cells, headed = spreadsheet.column(path, "\n".join(lines), "task list", _HEADINGS)
    numbers_follow = len(cells) > 1 and not cells[0].isdigit() and all(map(str.isdigit, cells[1:]))
    return cells[1:] if numbers_follow and not headed else cells
