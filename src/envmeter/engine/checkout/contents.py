"""Fills a folder with what a commit or the working tree tracks, submodules and LFS files too."""

import hashlib
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from envmeter.engine.checkout.extras import Extras
from envmeter.engine.checkout.git import GitFailed, Repository
from envmeter.errors import UsageError

_LFS_POINTER = re.compile(rb"version https://\S+\noid sha256:([\da-f]{64})\nsize (\d+)\n")
_LONGEST_POINTER = 1024


@dataclass
class Contents:
    """The files that git tracks in a copy. Paths are relative to the copy's root."""

    files: set[str] = field(default_factory=set)
    missing: dict[str, str] = field(default_factory=dict)
    """An LFS file or a submodule that is not on this machine -> the command that fetches it."""

    def add(self, inner: "Contents", under: str) -> None:
        self.files.update(f"{under}/{file}" for file in inner.files)
        self.missing |= {f"{under}/{path}": fix for path, fix in inner.missing.items()}


def write_commit(source: Repository, commit: str, folder: Path) -> Contents:
    """Check a commit out into an empty folder. Nothing is downloaded."""
    copy = source.clone_into(folder, commit)
    copy.git("read-tree", "--reset", "-u", commit)
    files, submodules = copy.tracked()
    contents = Contents(set(files))
    for file in copy.names("ls-files", "--", ":(attr:filter=lfs)"):
        if not _replace_pointer(source, copy, file):
            contents.missing[file] = f"git lfs fetch origin {commit[:12]}"
    for path, wanted in submodules.items():
        if inner := _submodule_with(source, copy, path, wanted):
            contents.add(write_commit(inner, wanted, folder / path), under=path)
        else:
            contents.missing[path] = f"git submodule update --init, at {commit[:12]}"
    return contents


def link_working_tree(source: Repository, extras: Extras, folder: Path) -> Contents:
    """Mirror the whole working tree quickly, mostly by symlinks. It is not safe to build there."""
    source.clone_into(folder, _head(source))
    extras.give((Path(entry.name) for entry in source.tree.iterdir()), folder, with_programs=True)
    return Contents()


def write_working_tree(source: Repository, extras: Extras, folder: Path) -> Contents:
    """Copy the files that git does not ignore, as they are now, into an empty folder."""
    contents = Contents()
    for repository in source.with_submodules():
        inner = repository.tree.relative_to(source.tree)
        copy = repository.clone_into(folder / inner, _head(repository))
        with suppress(OSError):
            shutil.copy(repository.git_dir / "index", copy.tree / ".git")
        files, submodules = repository.tracked()
        for name in {*map(os.path.dirname, files), *submodules}:
            (copy.tree / name).mkdir(parents=True, exist_ok=True)
        for file in files:
            with suppress(FileNotFoundError, IsADirectoryError):  # It was removed, or replaced.
                shutil.copy2(
                    f"{repository.tree}/{file}", f"{copy.tree}/{file}", follow_symlinks=False
                )
        contents.files.update(f"{inner}/{file}".removeprefix("./") for file in files)
    extras.give(extras.untracked, folder, with_programs=True)
    return contents


def _head(repository: Repository) -> str | None:
    with suppress(UsageError):
        return repository.commit("HEAD")
    return None


def _submodule_with(
    source: Repository, copy: Repository, path: str, commit: str
) -> Repository | None:
    """Find a repository with the submodule's commit, even if the submodule was moved or removed."""
    checkout = source.tree / path
    stores = [source.git_dir / "modules" / name for name in _submodule_names(copy, path)]
    if is_checked_out := (checkout / ".git").exists():
        stores.insert(0, Repository.at(checkout).git_dir)
    candidates = (Repository(checkout if is_checked_out else store, store) for store in stores)
    for candidate in candidates:
        if candidate.git_dir.is_dir() and candidate.has_commit(commit):
            return candidate
    if is_checked_out:
        raise UsageError(
            f"The submodule {path} does not have the commit {commit[:12]}, which that side needs. "
            "Run `git fetch` in it."
        )
    return None


def _submodule_names(copy: Repository, path: str) -> list[str]:
    with suppress(GitFailed):
        entries = copy.names(
            "config", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"
        )
        keys = (key for key, _, value in (e.partition("\n") for e in entries) if value == path)
        return [key.removeprefix("submodule.").removesuffix(".path") for key in keys]
    return []


def _replace_pointer(source: Repository, copy: Repository, file: str) -> bool:
    """Replace an LFS pointer with its content. Return False if that is not on this machine."""
    path = copy.tree / file
    if path.is_symlink() or path.stat().st_size > _LONGEST_POINTER:
        return True
    if not (pointer := _LFS_POINTER.match(path.read_bytes())):
        return True
    digest, size = pointer[1].decode(), int(pointer[2])
    content = source.lfs_store / "objects" / digest[:2] / digest[2:4] / digest
    if not content.is_file():
        content = source.tree / file
        if not (
            content.is_file() and content.stat().st_size == size and _sha256(content) == digest
        ):
            return False
    shutil.copyfile(content, path)
    return True


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
