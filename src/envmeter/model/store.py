"""A record as JSON Lines: a header, one line a trial, and an end mark."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model.codec import DecodeError, Json, decode, encode
from envmeter.model.record import FORMAT, Header, Machine, Record
from envmeter.model.secrets import Scrubber
from envmeter.model.textfile import read_text
from envmeter.model.trial import Trial

FOLDER = Path(".envmeter")
LARGEST_MB = 256
DEEPEST = 64

_END = {"end": True}
_OPENING = '{"format": '


class Recorder:
    """Builds a record, and appends each trial to its file at once.

    A disk that fails does not stop the run: the record stays whole in memory.
    """

    def __init__(self, header: Header, folder: Path = FOLDER) -> None:
        self.scrub = Scrubber(header.settings)
        self._folder = folder
        self.record = Record(decode(Header, self.scrub(encode(header))))
        self.write_error: str | None = None

    def add(self, trial: Trial) -> None:
        entry = self.scrub(encode(trial))
        self.record.trials.append(decode(Trial, entry))
        self._append({"trial": entry})

    def resume(self, ignoring: tuple[str, ...]) -> None:
        """Take over the trials of the latest run with the same study and settings."""

        def essence(header: Header) -> Json:
            return header.study, {k: v for k, v in header.settings.items() if k not in ignoring}

        paths = self._folder.glob(f"*-{self.record.header.study}-*.jsonl")
        for path in sorted(paths, key=lambda each: each.stat().st_mtime, reverse=True):
            with suppress(UsageError):  # Some other run's damaged record is not in the way.
                if essence((earlier := read(path)).header) == essence(self.record.header):
                    for trial in earlier.trials:
                        self.add(trial)
                    return
        raise UsageError(
            f"{self._folder}/ holds no run with these options. Repeat the interrupted command "
            "exactly, in the same folder; or leave out --resume to start anew."
        )

    def finish(self) -> None:
        self.record.complete = True
        self._append(_END)

    def discard(self) -> None:
        """Remove the file of a run that turned out to be bad usage."""
        if self.record.path:
            self.record.path.unlink(missing_ok=True)

    def _append(self, entry: Json) -> None:
        if self.write_error:
            return
        try:
            with (self.record.path or self._create()).open("a", encoding="ascii") as file:
                file.write(_line(entry))
        except OSError as error:
            self.write_error = f"{self._folder.absolute()}: {error.strerror}"

    def _create(self) -> Path:
        header = self.record.header
        self._folder.mkdir(exist_ok=True)
        with suppress(FileExistsError), (self._folder / ".gitignore").open("x") as file:
            file.write("*\n")
        stamp = re.sub(r"\D", "", header.started)[:14]
        path = self._folder / f"{stamp[:8]}-{stamp[8:]}-{header.study}-{os.urandom(3).hex()}.jsonl"
        with path.open("x", encoding="ascii") as file:
            self.record.path = path.absolute()
            file.write(_line(encode(header)))
        return self.record.path


def dumps(record: Record) -> str:
    trials = [{"trial": encode(trial)} for trial in record.trials]
    entries = [encode(record.header), *trials, *([_END] if record.complete else [])]
    return "".join(map(_line, entries))


def read(path: Path) -> Record:
    """Open a record. One that was cut off opens with its complete trials."""
    text = read_text(path, "record", LARGEST_MB, may_be_cut=True)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    record = Record(Header(FORMAT, "unknown", "", {}, Machine()), path=path)
    for position, (number, line) in enumerate(lines):
        try:
            entry = _parse(line)
            if position == 0:
                record = replace(record, header=_header(entry, path))
            elif record.complete:
                raise DecodeError("it goes on after its end mark")
            elif entry == _END:
                record.complete = True
            else:
                record.trials.append(decode(Trial, entry.get("trial")))
        except json.JSONDecodeError:
            ours = position > 0 or _OPENING.startswith(line[: len(_OPENING)])
            if ours and position == len(lines) - 1:
                break
            raise _damaged(path, number, "it is not JSON") from None
        except DecodeError as error:
            raise _damaged(path, number, str(error)) from None
    return record


def _line(entry: Json) -> str:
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
        inner = (each.values() if isinstance(each, dict) else each for each in level)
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
    if version != FORMAT or "tables" in entry:
        raise DecodeError("it is not a record's header")
    return decode(Header, entry)


def _damaged(path: Path, line: int, reason: str) -> UsageError:
    return UsageError(
        f"{path} is not a usable record: on line {line}, {reason}. "
        f"Records are the .jsonl files under {FOLDER}/."
    )
