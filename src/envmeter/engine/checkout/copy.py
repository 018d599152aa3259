"""A folder in which one side runs: a copy of a commit, or of the working tree."""

import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from envmeter.engine.checkout.contents import Contents
from envmeter.engine.checkout.extras import link_neighbours
from envmeter.engine.discovery.results import Discovery
from envmeter.errors import UsageError
from envmeter.model import Case


class Copy:
    """A temporary copy of the repository, in which one side runs.

    `tree` is the working tree. `fill` writes the copy's files into the folder that it is given.
    `name` is for messages.
    """

    def __init__(
        self,
        tree: Path,
        scratch: Path,
        fill: Callable[[Path], Contents],
        name: str,
        commit: str | None = None,
    ) -> None:
        self.commit, self.name, self.tree = commit, name, tree
        self.root = scratch.resolve() / (commit or "new")[:12] / self.tree.relative_to("/")
        self.folder = self.twin(Path.cwd().resolve())
        """The counterpart of the current folder."""
        self.shared: set[Path] = set()
        """The files of the target and its scripts that the commit lacks, so that both sides use one
        version."""
        try:
            self.contents = fill(self.root)
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(
                f"Cannot make a copy of {name}: {error}. If the disk is full, make room, or point "
                "TMPDIR elsewhere."
            ) from None
        link_neighbours(self.tree, self.root)

    def twin(self, path: Path) -> Path:
        """Return the path in this copy that corresponds to a path in the working tree."""
        return self.root / path.relative_to(self.tree)

    def relative(self, path: Path) -> Path | None:
        """Make a path relative to this copy or the working tree, or return None if in neither."""
        top = next((top for top in (self.root, self.tree) if path.is_relative_to(top)), None)
        return top and path.relative_to(top)

    def packages(self) -> dict[str, Path]:
        """Return the folder of each top-level package that the copy tracks, by name."""
        files = (file for file in self.contents.files if file.endswith("/__init__.py"))
        folders = {Path(file).parent for file in files}
        return {f.name: self.root / f for f in sorted(folders) if f.parent not in folders}

    def holding(self, case: Case, working: Discovery | None) -> Case:
        """Return the case with its paths in this copy.

        `working` is the working tree's discovery, which shows where the code may be.
        """
        target, play = case.target, case.play
        address = self._address_in_copy(target.address)
        adapter, episode, policy, actions = (
            given and self._address_in_copy(given)
            for given in (target.adapter, play.episode, play.policy, play.actions)
        )
        sources = working.sources.items() if working else ()
        used = [_import_root(name, Path(file)) for name, file in sources]
        roots = [self.twin(folder) for folder in used if folder.is_relative_to(self.tree)]
        if package := self.packages().get(target.address.partition(":")[0].partition(".")[0]):
            roots.append(package.parent)
        # The folder of a file from outside comes last, or importing the file would put it first.
        roots += [self.folder, self.root / "src", self.root, *(f.parent for f in self.shared)]
        target = replace(target, address=address, adapter=adapter, folder=str(self.folder))
        play = replace(play, episode=episode, policy=policy, actions=actions)
        return replace(case, target=replace(target, roots=existing(roots)), play=play)

    def _address_in_copy(self, address: str) -> str:
        """Map an address into the copy. If the commit lacks the file, copy it there."""
        place, _, name = address.rpartition(":")
        if not place.endswith(".py"):
            return address
        named = Path(place).expanduser().absolute()
        file = named.parent.resolve() / named.name  # The commit's link may lead elsewhere.
        if not file.is_relative_to(self.tree):
            file = file.resolve()
        if not file.is_relative_to(self.tree):
            self.shared.add(file)
            return f"{file}:{name}"
        if not os.path.lexists(twin := self.twin(file)) and file.is_file():
            twin.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, twin)
            self.shared.add(twin)
        return f"{twin}:{name}"


def existing(folders: list[Path]) -> tuple[str, ...]:
    """Return those of the folders that exist, without duplicates."""
    return tuple(dict.fromkeys(str(folder) for folder in folders if folder.is_dir()))


def _import_root(module: str, file: Path) -> Path:
    depth = module.count(".") + (file.stem == "__init__")
    return file.parents[min(depth, len(file.parents) - 1)]
