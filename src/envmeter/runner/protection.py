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

_NOT_REPORTED = {"__pycache__", ".git"}


class Protection:
    """Protects the project during one run. The run's workers all see each other's files."""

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
        """Keep what workers create at these paths, if they are absolute and do not exist yet."""
        named = (os.path.realpath(path) for path in paths if path[:1] == "/" and "\0" not in path)
        self._requested = self._allowed_new + [Path(p) for p in named if not os.path.lexists(p)]

    def created(self) -> set[Path]:
        """Return the paths that workers created under the guard. They are removed after the run."""
        return set(self._journal_paths(guard.CREATED))

    @property
    def covers_native_code(self) -> bool:
        return self._overlay is not None

    def command_prefix(self) -> list[str]:
        """Return the words to put before a worker's command, to run it inside the overlay."""
        return self._overlay.enter if self._overlay else []

    def worker_variables(self) -> dict[str, str]:
        """Return the environment variables that turn on a worker's guard, if it needs one."""
        if self._overlay or self._is_off:
            return {}
        settings = {
            "places": list(map(str, self.project.places)),
            "exempt": list(map(str, (*self.project.exempt, *self._requested, self._scratch))),
            "journal": self._journal,
        }
        return {guard.VARIABLE: json.dumps(settings)}

    def raise_if_refused(self) -> None:
        """Raise `UsageError` if the guard stopped a write, even if the environment caught that."""
        if refused := self._journal_paths(guard.REFUSED):
            raise guard.refusal(str(refused[0]))

    def discarded_files(self) -> list[str]:
        """List the files that workers wrote or removed, relative to the project."""
        created = filter(Path.is_file, self.created())
        return sorted(
            str(file).removeprefix(f"{self.project.folder}/")
            for file in {*(self._overlay.changed_files() if self._overlay else created)}
            if not _NOT_REPORTED.intersection(file.parts) and not self._is_requested(file)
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
        """Unmount the overlay. Remove the run's folder first, or Linux would flush it to disk."""
        if self._overlay:
            self._overlay.close()

    def _is_requested(self, file: Path) -> bool:
        return any(map(file.is_relative_to, self._requested))

    def _journal_paths(self, wanted: str) -> list[Path]:
        entries = Journal(self._journal).new_entries()
        return [Path(path) for event, path in entries if event == wanted]
