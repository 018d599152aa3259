"""Gives a copy the files that git does not track, such as data sets, but no compiled programs.

Small files are copied. Large ones, and folders past a limit, are linked, so that the time does not
grow with the data. `runner/protection.py` keeps a write through such a link from the user's file.
"""

import os
import re
import shutil
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from envmeter.engine.checkout.git import Repository
from envmeter.model import MEGABYTE
from envmeter.model.folder import FOLDER
from envmeter.model.paths import is_venv

MOST_ENTRIES, MOST_BYTES = 1000, 64 * MEGABYTE
"""The limits of one copy. Past these, files are linked, except in the folders that the working
tree's code was seen to read."""
LARGEST_COPY, LARGEST_USED_COPY = MEGABYTE, 32 * MEGABYTE
MOST_NEIGHBOURS = 1000
NEVER_GIVEN = {"__pycache__", ".git", FOLDER.name}
_COMPILED_NAME = re.compile(r"\.(so(\.\d+)*|dylib|pyd|dll|jar|wasm|pyc)$")
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"#!")


class Extras:
    """The ignored and the untracked files of the working tree. Paths are relative to its root."""

    def __init__(self, repository: Repository, unprotected: Iterable[Path]) -> None:
        """List the files. Those in `unprotected` are never linked, as a side could change them."""
        self._tree, self._unprotected = repository.tree, list(unprotected)
        self.ignored: set[Path] = set()
        """The ignored files, and the folders that are ignored as a whole."""
        self.untracked: set[Path] = set()
        """The untracked files, listed one by one and never as a folder."""
        self.used: set[Path] = set()
        """The files that the working tree's code reads, and their folders."""
        for inner in repository.with_submodules():
            top = inner.tree.relative_to(self._tree)
            list_untracked = ("ls-files", "--others", "--exclude-standard")
            self.ignored.update(
                top / name for name in inner.names(*list_untracked, "--ignored", "--directory")
            )
            self.untracked.update(top / name for name in inner.names(*list_untracked))

    def is_ignored(self, path: Path) -> bool:
        return not self.ignored.isdisjoint((path, *path.parents))

    def give(
        self,
        paths: Iterable[Path],
        copy: Path,
        but: Collection[Path] = (),
        *,
        with_programs: bool = False,
    ) -> None:
        """Copy or link these paths into a copy, except those in `but` and those that it has."""
        unlinked_folders = self.used | {folder for path in but for folder in path.parents}
        wanted = (path for path in sorted(paths) if not NEVER_GIVEN.intersection(path.parts))
        queue, entries, size = deque(p for p in wanted if make_folder(p.parent, copy)), 0, 0
        while queue:
            path = queue.popleft()
            source, twin = self._tree / path, copy / path
            if path in but or path.name in NEVER_GIVEN or twin.is_symlink() or twin.is_file():
                continue
            entries += 1
            with suppress(OSError):  # It cannot be read, or it has gone.
                if source.is_symlink():
                    twin.symlink_to(self._link_target_in_copy(source, copy))
                elif source.is_dir():
                    names = sorted(os.listdir(source))  # noqa: PTH208
                    fits = entries + len(queue) + len(names) < MOST_ENTRIES
                    fits = (fits or self._is_near_unprotected(source)) and not is_venv(source)
                    if fits or path in unlinked_folders or twin.is_dir():
                        twin.mkdir(exist_ok=True)
                        queue.extend(path / name for name in names)
                    else:
                        twin.symlink_to(source)
                elif with_programs or not is_program(source):
                    has_room = entries < MOST_ENTRIES and size < MOST_BYTES
                    size += self._give_file(path, twin, has_room=has_room)
        self.remove_empty_folders(but, copy)

    def remove_empty_folders(self, absent: Iterable[Path], copy: Path) -> None:
        """Remove the ignored folders that held only these files. A plain clone would lack them."""
        for folder in sorted({folder for path in absent for folder in path.parents}, reverse=True):
            if self.is_ignored(folder):
                with suppress(OSError):
                    (copy / folder).rmdir()

    def take_back(self, path: Path, copy: Path) -> None:
        """Remove a file from a copy. A linked folder above it becomes a folder of links."""
        for folder in reversed(path.parents):
            twin, source = copy / folder, self._tree / folder
            if twin.is_symlink():
                twin.unlink()
                twin.mkdir()
                for name in os.listdir(source):  # noqa: PTH208
                    (twin / name).symlink_to(source / name)
        (copy / path).unlink(missing_ok=True)

    def _give_file(self, path: Path, twin: Path, *, has_room: bool) -> int:
        """Copy or link a file, and return the bytes that were copied."""
        source = self._tree / path
        size = source.stat().st_size
        largest = LARGEST_USED_COPY if path in self.used else LARGEST_COPY
        # Code has to be a copy: it finds its neighbours by its own resolved path.
        must_copy = path.suffix == ".py" or self._is_near_unprotected(source)
        if source.is_file() and (must_copy or (has_room and size <= largest)):
            shutil.copy2(source, twin)
            return size
        twin.symlink_to(source)
        return 0

    def _is_near_unprotected(self, source: Path) -> bool:
        return any(source.is_relative_to(p) or p.is_relative_to(source) for p in self._unprotected)

    def _link_target_in_copy(self, link: Path, copy: Path) -> Path:
        """Return a symlink's target, moved into the copy if it is in the working tree."""
        target = link.readlink()
        return (
            copy / target.relative_to(self._tree) if target.is_relative_to(self._tree) else target
        )


def link_neighbours(tree: Path, copy: Path) -> None:
    """Surround a copy with links, so that `../data` leads where it does from the working tree.

    The copy's path has to end in the whole path of the tree.
    """
    for parent, twin in zip(tree.parents, copy.parents, strict=False):
        with suppress(OSError):
            if len(names := os.listdir(parent)) <= MOST_NEIGHBOURS:  # noqa: PTH208
                for name in names:
                    with suppress(FileExistsError):
                        (twin / name).symlink_to(parent / name)


def is_program(file: Path) -> bool:
    """Return whether a file is code that Python does not import as source."""
    if _COMPILED_NAME.search(file.name):
        return True
    if file.suffix == ".py" or not os.access(file, os.X_OK) or not file.is_file():
        return False
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(4).startswith(_PROGRAM_STARTS)
    return False


def make_folder(path: Path, copy: Path) -> bool:
    """Make a folder in a copy. Return False if a file or a link is in the way."""
    for folder in reversed((path, *path.parents)[:-1]):
        if (twin := copy / folder).is_symlink() or twin.is_file():
            return False
        twin.mkdir(exist_ok=True)
    return True
