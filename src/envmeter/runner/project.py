"""Finds the user's project: its folder, the places that it links to, and what is exempt."""

import os
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from envmeter.model import expanded
from envmeter.model.folder import FOLDER
from envmeter.model.paths import WRITABLE, is_venv

MOST_ENTRIES, MOST_LINKED = 3000, 32
"""Links and sockets are looked for among this many entries, from the top down."""
_SYSTEM = ("/dev", "/proc", "/sys", "/run")


@dataclass(frozen=True)
class Project:
    """The user's project, which workers must not change. All its paths are resolved."""

    folder: Path
    linked: list[Path]
    """The paths outside `folder` that its symlinks point to, as in `logs -> /scratch/logs`."""
    exempt: list[Path]
    """The paths in the project that may be written: packages, caches, sockets and `.envmeter`."""

    @property
    def places(self) -> list[Path]:
        return [self.folder, *self.linked]


def find() -> Project:
    """Return the project: the git checkout that holds the current folder, or else that folder."""
    here, temporary = Path.cwd(), _resolved(tempfile.gettempdir())
    folder = next((top for top in (here, *here.parents) if os.path.exists(top / ".git")), here)
    cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    exempt = [
        *allowed_by_user(),
        *map(_resolved, (str(FOLDER), f"{sys.prefix}/lib", cache, *_SYSTEM)),
    ]
    targets = set()
    for entry in islice(_walk_breadth_first(folder, here), MOST_ENTRIES):
        with suppress(OSError):
            if is_venv(Path(entry)) if entry.is_dir() else _is_special_file(entry):
                exempt.append(_resolved(entry))
            elif entry.is_symlink() and os.path.exists(entry):
                targets.add(_resolved(entry))

    linked: list[Path] = []
    for target in sorted(targets):  # A folder comes before what it holds.
        is_covered = any(map(target.is_relative_to, (folder, *linked, *exempt)))
        if not is_covered and not any(p.is_relative_to(target) for p in (folder, temporary)):
            linked.append(target)
    linked = linked[:MOST_LINKED]
    places = {folder, *linked}
    inside = (path for path in (*exempt, temporary) if places.intersection(path.parents))
    return Project(folder, linked, list(dict.fromkeys(inside)))


def allowed_by_user() -> list[Path]:
    """Return the paths that the user has listed in `ENVMETER_WRITABLE`."""
    return [_resolved(name) for name in os.environ.get(WRITABLE, "").split(os.pathsep) if name]


def _walk_breadth_first(*tops: Path) -> "Iterator[os.DirEntry[str]]":
    """Yield the entries under these folders, without entering venvs, `.git` or `.envmeter`."""
    folders, seen = deque(tops), set[Path]()
    while folders:
        if (folder := folders.popleft()) in seen or folder.name in (".git", FOLDER.name):
            continue
        seen.add(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries if folder in tops or not is_venv(folder) else ():
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry))


def _is_special_file(entry: "os.DirEntry[str]") -> bool:
    """Return whether an entry is a socket, a pipe or a device, used to talk to another program."""
    return not entry.is_file() and os.path.exists(entry)


def _resolved(path: "str | os.PathLike[str]") -> Path:
    return Path(os.path.realpath(expanded(path)))
