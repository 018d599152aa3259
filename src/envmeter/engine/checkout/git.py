"""Reads the user's git repository, and never writes to it."""

import os
import subprocess
from pathlib import Path

from envmeter.errors import UsageError

# Run no hooks, and download neither LFS files nor a partial clone's missing objects.
_VARIABLES = {"GIT_LFS_SKIP_SMUDGE": "1", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
_CONFIG = ("core.hooksPath=/dev/null", "core.sparseCheckout=false", "core.splitIndex=false")


class GitFailed(UsageError):
    """Its message is git's own."""


class Repository:
    """The repository that holds the current folder. `needed_by` names the option in errors."""

    def __init__(self, needed_by: str) -> None:
        self._needed_by, self.tree = needed_by, Path.cwd()
        try:
            self.tree = Path(self.git("rev-parse", "--show-toplevel")).resolve()
        except GitFailed as error:
            problem = f"{needed_by} needs a git repository, and {Path.cwd()}"
            if "not a git repository" in str(error):
                raise UsageError(f"{problem} is not in one.") from None
            raise UsageError(f"{problem} cannot be read as one. {error}") from None

    def commit(self, ref: str) -> str:
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except (GitFailed, ValueError):
            fix = "In CI, fetch it first and name it as origin/NAME."
            raise UsageError(f"git knows no commit {ref!r:.200}. {fix}") from None

    def paths(self, command: str, *arguments: str, index: Path | None = None) -> list[Path]:
        names = self.git(command, "-z", *arguments, index=index)
        return [Path(each) for each in names.split("\0") if each]

    def git(self, *arguments: str, index: Path | None = None) -> str:
        """Return what git prints. With `index`, it uses that file in place of the user's."""
        variables = _VARIABLES | ({"GIT_INDEX_FILE": str(index)} if index else {})
        try:
            done = subprocess.run(
                ["git", *(word for each in _CONFIG for word in ("-c", each)), *arguments],
                cwd=self.tree,
                env=os.environ | variables | {"LANGUAGE": "en"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        except FileNotFoundError:
            raise UsageError(f"{self._needed_by} needs git, which is not installed.") from None
        if done.returncode:
            raise GitFailed(f"git says: {os.fsdecode(done.stderr).strip()[:1000]}")
        return os.fsdecode(done.stdout).removesuffix("\n")
