"""Reads chains of commits, and the branches of merges, from git."""

from contextlib import suppress

from envmeter.engine.checkout.git import UNSHALLOW, GitFailed, Repository
from envmeter.errors import UsageError
from envmeter.studies.bisect.results import Commit


class GitHistory:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def commit(self, ref: str) -> Commit:
        commit_id = self._repository.commit(ref)
        subject = self._repository.git("rev-list", "-1", "--format=%s", commit_id).partition("\n")[
            2
        ]
        return Commit(commit_id, subject[:72])

    def line(self, good: Commit, bad: Commit) -> list[Commit]:
        between = f"{good.id}..{bad.id}"
        text = self._repository.git("rev-list", "--ancestry-path", "--format=%P%x00%s", between)
        lines, commits, parents = text.split("\n"), {good.id: good}, {}
        for heading, details in zip(lines[::2], lines[1::2], strict=False):
            name, (parent_ids, _, subject) = (
                heading.removeprefix("commit "),
                details.partition("\0"),
            )
            commits[name], parents[name] = Commit(name, subject[:72]), parent_ids.split()
        if bad.id not in parents:
            if self._may_lack_commits_between(good, bad):
                raise UsageError(
                    f"git has no history from --good {good.short} to --bad {bad.short}. {UNSHALLOW}"
                )
            raise UsageError(
                f"--good {good.short} is not an ancestor of --bad {bad.short}. Name an earlier "
                "commit, such as the one that `git merge-base` gives."
            )
        line = [bad]
        while line[-1].id != good.id:
            line.append(
                next(commits[parent] for parent in parents[line[-1].id] if parent in commits)
            )
        return line[::-1]

    def _may_lack_commits_between(self, good: Commit, bad: Commit) -> bool:
        """Return whether the clone is shallow, and `good` is not plainly the later commit."""
        if not self._repository.is_shallow:
            return False
        return bool(self._repository.git("rev-list", "-1", f"{good.id}..{bad.id}"))

    def branches(self, parent: Commit, merge: Commit) -> list[tuple[Commit, Commit]]:
        branches = []
        for tip in self._repository.git("rev-parse", f"{merge.id}^@").split():
            with suppress(GitFailed):  # Unrelated histories have no commit in common.
                if (start := self._repository.git("merge-base", parent.id, tip)) != tip:
                    branches.append((self.commit(start), self.commit(tip)))
        return branches

    def changed_files(self, parent: Commit, commit: Commit) -> list[str]:
        return self._repository.names("diff-tree", "-r", "--name-only", parent.id, commit.id)
