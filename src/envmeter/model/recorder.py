"""Builds a record while its study runs. All that is stored or shown passes through here."""

import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envmeter.model import digest_key, folder, store, writing
from envmeter.model.codec import Json, decode, encode
from envmeter.model.record import Header, Record
from envmeter.model.secrets import Scrubber
from envmeter.model.trial import Trial


class Recorder:
    """Hides each trial's secrets, and appends it to the record's file at once.

    A disk that fails does not stop the run: the record stays complete in memory.
    """

    def __init__(
        self, header: Header, parent: "Recorder | None" = None, saved: bool = True
    ) -> None:
        self.scrub = Scrubber(header.settings)
        if saved:
            header = replace(header, hidden=digest_key.digest_of_secrets(self.scrub.given))
        self.record = Record(decode(Header, self.scrub.encode(header)))
        self.write_error: OSError | None = None
        self.earlier: Record | None = None
        """The run to resume, for a study that can."""
        self._parent, self._saved, self._lock = parent, saved, threading.Lock()
        self._has_draft = False

    @property
    def artifact_dir(self) -> Path | None:
        """The folder beside the record for files that belong to this run."""
        if self._parent is None:
            return self.record.path and self.record.path.with_suffix("")
        outer = self._parent.artifact_dir
        return outer and outer / f"part-{len(self._parent.record.parts)}"

    def add(self, trial: Trial) -> None:
        """Store a trial. Give its data as the dataclass, whose types say where secrets may be."""
        with self._lock:
            entry = self.scrub.encode(trial) if self._saved else encode(trial)
            self.record.trials.append(decode(Trial, entry))
            self._append({"trial": entry})

    def draft(self, trial: Trial) -> None:
        """Save a trial that is still running, in case of a kill. The next entry replaces it."""
        with self._lock, suppress(OSError):
            self._has_draft = True
            self._rewrite(store.line({"trial": self.scrub.encode(trial)}))

    def part(self, header: Header) -> "Recorder":
        """Start recording a part. It must be finished before anything else is added here."""
        part = Recorder(header, self)
        self.record.parts.append(part.record)
        self._append({"part": encode(part.record.header)})
        return part

    def copy(self, part: Record) -> None:
        """Add a finished part of an earlier run to this record."""
        self.record.parts.append(part)
        for entry in ({"part": encode(part.header)}, *store.entries(part)):
            self._append(entry)

    def resume(self, keep: Callable[[Trial], bool] = lambda trial: True) -> None:
        """Take over the trials of the earlier run, if there is one."""
        for trial in filter(keep, self.earlier.trials if self.earlier else ()):
            self.add(trial)

    def finish(self, *, complete: bool = True) -> None:
        self.record.complete = complete
        self._append({"end": complete})

    def save_again(self) -> None:
        """After a failed write, try to write the whole record again, in case there is room now."""
        if self.write_error:
            with suppress(OSError):
                self._rewrite()
                self.write_error = None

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
            if self._has_draft:
                self._rewrite()  # The record already holds the entry.
                self._has_draft = False
                return
            if self.record.path is None:
                path = self._new_path()
                writing.write_atomically(path, store.line(encode(self.record.header)))
                self.record.path = path
            with self.record.path.open("a", encoding="ascii") as file:
                file.write(store.line(entry))
        except OSError as error:
            self.write_error = error

    def _rewrite(self, last_line: str = "") -> None:
        path = self.record.path or self._new_path()
        writing.write_atomically(path, store.dumps(self.record) + last_line)
        self.record.path = path

    def _new_path(self) -> Path:
        header = self.record.header
        stamp = re.sub(r"\D", "", header.started)[:14]
        name = f"{stamp[:8]}-{stamp[8:]}-{header.study}-{os.urandom(3).hex()}.jsonl"
        return (folder.make() / name).absolute()
