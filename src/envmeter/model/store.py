"""A record as JSON Lines: a header, one line a trial, and an end mark.

A part is nested in the same format, with `{"part": header}` for its first line.
"""

import json
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model import migration
from envmeter.model.codec import DecodeError, Json, decode, encode
from envmeter.model.folder import FOLDER
from envmeter.model.machine import Machine
from envmeter.model.record import FORMAT, Header, Record
from envmeter.model.text_file import read_text
from envmeter.model.trial import Trial

DEEPEST_PART = 8
LARGEST_MB = 256
DEEPEST = 64

_OPENING = '{"format": '


def dumps(record: Record) -> str:
    inner = entries(record)
    if not record.complete:
        inner.pop()  # An unfinished record has no end mark.
    return "".join(map(line, [encode(record.header), *inner]))


def entries(record: Record) -> list[Json]:
    """List the entries that follow the record's header."""
    parts = [
        entry for part in record.parts for entry in ({"part": encode(part.header)}, *entries(part))
    ]
    trials = [{"trial": encode(trial)} for trial in record.trials]
    return [*parts, *trials, {"end": record.complete}]


def read(path: Path) -> Record:
    """Read a record. If the file was cut off, return the trials that were written in full."""
    text = read_text(path, "record", LARGEST_MB, may_be_cut=True)
    lines = [
        (number, content) for number, content in enumerate(text.split("\n"), 1) if content.strip()
    ]
    record = Record(Header(FORMAT, "unknown", "", {}, Machine()), path=path)
    still_open, version = [record], FORMAT
    for position, (number, content) in enumerate(lines):
        try:
            entry = _parse(content)
            if position == 0:
                record.header, version = _header(entry, path), entry["format"]
            else:
                _add_entry(entry, still_open, version, path)
        except json.JSONDecodeError:
            may_be_record = position > 0 or _OPENING.startswith(content[: len(_OPENING)])
            if may_be_record and position == len(lines) - 1:
                break
            raise _damaged(path, number, "it is not JSON") from None
        except DecodeError as error:
            raise _damaged(path, number, str(error)) from None
    return record


def _add_entry(entry: Json, still_open: list[Record], version: int, path: Path) -> None:
    if not still_open:
        raise DecodeError("it goes on after its end mark")
    if "end" in entry:
        still_open.pop().complete = entry["end"] is True
    elif isinstance(entry.get("part"), dict):
        if len(still_open) > DEEPEST_PART:
            raise DecodeError(f"its parts nest more than {DEEPEST_PART} deep")
        still_open[-1].parts.append(part := Record(_header(entry["part"], path)))
        still_open.append(part)
    else:
        still_open[-1].trials.append(decode(Trial, migration.upgrade(entry.get("trial"), version)))


def line(entry: Json) -> str:
    return json.dumps(entry, allow_nan=False) + "\n"


def _parse(line: str) -> dict[str, Json]:
    try:
        entry = json.loads(line, parse_constant=lambda _: None)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise DecodeError(f"it nests more than {DEEPEST} deep") from None
    except ValueError:
        raise DecodeError("it holds a number that is too long") from None
    if not isinstance(entry, dict):
        raise DecodeError("it is not a JSON object")
    level: list[Json] = [entry]
    for _ in range(DEEPEST):
        inner = (
            container.values() if isinstance(container, dict) else container for container in level
        )
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if not level:
            return entry
    raise DecodeError(f"it nests more than {DEEPEST} deep")


def _header(entry: dict[str, Json], path: Path) -> Header:
    version = entry.get("format")
    if type(version) is int and version > FORMAT:
        raise UsageError(
            f"{path} has record format {version}, and this envmeter reads up to {FORMAT}. "
            "Upgrade envmeter to open it."
        )
    if type(version) is not int or version < 1 or "tables" in entry:
        raise DecodeError("it is not a record's header")
    return decode(Header, entry | {"format": FORMAT})


def _damaged(path: Path, line: int, reason: str) -> UsageError:
    return UsageError(
        f"{path} is not a usable record: on line {line}, {reason}. "
        f"Records are the .jsonl files under {FOLDER}/."
    )
