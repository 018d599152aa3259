"""Prepares the sides of `--against` and `bisect`, so that each runs as a plain clone would."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from envmeter.engine.analysis import listed
from envmeter.engine.checkout import caches, contents, proof
from envmeter.engine.checkout.copy import Copy, existing
from envmeter.engine.checkout.extras import NEVER_GIVEN, Extras, make_folder
from envmeter.engine.checkout.git import Repository
from envmeter.engine.checkout.probe import CheckoutProbe
from envmeter.engine.context import Context
from envmeter.engine.discovery import plan
from envmeter.engine.discovery.results import Discovery
from envmeter.errors import UsageError, VerdictRefused
from envmeter.model import Case, Failure, Target
from envmeter.runner import project
from envmeter.runner.accesses import Accesses
from envmeter.runner.calls import WorkerFailed

Discover = Callable[[Context, Case], Discovery | None]
WORKING_TREE = "the working tree"
MOST_TRIES = 4
"""The most times that a side is restarted after being given untracked files that it lacked."""


@dataclass
class Side:
    """A side that is ready to run, or that failed. Paths are relative to the repository's root."""

    case: Case
    discovery: Discovery | Failure
    copy: Copy | None = None
    """The copy in which the side runs, or None if it runs in the working tree itself."""
    products: set[Path] = field(default_factory=set)
    """The ignored files that its build or its code makes."""
    untracked: set[Path] = field(default_factory=set)
    """The untracked files that it could not run without."""

    @property
    def name(self) -> str:
        return self.copy.name if self.copy else WORKING_TREE


