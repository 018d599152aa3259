"""Reads one column of a table as spreadsheets save it: any usual delimiter, a title, empty rows."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from envmeter.errors import UsageError

SUFFIXES = (".csv", ".tsv")
_TITLE_ROWS = 5
_TOTAL = re.compile(r"(grand[\s_-]+)?totals?(\s*:[\s\d.,]*|\s+[\d.,]+)?", re.IGNORECASE)


def is_total(cells: Sequence[str]) -> bool:
    """Return whether a row sums up those above it: its first filled cell is such as `Total:`."""
    return bool(_TOTAL.fullmatch(next(filter(None, map(str.strip, cells)), "")))


def refuse_total(path: Path, what: str, last_row: Sequence[str]) -> None:
    """Raise `UsageError` if a file's last row is a total, which would be taken for an entry."""
    if is_total(last_row):
        raise UsageError(f"The last row of the {what} {path} is a total: delete it.")


def column(path: Path, text: str, what: str, headings: Sequence[str]) -> tuple[list[str], bool]:
    """Return a column's cells, and whether the column was found by a heading.

    The column is the one under the first of `headings` that is present, or else the only column.
    `what` names the file in errors.
    """
    unquoted = re.sub('"[^"]*"', "", text[:10_000]).split("\n")[:20]
    delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in unquoted))
    try:
        table = csv.reader(io.StringIO(text), delimiter=delimiter)
        stripped = ([cell.strip() for cell in row] for row in table)
        rows = [row for row in stripped if any(row) and not re.fullmatch(r"```\w*", row[0])]
    except csv.Error as error:
        raise UsageError(f"The {what} {path} is not valid CSV: {error}.") from None
    for number, row in enumerate(rows[:_TITLE_ROWS]):
        names = [cell.lower().replace(" ", "_").removesuffix("s") for cell in row]
        if heading := next((name for name in headings if name in names), None):
            index = names.index(heading)
            below = [cells for cells in rows[number + 1 :] if index < len(cells) and cells[index]]
            if below:
                refuse_total(path, what, below[-1])
            return [cells[index] for cells in below], True
    if rows:
        refuse_total(path, what, rows[-1])
    filled = [[cell for cell in row if cell] for row in rows]
    if any(len(row) > 1 for row in filled):
        raise UsageError(
            f"The {what} {path} has several columns: head the right one `{headings[0]}`."
        )
    return [row[0] for row in filled], False
