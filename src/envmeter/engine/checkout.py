"""Another commit's files beside the working tree, and the proof that each side used its own."""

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
    """Both relative to their own tree."""


class Checkout:
    """Written with an index of its own, so that nothing in the user's repository changes."""

    def __init__(self, ref: str, folder: Path) -> None:
        self._ref = ref
        self._copy = (folder / "base").resolve()
        self._index = folder / "index"
        self._shared: set[Path] = set()
        top = self._git(Path.cwd(), "rev-parse", "--show-toplevel")
        if top is None:
            raise UsageError(f"--against needs a git repository, and {Path.cwd()} is not in one.")
        self._tree = Path(top).resolve()
        commit = self._git(
            self._tree, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"
        )
        if commit is None:
            raise UsageError(
                f"git knows no commit {ref!r}. In CI, fetch it first and name it as origin/NAME."
            )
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
        self._in_copy(here).mkdir(parents=True, exist_ok=True)
        self._link_untracked()
        address = self._moved(case.target.address)
        adapter = case.target.adapter and self._moved(case.target.adapter)
        episode, policy = (
            each and self._moved(each) for each in (case.play.episode, case.play.policy)
        )
        # A lent file's folder comes last, or importing the file would put it first.
        lent = [file.parent for file in self._shared]
        roots = _existing([*map(self._in_copy, inside), self._copy / "src", self._copy, *lent])
        target = replace(
            case.target,
            address=address,
            adapter=adapter,
            roots=roots,
            folder=str(self._in_copy(here)),
        )
        return replace(case, target=target, play=replace(case.play, episode=episode, policy=policy))

    def prove(self, base: Discovery, new: Discovery) -> ImportProof:
        base_files, new_files = _under(self._copy, base), _under(self._tree, new)
        fix = "Context in the environment's own repository, and install it with pip install -e."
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
        """The top-level packages that the commit holds."""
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

    def _moved(self, address: str) -> str:
        """A file that the commit lacks, such as a new benchmark script, serves both sides."""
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
        # Neither hooks nor downloads: not of large files, and not of a partial clone's objects.
        quiet = {"GIT_LFS_SKIP_SMUDGE": "1", "GIT_NO_LAZY_FETCH": "1"}
        settings = (
            "core.hooksPath=/dev/null",
            "core.sparseCheckout=false",
            "core.splitIndex=false",
        )
        try:
            done = subprocess.run(
                ["git", *(word for each in settings for word in ("-c", each)), *arguments],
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
