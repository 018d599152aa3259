"""Lends a copy of a commit the files that git does not hold, such as data sets, but no code."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

_COMPILED_NAME = re.compile(r"\.(so(\.\d+)*|dylib|pyd|dll|jar|wasm)$")
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"#!")


class Lender:
    """It remembers what it has looked at, since a search of commits lends the same many times."""

    def __init__(self, tree: Path) -> None:
        self._tree = tree
        self._programs_in = cache(self._find_programs)

    def lend(self, paths: Iterable[Path], copy: Path) -> None:
        for path in paths:
            own, link = self._tree / path, copy / path
            if path.suffix == ".py" or path.name == "__pycache__" or not link.parent.is_dir():
                continue
            if own.is_dir() and not link.is_symlink() and (link.is_dir() or self._programs_in(own)):
                link.mkdir(exist_ok=True)
                self.lend((path / each.name for each in own.iterdir()), copy)
            elif not is_program(own):
                with suppress(FileExistsError):
                    link.symlink_to(own)

    def _find_programs(self, folder: Path) -> bool:
        if is_venv(folder) or (folder.is_symlink() and self._tree not in folder.resolve().parents):
            return False
        with suppress(OSError):
            return any(
                self._programs_in(Path(each))
                if each.is_dir(follow_symlinks=False)
                else is_program(Path(each))
                for each in os.scandir(folder)
            )
        return False


def is_venv(folder: Path) -> bool:
    """Installed packages are the same for all sides, wherever their folder is."""
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def is_program(file: Path) -> bool:
    """Whether it is code that Python does not import as source."""
    if _COMPILED_NAME.search(file.name):
        return True
    if file.suffix == ".py" or not os.access(file, os.X_OK) or not file.is_file():
        return False
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(4).startswith(_PROGRAM_STARTS)
    return False
