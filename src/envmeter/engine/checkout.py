"""Checks out another commit for `--against`, and verifies that each side imported its own code."""

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from envmeter.engine.analysis import listed
from envmeter.engine.discovery.results import Discovery
from envmeter.errors import UsageError
from envmeter.model import Case

PROBE = "checkout"


@dataclass(frozen=True)
class ImportProof:
    commit: str
    base_files: tuple[str, ...]
    new_files: tuple[str, ...]
    """The paths of both sides are relative to that side's tree."""


class Checkout:
    """A copy of a commit. It has its own git index, so the user's repository does not change."""

    def __init__(self, ref: str, folder: Path) -> None:
        self._ref = ref
        self._copy = (folder / "base").resolve()
        self._index = folder / "index"
        self._shared: set[Path] = set()
        top = self._git(Path.cwd(), "rev-parse", "--show-toplevel")
        if top is None:
            raise UsageError(f"--against needs a git repository, and {Path.cwd()} is not in one.")
        self._tree = Path(top).resolve()
        revision = f"{ref}^{{commit}}"
        commit = self._git(self._tree, "rev-parse", "--verify", "--end-of-options", revision)
        if commit is None:
            fix = "In CI, fetch it first and name it as origin/NAME."
            raise UsageError(f"git knows no commit {ref!r}. {fix}")
        self._commit = commit
        steps = (["read-tree", commit], ["checkout-index", "--all", f"--prefix={self._copy}/"])
        if any(self._git(self._tree, *step) is None for step in steps):
            raise UsageError(f"git could not write the files of {ref} to {folder}.")

    def point_at(self, case: Case, new: Discovery | None) -> Case:
        """Point a side at its own tree. The base side needs the discovery of the new one."""
        if new is None:
            roots = _existing([self._tree / "src", self._tree])
            return replace(case, target=replace(case.target, roots=roots))
        here = Path.cwd().resolve()
        used = [_root(name, Path(file)) for name, file in new.sources.items()]
        inside = [each for each in (*used, here) if each.is_relative_to(self._tree)]
        folder = self._in_copy(here)
        folder.mkdir(parents=True, exist_ok=True)
        self._link_untracked()
        target, play = case.target, case.play
        code = (target.adapter, play.episode, play.policy)
        address = self._base_address(target.address)
        adapter, episode, policy = (each and self._base_address(each) for each in code)
        # A shared file's folder comes last, or importing the file would put it first.
        shared = [file.parent for file in self._shared]
        roots = _existing([*map(self._in_copy, inside), self._copy / "src", self._copy, *shared])
        target = replace(target, address=address, adapter=adapter, roots=roots, folder=str(folder))
        return replace(case, target=target, play=replace(play, episode=episode, policy=policy))

    def prove(self, base: Discovery, new: Discovery) -> ImportProof:
        base_files, new_files = _under(self._copy, base), _under(self._tree, new)
        fix = "Run in the environment's own repository, and install it with pip install -e."
        if copies := sorted(self._packages() & {*base.installed, *new.installed}):
            raise UsageError(f"The target imports an installed copy of {listed(copies)}. {fix}")
        if not new_files:
            raise UsageError(f"The target imports no code from {self._tree}. {fix}")
        if strays := [f for f in _under(self._tree, base) if self._tree / f not in self._shared]:
            raise UsageError(
                f"The side at {self._ref} imported {listed(strays)} from the working tree, since "
                "that commit has no such file. Check the commit out in a venv of its own, and "
                "compare with --base-python."
            )
        if not base_files:
            raise UsageError(f"The target's code does not exist at {self._ref}: commit it first.")
        return ImportProof(self._commit, base_files, new_files)

    def _packages(self) -> set[str]:
        """Return the top-level packages of the commit."""
        folders = {each.parent for each in self._listed("--", "*/__init__.py")}
        return {each.name for each in folders if each.parent not in folders}

    def _link_untracked(self) -> None:
        """Link to what the commit lacks, such as ignored data sets, but to no code or bytecode."""
        for each in self._listed("--others", "--directory"):
            link = self._copy / each
            if each.suffix != ".py" and each.name != "__pycache__" and link.parent.is_dir():
                with suppress(FileExistsError):
                    link.symlink_to(self._tree / each)

    def _listed(self, *arguments: str) -> list[Path]:
        names = self._git(self._tree, "ls-files", "-z", *arguments) or ""
        return [Path(each) for each in names.split("\0") if each]

    def _base_address(self, address: str) -> str:
        """Map an address into the copy. Both sides share a file that the commit lacks."""
        place, _, name = address.rpartition(":")
        if not place.endswith(".py"):
            return address
        file = Path(place).expanduser().resolve()
        twin = self._in_copy(file) if file.is_relative_to(self._tree) else file
        if twin.is_file() and twin.resolve() != file:
            return f"{twin}:{name}"
        self._shared.add(file)
        return f"{file}:{name}"

    def _in_copy(self, path: Path) -> Path:
        return self._copy / path.relative_to(self._tree)

    def _git(self, where: Path, *arguments: str) -> str | None:
        # Run no hooks, and download neither LFS files nor a partial clone's missing objects.
        quiet = {"GIT_LFS_SKIP_SMUDGE": "1", "GIT_NO_LAZY_FETCH": "1"}
        config = ["-c", "core.hooksPath=/dev/null"]
        config += ["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"]
        try:
            done = subprocess.run(
                ["git", *config, *arguments],
                cwd=where,
                env={**os.environ, **quiet, "GIT_INDEX_FILE": str(self._index)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        except FileNotFoundError:
            raise UsageError("--against needs git, which is not installed.") from None
        except ValueError:
            return None
        return os.fsdecode(done.stdout).removesuffix("\n") if done.returncode == 0 else None


def _root(module: str, file: Path) -> Path:
    depth = module.count(".") + (file.stem == "__init__")
    return file.parents[min(depth, len(file.parents) - 1)]


def _existing(folders: list[Path]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(each) for each in folders if each.is_dir()))


def _under(tree: Path, side: Discovery) -> tuple[str, ...]:
    files = map(Path, side.sources.values())
    return tuple(str(file.relative_to(tree)) for file in files if file.is_relative_to(tree))
