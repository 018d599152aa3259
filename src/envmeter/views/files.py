"""Checks and writes the output files of `-o`. The extension picks the format."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model import File, Record, expanded, store, writing
from envmeter.views import csv, json, markdown, speedscope
from envmeter.views.document import Document
from envmeter.views.html import page

RECORD = ".jsonl"
RENDERERS: dict[str, Callable[[Document], str]] = {
    speedscope.SUFFIX: speedscope.render,
    ".json": json.render,
    ".csv": csv.render,
    ".md": markdown.render,
    ".html": page.render,
}


def check(
    outputs: Iterable[File], keep: Iterable[Path] = (), *, has_record: bool = True
) -> list[Path]:
    """Check the output paths before minutes are spent measuring. `keep` lists the input files."""
    paths = [expanded(output) for output in outputs]
    for path in paths:
        if _known_suffix(path) is None:
            suffixes = ", ".join([RECORD, *sorted(RENDERERS)])
            raise UsageError(f"Cannot write {path}: end its name with {suffixes}.")
        if is_record(path) and not has_record:
            reason = "nothing new is measured, so there is no record"
            raise UsageError(f"Cannot write {path}: {reason}.")
        check_writable(path)
        if any(path.exists() and kept.exists() and path.samefile(kept) for kept in keep):
            raise UsageError(f"Cannot write {path}: it is also being read. Choose another name.")
    return paths


def is_record(path: Path) -> bool:
    return _known_suffix(path) == RECORD


def check_folder(folder: File) -> Path:
    """Create the folder for another tool's files if need be, and check that it is writable."""
    path = expanded(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot use the folder {path}: {reason}. Choose another.") from None
    check_writable(path / "files")
    return path


def check_writable(path: Path) -> None:
    try:
        if path.is_dir():
            raise UsageError(f"Cannot write {path}: it is a folder. Name a file.")
        if not path.parent.is_dir():
            raise UsageError(f"Cannot write {path}: there is no folder {path.parent}. Create it.")
        if not os.access(path, os.W_OK) and path.exists():
            raise UsageError(f"Cannot write {path}: it is read-only. Choose another name.")
        (draft := writing.draft_beside(path)).touch()
        draft.unlink()
    except UsageError:  # It is a ValueError too.
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot write {path}: {reason}. Choose another place.") from None


def write(path: Path, document: Document, record: Record | None) -> str | None:
    """Write one output file. Return an error message if that fails."""
    if render := RENDERERS.get(_known_suffix(path) or ""):
        return write_text(path, render(document))
    assert record is not None
    return write_text(path, store.dumps(record))


def write_text(path: Path, text: str) -> str | None:
    try:
        writing.write_atomically(path, text)
    except OSError as error:
        return f"{path} could not be written: {writing.explained(error, 'choose another place')}"
    return None


def _known_suffix(path: Path) -> str | None:
    return next(
        (suffix for suffix in (RECORD, *RENDERERS) if path.name.lower().endswith(suffix)), None
    )
