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
    """All its paths are resolved."""

    folder: Path
    linked: list[Path]
    """The folders and files outside it that its links lead to, such as `logs -> /scratch/logs`."""
    exempt: list[Path]
    """What lies in those places and may be written: packages, caches, sockets, our own folder."""

    @property
    def places(self) -> list[Path]:
        return [self.folder, *self.linked]


def find() -> Project:
    """The project is the git checkout that holds the current folder, or else that folder."""
    here, temporary = Path.cwd(), _resolved(tempfile.gettempdir())
    folder = next((top for top in (here, *here.parents) if os.path.exists(top / ".git")), here)
    cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    exempt = [
        *allowed_by_user(),
        *map(_resolved, (str(FOLDER), f"{sys.prefix}/lib", cache, *_SYSTEM)),
    ]
    targets = set()
    for entry in islice(_entries(folder, here), MOST_ENTRIES):
        with suppress(OSError):
            if is_venv(Path(entry)) if entry.is_dir() else _is_channel(entry):
                exempt.append(_resolved(entry))
            elif entry.is_symlink() and os.path.exists(entry):
                targets.add(_resolved(entry))

    linked: list[Path] = []
    for target in sorted(targets):  # A folder comes before what it holds.
        is_covered = any(map(target.is_relative_to, (folder, *linked, *exempt)))
        if not is_covered and not any(p.is_relative_to(target) for p in (folder, temporary)):
            linked.append(target)
    places = {folder, *(linked := linked[:MOST_LINKED])}
    inside = (path for path in (*exempt, temporary) if places.intersection(path.parents))
    return Project(folder, linked, list(dict.fromkeys(inside)))


def allowed_by_user() -> list[Path]:
    return [_resolved(name) for name in os.environ.get(WRITABLE, "").split(os.pathsep) if name]


def _entries(*tops: Path) -> "Iterator[os.DirEntry[str]]":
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


def _is_channel(entry: "os.DirEntry[str]") -> bool:
    """Return whether it is a socket, a pipe or a device, by which one talks to another program."""
    return not entry.is_file() and os.path.exists(entry)


def _resolved(path: "str | os.PathLike[str]") -> Path:
    return Path(os.path.realpath(expanded(path)))
