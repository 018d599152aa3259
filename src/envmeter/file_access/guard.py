"""Protects the user's project where no overlay can: it stops a worker before it changes a file.

New files are allowed. They go into a journal, by which the reaper removes them after the run.
"""

import json
import os
import stat

from envmeter.errors import UsageError
from envmeter.file_access import calls
from envmeter.file_access.journal import Journal
from envmeter.model.paths import SCRATCH, WRITABLE

VARIABLE = "ENVMETER_GUARD"
"""The environment variable that holds the arguments of `_Guard`, as JSON."""
CREATED, REFUSED = "created", "refused"


def start() -> None:
    """Start the guard in this process, if the runner asked for it."""
    if VARIABLE in os.environ:
        calls.listen(_Guard(**json.loads(os.environ[VARIABLE])))


def refusal(path: str) -> UsageError:
    return UsageError(
        f"The environment was stopped before it could change {path}: on this machine, envmeter "
        "cannot give it a private copy of your files. Move that file away, or let it be changed "
        f"by naming it in {WRITABLE}."
    )


class _Guard:
    """A listener that journals new files in the project, and refuses changes to existing ones."""

    def __init__(self, places: list[str], exempt: list[str], journal: str) -> None:
        exempt = [*exempt, os.path.realpath(os.environ[SCRATCH])]
        self._places = tuple(os.path.join(place, "") for place in places)
        self._exempt = tuple(os.path.join(path, "") for path in exempt)
        self._journal, self._created = Journal(journal), set[str]()
        self._known_harmless: set[str] = set()

    def __call__(self, access: calls.Access, path: str) -> None:
        if access in ("look", "read", "list") or (
            access == "write" and path in self._known_harmless
        ):
            return
        if access == "write":
            self._check(access, os.path.realpath(path))
            self._known_harmless.add(path)
        else:
            self._known_harmless.clear()  # A name may lead elsewhere from now on.
            self._check(access, _resolve_parent(path))

    def _check(self, access: calls.Access, path: str) -> None:
        if not f"{path}/".startswith(self._places) or f"{path}/".startswith(self._exempt):
            return
        try:
            mode = os.lstat(path).st_mode
        except OSError:
            if access != "remove" and path not in self._created:
                self._created.add(path)
                self._journal.add(CREATED, path)
            return
        changes_it = access == "remove" or (access == "write" and stat.S_ISREG(mode))
        if changes_it and not self._was_created(path):
            self._journal.add(REFUSED, path)
            raise refusal(path)

    def _was_created(self, path: str) -> bool:
        """Return whether any worker of this run created the path, or a folder that holds it."""
        self._created.update(new for event, new in self._journal.new_entries() if event == CREATED)
        while path != "/":
            if path in self._created:
                return True
            path = os.path.dirname(path)
        return False


def _resolve_parent(path: str) -> str:
    """Resolve the symlinks in a path's folders, but not in its last component."""
    folder, name = os.path.split(path.rstrip("/"))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))
