"""Reads the rows of a dataset, one at a time, from JSON Lines, JSON, CSV or Parquet."""

import ast
import csv
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from envmeter.adapters.rewards.columns import Row, is_known, plain_name
from envmeter.errors import UsageError
from envmeter.model import MEGABYTE
from envmeter.model.spreadsheet import is_total

LARGEST_JSON_MB = 256
"""A JSON file has to be read whole. The other formats have no limit."""
LARGEST_CELL_MB = 16
TITLE_ROWS = 5
_FENCE = re.compile(r"```\w*\s*")
"""Stands around a table that was copied from Markdown."""
_LITERAL = re.compile(r"""[\[{]["'{]""")
_ONE_SPACE = re.compile(r"\A (?! )")
_DELIMITERS = ",;\t|"
_NESTED = ("prompt", "messages", "reward_model", "reward_spec", "extra_info", "metadata")
"""The columns that hold lists or dicts, which a CSV file has as text."""
_PLURAL = ("answers", "golden_answers")


class _Layout(NamedTuple):
    delimiter: str
    titles: int = 0
    """The number of rows above the header."""
    is_padded: bool = False
    """Whether spaces follow each delimiter. Otherwise they belong to the cell, as in code."""


def rows_of(path: Path) -> Iterator[Row]:
    """Yield a dataset's rows. Raises `UsageError` for a file that cannot be read as one."""
    if (read := _READERS.get(path.suffix.lower())) is None:
        raise UsageError(f"The dataset {path} has to end in one of: {', '.join(_READERS)}.")
    try:
        yield from read(path)
    except OSError as error:
        raise UsageError(f"Cannot read the dataset {path}: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"The dataset {path} is not UTF-8: save it so.") from None


def _open_text(path: Path) -> IO[str]:
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), newline="")


def _json_lines(path: Path) -> Iterator[Row]:
    with _open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise UsageError(
                    f"Line {number:,} of the dataset {path} is no JSON object. Each line has to "
                    'be one, such as {"prompt": "1 + 1?", "answer": "2"}.'
                )
            yield row


def _json(path: Path) -> Iterator[Row]:
    if path.stat().st_size > LARGEST_JSON_MB * MEGABYTE:
        raise UsageError(
            f"The dataset {path} is larger than {LARGEST_JSON_MB} MB, the limit for JSON. Save it "
            "as JSON Lines or Parquet."
        )
    try:
        document = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # Hugging Face writes JSON Lines under this suffix.
            return _json_lines(path)
        raise UsageError(f"The dataset {path} is not JSON: {error}.") from None
    except RecursionError:
        document = None
    if (rows := _rows_in(document)) is None:
        raise UsageError(f"The dataset {path} has to be one list of objects, one for each task.")
    return iter(rows)


def _rows_in(document: Any) -> list[Row] | None:
    """Find the rows in a list of them, in a dict that holds one such list, or in its columns."""
    if isinstance(document, list):
        return document if all(isinstance(row, dict) for row in document) else None
    if not isinstance(document, dict):
        return None
    if not any(map(is_known, document)):
        lists = [value for value in document.values() if value and isinstance(value, list)]
        return _rows_in(lists[0]) if len(lists) == 1 else None
    if not all(isinstance(column, list | dict) for column in document.values()):
        return [document]
    columns = [list(c.values()) if isinstance(c, dict) else c for c in document.values()]
    if len(set(map(len, columns))) > 1:
        return None
    return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _parquet(path: Path) -> Iterator[Row]:
    try:
        from pyarrow import ArrowException, parquet
    except ModuleNotFoundError:
        install = f"{sys.executable} -m pip install pyarrow"
        raise UsageError(f"Reading Parquet needs PyArrow. Install it with: {install}") from None
    try:
        with parquet.ParquetFile(path, buffer_size=MEGABYTE, pre_buffer=False) as file:
            for batch in file.iter_batches(batch_size=256, use_threads=False):
                yield from batch.to_pylist()
    except ArrowException as error:
        raise UsageError(f"The dataset {path} is not Parquet: {error}") from None