class Preparation:
    def __init__(
        self, context: Context, repository: Repository, build: str | None, seed: int
    ) -> None:
        self._context, self._host = context, context.host
        self._repository, self._build, self._seed = repository, build, seed
        self.extras = Extras(repository, project.allowed_by_user())
        self.working: Discovery | None = None
        self._host.accesses()
        assert context.host.protection is not None
        self._protection = context.host.protection
        self._protection.keep_new([])
        self._places = [repository.tree, *self._protection.project.linked]

    def look_at_working_tree(self, case: Case, discover: Discover) -> Side:
        """Run the target in the working tree, to learn where its code is and what it reads."""
        tree = self._repository.tree
        target = replace(case.target, roots=existing([tree / "src", tree]), writes_bytecode=False)
        case = replace(case, target=target)
        side = Side(case, self._discover(case, discover))
        if isinstance(side.discovery, Discovery):
            self.working = side.discovery
            if not self._build:
                proof.refuse_unbuilt(self._repository, side.discovery)
        accesses = self.accesses(side)
        used = self._relative(side, [*accesses.inputs, *accesses.listed, *self._sources(side)])
        self.extras.used = {path for file in used for path in (file, *file.parents)}
        side.products = self._ignored_outputs(side)
        return side

    def copy_working_tree(self, case: Case, discover: Discover, look: Side) -> Side:
        """Return the new side, in a copy if it has to be built or reads a cache.

        Otherwise return `look`, which is the result of `look_at_working_tree`.
        """
        if not self._build and (
            isinstance(look.discovery, Failure) or not self.ignored_inputs(look)
        ):
            return look
        write = contents.write_working_tree if self._build else contents.link_working_tree
        fill = partial(write, self._repository, self.extras)
        copy = Copy(self._repository.tree, self._host.folder, fill, WORKING_TREE)
        built = self._build_and_add_ignored(copy, set()) if self._build else set[Path]()
        case = copy.holding(case, self.working)
        side = Side(case, self._discover(case, discover), copy, built) if self._build else look
        if made := self._remove_caches(copy, case, self.ignored_inputs(side) - built, built):
            side = Side(case, self._discover(case, discover), copy, built | made)
        side.products |= look.products | self._ignored_outputs(side)
        return side

    def copy_commit(
        self,
        commit: str,
        name: str,
        case: Case,
        discover: Discover,
        *,
        withheld: set[Path],
        suspects: set[Path] | None = None,
    ) -> Side:
        """Prepare a commit. Raises `UsageError` if it cannot be built, or lacks what it needs.

        It never gets the files in `withheld`, which newer code makes. Of the other ignored files
        that it reads, `suspects` are tested for being caches; by default all are.
        """
        fill = partial(contents.write_commit, self._repository, commit)
        copy = Copy(self._repository.tree, self._host.folder, fill, name, commit)
        built = self._build_and_add_ignored(copy, withheld)
        case = copy.holding(case, self.working)
        side = Side(case, self._discover(case, discover), copy, built)
        for _ in range(MOST_TRIES):
            if _can_step(side):
                break
            needed = self._untracked_wanted(side)
            if not (self._make_missing_folders(side) or needed):
                break
            self.extras.give(needed, copy.root)
            side.untracked |= needed
            side.discovery = self._discover(case, discover)
        if not _can_step(side):
            self._raise_if_files_missing(side, withheld)
        if isinstance(side.discovery, Discovery):
            read = self.ignored_inputs(side) - built - withheld
            if made := self._remove_caches(
                copy, case, read if suspects is None else read & suspects, withheld | built
            ):
                side.discovery = self._discover(case, discover)
            side.products |= made | self._ignored_outputs(side)
        return side

    def check(self, side: Side, other: Side) -> None:
        """Raise `VerdictRefused` if what a side has read so far makes a verdict unsound."""
        accesses = self.accesses(side)
        proof.check_apart(self._places, side.name, accesses, self.accesses(other))
        if side.copy and side.copy.commit:
            proof.check_reads(side.copy, self.extras, accesses, side.untracked)

    def accesses(self, side: Side) -> Accesses:
        (accesses := self._host.accesses(side.case.target.folder)).update()
        return accesses

    def inputs(self, side: Side) -> set[Path]:
        """Return the files that a side has read, and that the working tree has too."""
        paths = self._relative(side, self.accesses(side).inputs)
        return {path for path in paths if (self._repository.tree / path).is_file()}

    def ignored_inputs(self, side: Side) -> set[Path]:
        """Return the git-ignored files that a side has read."""
        return self._ignored(side, self.inputs(side))

    def ignored_code(self, side: Side) -> set[Path]:
        """Return the git-ignored source files that a side has imported."""
        return self._ignored(side, self._relative(side, self._sources(side)))

    def _ignored(self, side: Side, paths: set[Path]) -> set[Path]:
        tracked, tree = side.copy.contents.files if side.copy else (), self._repository.tree
        ignored = filter(self.extras.is_ignored, paths)
        return {path for path in ignored if str(path) not in tracked and proof.is_users(tree, path)}

    def _discover(self, case: Case, discover: Discover) -> Discovery | Failure:
        quiet = replace(self._context.unrecorded(), progress=self._context.progress)
        try:
            result = discover(quiet, case) or quiet.recorder.record.trials[-1].failure
        except UsageError as error:
            result = Failure("usage", str(error))
        self._protection.raise_if_refused()
        assert result is not None
        return result

    def _build_and_add_ignored(self, copy: Copy, withheld: set[Path]) -> set[Path]:
        """Build a copy, give it the ignored files, and return the files that the build made.

        The build comes first, so that it finds no product of another build, and no link.
        """
        if not self._build:
            self.extras.give(self.extras.ignored, copy.root, but=withheld)
            return set()
        tracked, given = _files_in(copy), set[Path]()
        try:
            self._run_build(copy)
        except UsageError:
            if not self._protection.covers_native_code:
                raise
            begun = _files_in(copy)
            self.extras.give(self.extras.ignored, copy.root, but=withheld)  # It may need some.
            given = _files_in(copy) - begun
            self._run_build(copy)
        built = _files_in(copy) - tracked - given
        self.extras.give(self.extras.ignored, copy.root, but=withheld)
        return built

    def _run_build(self, copy: Copy) -> None:
        assert self._build is not None
        self._context.progress.stage(f"building {copy.name}")
        try:
            with self._host.worker(Case(Target("", folder=str(copy.root)))) as worker:
                worker.call(CheckoutProbe.run_build, self._build, copy.name)
        except WorkerFailed as error:
            raise UsageError(error.failure.text()) from None

    def _remove_caches(
        self, copy: Copy, case: Case, suspects: set[Path], withheld: set[Path]
    ) -> set[Path]:
        if not suspects:
            return set()
        self._context.progress.stage(f"looking for caches of {copy.name}")
        return caches.remove_caches(
            self._host, self.extras, copy, case, suspects, withheld, self._seed
        )

    def _ignored_outputs(self, side: Side) -> set[Path]:
        """Return the ignored files that a side writes without reading them first."""
        accesses = self.accesses(side)
        written = self._relative(side, [p for p in accesses.written if p not in accesses.inputs])
        return set(filter(self.extras.is_ignored, written))

    def _untracked_wanted(self, side: Side) -> set[Path]:
        """Return the untracked data files that a side looked for and lacks.

        If there are none, return the untracked data files in the folders that it listed.
        """
        assert side.copy is not None
        accesses, root = self.accesses(side), side.copy.root
        asked_for = self._relative(side, [*accesses.inputs, *accesses.listed])
        lacking = {path for path in asked_for if not (root / path).exists()}
        data = {path for path in self.extras.untracked - side.untracked if path.suffix != ".py"}
        named = {path for path in data if not lacking.isdisjoint((path, *path.parents))}
        searched = self._relative(side, accesses.listed)
        return named or {path for path in data if path.parent in searched}

    def _make_missing_folders(self, side: Side) -> bool:
        """Create the folders that a side used and lacks, and return whether there were any.

        Git tracks no empty folder, such as `logs`.
        """
        assert side.copy is not None
        accesses, tree, root = self.accesses(side), self._repository.tree, side.copy.root
        used = [*accesses.inputs, *accesses.listed, *(path.parent for path in accesses.written)]
        folders = (path for path in self._relative(side, used) if (tree / path).is_dir())
        made = [make_folder(path, root) for path in folders if not (root / path).exists()]
        return any(made)

    def _raise_if_files_missing(self, side: Side, withheld: set[Path]) -> None:
        """Raise `UsageError` if a side failed because of a missing file that can be named."""
        assert side.copy is not None
        copy, accesses = side.copy, self.accesses(side)
        lacking = {path for path in self.inputs(side) if not (copy.root / path).exists()}
        if names := listed(map(str, sorted(lacking & withheld)), most=5):
            raise VerdictRefused(
                f"The side at {copy.name} needs {names}, which git ignores and the newer code "
                "makes. The one on disk may be the newer code's, so no verdict is given. If that "
                "commit can make its own, give --build with the command."
            )
        proof.check_reads(copy, self.extras, accesses, side.untracked)
        if isinstance(side.discovery, Failure) and side.discovery.cause == "usage":
            code = proof.sources_under(copy.tree, self.working) if self.working else ()
            absent = listed((file for file in code if not (copy.root / file).exists()), most=5)
            fixes = [f"{path}: run {fix}." for path, fix in copy.contents.missing.items()][:3]
            lack = [f"That commit has no {absent}."] if absent else []
            lack += [f"This machine lacks its {fix}" for fix in fixes]
            raise UsageError(" ".join([f"At {copy.name}: {side.discovery.message}", *lack]))

    def _sources(self, side: Side) -> list[Path]:
        sources = side.discovery.sources.values() if isinstance(side.discovery, Discovery) else ()
        return list(map(Path, sources))

    def _relative(self, side: Side, paths: Iterable[Path]) -> set[Path]:
        if side.copy:
            return set(filter(None, map(side.copy.relative, paths)))
        tree = self._repository.tree
        return {path.relative_to(tree) for path in paths if path.is_relative_to(tree)}


def look_briefly(context: Context, case: Case, seed: int) -> Discovery | None:
    """Discover a target without testing its concurrency, since it will be measured in a copy."""
    return plan.discover(context, case, seed, concurrency=False)


def _can_step(side: Side) -> bool:
    return isinstance(side.discovery, Discovery) and side.discovery.step_cost is not None


def _files_in(copy: Copy) -> set[Path]:
    files = set[Path]()
    for folder, folders, names in os.walk(copy.root):
        folders[:] = [name for name in folders if name not in NEVER_GIVEN]
        top = Path(folder).relative_to(copy.root)
        files.update(top / name for name in names)
    return files
