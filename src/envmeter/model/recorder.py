"""Builds a record while its study runs."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model import store
from envmeter.model.codec import Json, decode, encode
from envmeter.model.record import Header, Record
from envmeter.model.secrets import Scrubber
from envmeter.model.store import FOLDER
from envmeter.model.trial import Trial


class Recorder:
    """Appends each trial to the record's file at once.

    A disk that fails does not stop the run: the record stays complete in memory.
    """

    def __init__(
        self, header: Header, parent: "Recorder | None" = None, saved: bool = True
    ) -> None:
        self.scrub = Scrubber(header.settings)
        self.record = Record(decode(Header, self.scrub(encode(header))))
        self.write_error: str | None = None
        self.earlier: Record | None = None
        """The run to resume, for a study that can."""
        self._parent, self._saved = parent, saved

    @property
    def artifact_dir(self) -> Path | None:
        """The folder beside the record for files that belong to this run."""
        if self._parent is None:
            return self.record.path and self.record.path.with_suffix("")
        folder = self._parent.artifact_dir
        return folder and folder / f"part-{len(self._parent.record.parts)}"

    def add(self, trial: Trial) -> None:
        entry = self.scrub(encode(trial))
        self.record.trials.append(decode(Trial, entry))
        self._append({"trial": entry})

    def part(self, header: Header) -> "Recorder":
        """Start recording a part. It must be finished before anything else is added here."""
        part = Recorder(header, self)
        self.record.parts.append(part.record)
        self._append({"part": encode(part.record.header)})
        return part

    def copy(self, part: Record) -> None:
        self.record.parts.append(part)
        for entry in ({"part": encode(part.header)}, *store.entries(part)):
            self._append(entry)

    def find_earlier(self, ignoring: Collection[str]) -> None:
        """Set `earlier` to the latest run with the same study and options."""

        def identity(header: Header) -> Json:
            return header.study, {k: v for k, v in header.settings.items() if k not in ignoring}

        paths = FOLDER.glob(f"*-{self.record.header.study}-*.jsonl")
        for path in sorted(paths, key=lambda each: each.stat().st_mtime, reverse=True):
            with suppress(UsageError):  # Skip the damaged records of other runs.
                if identity((earlier := store.read(path)).header) == identity(self.record.header):
                    self.earlier = earlier
                    return
        raise UsageError(
            f"{FOLDER}/ holds no run with these options. Repeat the interrupted command "
            "exactly, in the same folder; or leave out --resume to start anew."
        )

    def resume(self, keep: Callable[[Trial], bool] = lambda trial: True) -> None:
        """Take over the trials of the earlier run, if there is one."""
        for trial in filter(keep, self.earlier.trials if self.earlier else ()):
            self.add(trial)

    def finish(self, *, complete: bool = True) -> None:
        self.record.complete = complete
        self._append({"end": complete})

    def discard(self) -> None:
        """Remove the file of a run that turned out to be bad usage."""
        if self.record.path:
            self.record.path.unlink(missing_ok=True)

    def _append(self, entry: Json) -> None:
        if self._parent:
            self._parent._append(entry)
        if self._parent or self.write_error or not self._saved:
            return
        try:
            with (self.record.path or self._create()).open("a", encoding="ascii") as file:
                file.write(store.line(entry))
        except OSError as error:
            self.write_error = f"{FOLDER.absolute()}: {error.strerror}"

    def _create(self) -> Path:
        header = self.record.header
        FOLDER.mkdir(exist_ok=True)
        with suppress(FileExistsError), (FOLDER / ".gitignore").open("x") as file:
            file.write("*\n")
        stamp = re.sub(r"\D", "", header.started)[:14]
        path = FOLDER / f"{stamp[:8]}-{stamp[8:]}-{header.study}-{os.urandom(3).hex()}.jsonl"
        with path.open("x", encoding="ascii") as file:
            self.record.path = path.absolute()
            file.write(store.line(encode(header)))
        return self.record.path
