"""Keeps what workers write out of the user's project: by an overlay, or else by a guard."""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from envmeter.file_access import guard
from envmeter.file_access.journal import Journal
from envmeter.model import folder
from envmeter.runner import overlay, project, reaper

_NOT_WORTH_TELLING = {"__pycache__", ".git"}


class Protection:
    """It serves one run, whose workers all see each other's files."""

    def __init__(self, scratch: Path) -> None:
        self.project, self._scratch = project.find(), scratch.resolve()
        self._journal = str(self._scratch / reaper.JOURNAL)
        allowed = project.allowed_by_user()
        self._is_off = any(map(self.project.folder.is_relative_to, allowed))
        self._allowed_new = self._requested = [p for p in allowed if not os.path.lexists(p)]
        self._overlay = None
        if not self._is_off:
            with suppress(OSError):
                folder.make()  # It has to exist, to be left out of the overlay.
            exempt = filter(Path.exists, self.project.exempt)
            self._overlay = overlay.mount(self.project.places, self._scratch, exempt)

    def keep_new(self, paths: Iterable[str]) -> None:
        """Let workers create these paths for good, if they are absolute and do not exist yet."""
        named = (os.path.realpath(path) for path in paths if path[:1] == "/" and "\0" not in path)
        self._requested = self._allowed_new + [Path(p) for p in named if not os.path.lexists(p)]

    def created(self) -> set[Path]:
        """Return what the guard has let workers put into the project for the time of the run."""
        return set(self._journalled(guard.CREATED))

    @property
    def covers_native_code(self) -> bool:
        return self._overlay is not None

    def command_prefix(self) -> list[str]:
        return self._overlay.enter if self._overlay else []

    def worker_variables(self) -> dict[str, str]:
        if self._overlay or self._is_off:
            return {}
        settings = {
            "places": list(map(str, self.project.places)),
            "exempt": list(map(str, (*self.project.exempt, *self._requested, self._scratch))),
            "journal": self._journal,
        }
        return {guard.VARIABLE: json.dumps(settings)}

    def raise_if_refused(self) -> None:
        """Raise `UsageError` if the guard stopped a write. The environment may have hidden that."""
        if refused := self._journalled(guard.REFUSED):
            raise guard.refusal(str(refused[0]))

    def discarded_files(self) -> list[str]:
        """List the files that workers wrote or removed, relative to the project."""
        created = filter(Path.is_file, self.created())
        return sorted(
            str(file).removeprefix(f"{self.project.folder}/")
            for file in {*(self._overlay.changed_files() if self._overlay else created)}
            if not _NOT_WORTH_TELLING.intersection(file.parts) and not self._is_requested(file)
        )

    def deliver_requested(self) -> None:
        """Once the workers have ended, put what `keep_new` allowed into the project."""
        if not (self._overlay and self._requested):
            return
        for file, written in self._overlay.changed_files().items():
            with suppress(OSError):
                if self._is_requested(file) and not os.path.lexists(file):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(written, file, follow_symlinks=False)

    def close(self) -> None:
        """Call it once the run's folder is removed, or Linux would write all that to disk."""
        if self._overlay:
            self._overlay.close()

    def _is_requested(self, file: Path) -> bool:
        return any(map(file.is_relative_to, self._requested))

    def _journalled(self, wanted: str) -> list[Path]:
        entries = Journal(self._journal).new_entries()
        return [Path(path) for event, path in entries if event == wanted]
