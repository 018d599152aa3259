"""Reads one column of a table as spreadsheets save it: any usual delimiter, a title, empty rows."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from envmeter.errors import UsageError

SUFFIXES = (".csv", ".tsv")
_TITLE_ROWS = 5


def column(path: Path, text: str, what: str, headings: Sequence[str]) -> tuple[list[str], bool]:
    """Return the cells under the first of `headings`, or of the only column; and which it was."""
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
        if heading := next((each for each in headings if each in names), None):
            at = names.index(heading)
            return [each[at] for each in rows[number + 1 :] if at < len(each) and each[at]], True
    filled = [[cell for cell in row if cell] for row in rows]
    if any(len(row) > 1 for row in filled):
        raise UsageError(
            f"The {what} {path} has several columns: head the right one `{headings[0]}`."
        )
    return [row[0] for row in filled], False
