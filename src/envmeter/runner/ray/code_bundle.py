"""Packs the files for a cluster's nodes: envmeter itself, and the user's uninstalled code."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import envmeter
from envmeter.errors import UsageError
from envmeter.model import MEGABYTE, Json, expanded

LARGEST_MB = 400  # Ray's own limit is 500.

_MIRROR = "mirror"


@dataclass(frozen=True)
class CodeBundle:
    """The packed files, by their local absolute paths. A node mirrors them under one folder."""

    paths: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    """The folders to import from."""
    mirrored: bool = True
    """False for a local Ray, which sees our own files."""

    def place(self, path: str, unpacked: Path) -> str:
        """Return where a local path is on a node that has unpacked the bundle in `unpacked`."""
        return f"{unpacked / _MIRROR}{path}" if self.mirrored else path

    def relocate(self, value: Json, unpacked: Path) -> Json:
        """Rewrite every address or path of a packed file in `value` to the node's copy."""

        def moved(text: str) -> str:
            packed = any(f"{text}/".startswith((f"{path}/", f"{path}:")) for path in self.paths)
            return self.place(text, unpacked) if packed else text

        return _map_strings(value, moved)


def resolved(value: Json) -> Json:
    """Rewrite each `file.py:name` address in `value` to the resolved path that is packed."""

    def real(text: str) -> str:
        place, _, name = text.rpartition(":")
        is_file = place.lower().endswith(".py") and os.path.isfile(expanded(place))  # noqa: PTH113
        return f"{expanded(place).resolve()}:{name}" if is_file else text

    return _map_strings(value, real)


def relative_paths(value: Json) -> list[str]:
    """List the existing files and folders that `value` names by a relative path.

    An absolute path is taken to be on a shared disk, and is left out.
    """
    texts: list[str] = []
    _map_strings(value, texts.append)
    named = (text for text in texts if not text.startswith("/") and text.strip("./"))
    return [os.path.abspath(text) for text in named if os.path.exists(text)]  # noqa: PTH100, PTH110


def _map_strings(value: Json, change: Callable[[str], object]) -> Json:
    if isinstance(value, dict):
        return {key: _map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def pack(into: Path, sources: Mapping[str, str], files: Iterable[str] = ()) -> CodeBundle:
    """Copy envmeter, `sources` (module -> file) and further `files` or folders to `into`."""
    tops = {_top_level(module, Path(file)) for module, file in sources.items()}
    beside = {sibling for top in tops if top.is_file() for sibling in _quoted_siblings(top)}
    paths = sorted({*tops, *beside, *map(Path, files)})
    contents = [file for path in paths for file in _contents(path)]
    if sum(file.stat().st_size for file in contents) > LARGEST_MB * MEGABYTE:
        largest = max(contents, key=lambda file: file.stat().st_size)
        raise UsageError(
            f"The files for the nodes pass the limit of {LARGEST_MB} MB; the largest is {largest}. "
            "Install the environment as a package, here and on the nodes."
        )
    envmeter_folder = Path(envmeter.__file__).parent
    copies = {
        file: into / "envmeter" / file.relative_to(envmeter_folder)
        for file in _contents(envmeter_folder)
    }
    mirrored = [(file, Path(f"{into / _MIRROR}{file}")) for file in contents]
    for file, copy in [*copies.items(), *mirrored]:
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    return CodeBundle(tuple(map(str, paths)), tuple(sorted({str(top.parent) for top in tops})))


def _top_level(module: str, file: Path) -> Path:
    """Return the folder of a module's top-level package, or its file if it is in no package."""
    depth = module.count(".") + (file.stem == "__init__")
    return file.parents[depth - 1] if 0 < depth < len(file.parents) else file


def _quoted_siblings(file: Path) -> Iterator[Path]:
    """Yield the files and folders beside `file` whose names it quotes.

    Its folder may be a home folder, so the other siblings are not sent.
    """
    text = file.read_text(errors="replace")
    for sibling in file.parent.iterdir():
        quoted = (f"{start}{sibling.name}{end}" for start in "\"'/" for end in "\"'/")
        if not sibling.name.startswith(".") and any(form in text for form in quoted):
            yield sibling


def _contents(path: Path) -> Iterator[Path]:
    """Yield the files at or under a path, except hidden ones, which may hold secrets."""
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path, followlinks=True):
        if Path(folder).parent.resolve().is_relative_to(Path(folder).resolve()):
            folders.clear()  # A link to a folder above would never end.
            continue
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        files = (Path(folder, name) for name in names if not name.startswith("."))
        yield from filter(Path.is_file, files)
