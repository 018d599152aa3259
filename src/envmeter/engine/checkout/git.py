"""Reads the user's git repository, and never writes to it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from envmeter.errors import UsageError

_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
"""Git sets these variables in a hook. They would redirect a command that is meant for a copy to the
user's own repository."""
_CONFIG = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "submodule.recurse=false"),
    *("core.sparseCheckout=false", "core.splitIndex=false", "checkout.workers=0"),
    # Git LFS would download. Its files are taken from the local store afterwards.
    *(f"filter.lfs.{key}" for key in ("process=", "smudge=", "clean=", "required=false")),
)
_SUBMODULE_MODE = "160000"
UNSHALLOW = (
    "This clone is shallow: run `git fetch --unshallow`, or in GitHub Actions check out with "
    "`fetch-depth: 0`."
)


class GitFailed(UsageError):
    """A git command failed. The message quotes git's own."""


@dataclass(frozen=True)
class Repository:
    """The objects in `git_dir`, seen with the files in `tree`."""

    tree: Path
    git_dir: Path
    index: Path | None = None
    """For a copy, the index to use in place of the user's."""

    @classmethod
    def here(cls, needed_by: str) -> "Repository":
        """Return the repository that holds the current folder. `needed_by` is for errors."""
        try:
            return cls.at(Path.cwd())
        except GitFailed as error:
            problem = f"{needed_by} needs a git repository, and {Path.cwd()}"
            if "not a git repository" in str(error):
                raise UsageError(f"{problem} is not in one.") from None
            raise UsageError(f"{problem} cannot be read as one. {error}") from None

    @classmethod
    def at(cls, folder: Path) -> "Repository":
        tree, git_dir = (
            Path(_run(folder, "rev-parse", what)).resolve()
            for what in ("--show-toplevel", "--absolute-git-dir")
        )
        return cls(tree, git_dir)

    def commit(self, ref: str) -> str:
        """Return the full hash of the commit that `ref` names, or raise `UsageError`."""
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except (GitFailed, ValueError):
            fix = "In CI, fetch it first and name it as origin/NAME."
            if self.is_shallow:
                fix += f" {UNSHALLOW}"
            raise UsageError(f"git knows no commit {ref!r:.200}. {fix}") from None

    @cached_property
    def is_shallow(self) -> bool:
        """Whether the clone lacks the older part of its history."""
        return self.git("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def lfs_store(self) -> Path:
        common = self.tree / self.git("rev-parse", "--git-common-dir")
        return common / self.git("config", "--default=lfs", "lfs.storage")

    def has_commit(self, commit: str) -> bool:
        with suppress(GitFailed):
            return self.git("cat-file", "-t", commit) == "commit"
        return False

    def tracked(self) -> tuple[list[str], dict[str, str]]:
        """Return the files of the index, and the commit of each of its submodules, by path."""
        files, submodules = dict[str, str](), dict[str, str]()
        for entry in self.names("ls-files", "--stage"):
            details, _, path = entry.partition("\t")
            mode, commit, _ = details.split()
            if mode == _SUBMODULE_MODE:
                submodules[path] = commit
            else:
                files[path] = commit
        return list(files), submodules

    def with_submodules(self) -> Iterator["Repository"]:
        """Yield this repository, and each submodule that is checked out in it, at any depth."""
        yield self
        for path in self.tracked()[1]:
            if (self.tree / path / ".git").exists():
                yield from Repository.at(self.tree / path).with_submodules()

    def clone_into(self, folder: Path, commit: str | None) -> "Repository":
        """Make an empty folder a clone that shares our objects, for code that runs git itself.

        No file is checked out. Return a repository with our objects, and that folder's files and
        index.
        """
        folder.mkdir(parents=True, exist_ok=True)
        flags = ("--quiet", "--shared", "--no-checkout", "--template=")
        with suppress(GitFailed):  # Few environments need it.
            _run(folder, "clone", *flags, "--", str(self.git_dir), ".")
        (folder / ".git").mkdir(exist_ok=True)
        if commit:
            (folder / ".git/HEAD").write_text(f"{commit}\n")
        return replace(self, tree=folder, index=folder / ".git/index")

    def names(self, command: str, *arguments: str) -> list[str]:
        """Return the paths that a command lists."""
        return list(filter(None, self.git(command, "-z", *arguments).split("\0")))

    def git(self, *arguments: str) -> str:
        """Run a git command in this repository, and return what it prints."""
        places = (f"--git-dir={self.git_dir}", f"--work-tree={self.tree}")
        return _run(self.tree, *places, *arguments, index=self.index)


def _run(folder: Path, *arguments: str, index: Path | None = None) -> str:
    variables = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    variables |= _VARIABLES
    if index:
        variables["GIT_INDEX_FILE"] = str(index)
    try:
        done = subprocess.run(
            ["git", *(word for setting in _CONFIG for word in ("-c", setting)), *arguments],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise UsageError("--against and bisect need git, which is not installed.") from None
    if done.returncode:
        raise GitFailed(f"git says: {os.fsdecode(done.stderr).strip()[:1000]}")
    return os.fsdecode(done.stdout).removesuffix("\n")