def _table(path: Path) -> Iterator[Row]:
    """Read a table as spreadsheets save it. Every cell stays text, so `007` is not 7."""
    csv.field_size_limit(LARGEST_CELL_MB * MEGABYTE)
    layout = _layout(path)
    lines = _filled_lines(path, layout, strict=True)
    _, header = next(islice(lines, layout.titles, None), (0, []))
    header = [name.strip() for name in header]
    if len(set(map(plain_name, named := list(filter(None, header))))) < len(named):
        raise UsageError(f"Two columns of the dataset {path} have the same name: rename one.")
    last_line, last = 0, header
    for number, cells in lines:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UsageError(
                f"Line {number:,} of the dataset {path} has more cells than its header. Put "
                f"quotes around a cell that holds {layout.delimiter!r}."
            )
        if [cell.strip() for cell in cells] != header:  # Joined files repeat their header.
            last_line, last = number, cells
            yield _nested(dict(zip(header, cells + [""] * len(header), strict=False)))
    if is_total(last):
        raise UsageError(f"Line {last_line:,} of the dataset {path} is a total: delete it.")


def _filled_lines(path: Path, layout: _Layout, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    with _open_text(path) as file:
        reader = csv.reader(
            file, delimiter=layout.delimiter, skipinitialspace=layout.is_padded, strict=strict
        )
        try:
            for cells in reader:
                if any(map(str.strip, cells)) and not _FENCE.fullmatch("".join(cells)):
                    yield reader.line_num, cells
        except csv.Error as error:
            problem = f"Line {reader.line_num:,} of the dataset {path} is not valid CSV"
            raise UsageError(f"{problem}: {error}. See that its quotes are paired.") from None


def _layout(path: Path) -> _Layout:
    """Find the header: the row with the most usual names of columns, or else the first."""
    headers = [header for delimiter in _DELIMITERS for header in _headers(path, delimiter)]
    if not any(is_known(name) for _, names in headers for name in names):
        # A row of data may have more commas.
        first = min((layout.titles for layout, names in headers if _width(names) > 1), default=0)
        headers = [(layout, names) for layout, names in headers if layout.titles == first]
    if not headers:
        return _Layout(",")
    return max(headers, key=lambda header: (sum(map(is_known, header[1])), _width(header[1])))[0]


def _headers(path: Path, delimiter: str) -> Iterator[tuple[_Layout, list[str]]]:
    """Yield the rows that may be the header.

    Titles have fewer cells than it. One title may have as many, if it is above two usual names.
    """
    lines = islice(_filled_lines(path, _Layout(delimiter), strict=False), TITLE_ROWS + 1)
    widths: list[int] = []
    for _, cells in lines:
        as_wide = sum(width >= _width(cells) for width in widths)
        if not as_wide or (as_wide == 1 and sum(map(is_known, cells)) >= 2):
            is_padded = any(cell.startswith(" ") for cell in cells[1:])
            yield _Layout(delimiter, len(widths), is_padded), cells
        widths.append(_width(cells))


def _width(cells: list[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _nested(cells: dict[str, str]) -> Row:
    """Restore what a table flattens: `reward_model.ground_truth`, and lists or dicts as text."""
    row: Row = {}
    for name, text in cells.items():
        value: Any = text if "\n" in text else text.rstrip()
        value = _ONE_SPACE.sub("", value).replace("\r\n", "\n")
        outer, dot, inner = name.partition(".")
        if plain_name(name) in (*_NESTED, *_PLURAL) and _LITERAL.match(value):
            value = _literal(value)
        if dot and plain_name(outer) in _NESTED and outer not in cells:
            row.setdefault(plain_name(outer), {})[plain_name(inner)] = value
        elif name:
            row[name] = value
    return row


def _literal(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):  # pandas writes Python's own form.
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return parse(text)
    return text


_READERS: dict[str, Callable[[Path], Iterator[Row]]] = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json,
    ".csv": _table,
    ".tsv": _table,
    ".parquet": _parquet,
}
