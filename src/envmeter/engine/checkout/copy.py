"""A copy of a commit, and the checks that a side which runs in it uses no code from outside."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

from envmeter.engine.analysis import listed
from envmeter.engine.checkout.git import Repository
from envmeter.engine.checkout.lending import Lender, is_venv
from envmeter.engine.discovery.results import Discovery
from envmeter.errors import UsageError
from envmeter.model import Case
from envmeter.runner.local_host import LocalHost

OWN_REPOSITORY = "Run in the environment's own repository, and install it with pip install -e."


class NotItsOwnCode(UsageError):
    """A side ran code that is not in its commit."""


class Copy:
    """It has its own git index, so the user's repository does not change."""

    def __init__(self, repository: Repository, commit: str, folder: Path, name: str) -> None:
        self.commit, self.name = commit, name
        self._repository, self._tree = repository, repository.tree
        self.root = (folder / commit[:12]).resolve()
        self._index = folder / f"{commit[:12]}.index"
        self._shared: set[Path] = set()
        self.root.mkdir()
        repository.git("read-tree", commit, index=self._index)
        repository.git("checkout-index", "--all", f"--prefix={self.root}/", index=self._index)

    def borrow(self, lender: Lender, *, also_tracked: bool) -> None:
        """Link to what git does not hold, or else to all that this commit lacks. Build first."""
        index = self._index if also_tracked else None
        self._in_copy(self._here).mkdir(parents=True, exist_ok=True)
        lender.lend(
            self._repository.paths("ls-files", "--others", "--directory", index=index), self.root
        )

    def holding(self, case: Case, working: Discovery | None) -> Case:
        """Point a case at this copy. The working tree's discovery shows where its code may be."""
        sources = working.sources.items() if working else ()
        used = [_root(name, Path(file)) for name, file in sources]
        inside = [each for each in (*used, self._here) if each.is_relative_to(self._tree)]
        target, play = case.target, case.play
        address = self._own_address(target.address)
        adapter, episode, policy, actions = (
            each and self._own_address(each)
            for each in (target.adapter, play.episode, play.policy, play.actions)
        )
        # A shared file's folder comes last, or importing the file would put it first.
        shared = [file.parent for file in self._shared]
        roots = existing([*map(self._in_copy, inside), self.root / "src", self.root, *shared])
        folder = str(self._in_copy(self._here))
        target = replace(target, address=address, adapter=adapter, roots=roots, folder=folder)
        play = replace(play, episode=episode, policy=policy, actions=actions)
        return replace(case, target=target, play=play)

    def own_files(self, found: Discovery, *others: Discovery) -> tuple[str, ...]:
        """Return the files that a side imported from here, or raise if it ran others."""
        installed = {name for each in (found, *others) for name in each.installed}
        if copies := sorted(self._packages() & installed):
            raise UsageError(
                f"The target imports an installed copy of {listed(copies)}. {OWN_REPOSITORY}"
            )
        if borrowed := programs_under(self._tree, found):
            raise NotItsOwnCode(
                f"The side at {self.name} ran {listed(borrowed)} from the working tree. Name it "
                "relative to the code that runs it, and give --build to compile it for each side."
            )
        strays = (f for f in sources_under(self._tree, found) if self._tree / f not in self._shared)
        if names := listed(strays):
            raise NotItsOwnCode(
                f"The side at {self.name} imported {names} from the working tree, since that "
                "commit has no such file. Check the commit out in a venv of its own, and compare "
                "with --base-python."
            )
        return sources_under(self.root, found) or programs_under(self.root, found)

    @property
    def _here(self) -> Path:
        return Path.cwd().resolve()

    def _packages(self) -> set[str]:
        """Return the top-level packages of the commit."""
        files = self._repository.paths("ls-files", "--", "*/__init__.py", index=self._index)
        folders = {each.parent for each in files}
        return {each.name for each in folders if each.parent not in folders}

    def _own_address(self, address: str) -> str:
        """Map an address into the copy. All sides share a file that the commit lacks."""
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
        return self.root / path.relative_to(self._tree)


def build(host: LocalHost, command: str, folder: Path, name: str) -> None:
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | host.mark_for_helpers() | {"PWD": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        output = "\n".join(done.stdout.decode(errors="replace").splitlines()[-10:])[-2000:]
        raise UsageError(f"--build exited with {done.returncode} in {name}.\n{output}".rstrip())


def refuse_unbuilt(repository: Repository, working: Discovery) -> None:
    """Refuse a target that runs compiled code of the working tree which no commit can give it."""
    used = programs_under(repository.tree, working)
    tracked = repository.paths("ls-files", "--", *used) if used else []
    if untracked := [each for each in used if Path(each) not in tracked]:
        raise UsageError(
            f"The target runs {listed(untracked)}, which git does not hold, so another commit "
            "would have to borrow it. Give --build with the command that makes it."
        )


def existing(folders: list[Path]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(each) for each in folders if each.is_dir()))


def sources_under(tree: Path, side: Discovery) -> tuple[str, ...]:
    files = map(Path, side.sources.values())
    return tuple(str(file.relative_to(tree)) for file in files if file.is_relative_to(tree))


def programs_under(tree: Path, side: Discovery) -> tuple[str, ...]:
    inside = (file for file in map(Path, side.programs) if file.is_relative_to(tree))
    own = (file for file in inside if not any(map(is_venv, file.parents)))
    return tuple(str(file.relative_to(tree)) for file in own)


def _root(module: str, file: Path) -> Path:
    depth = module.count(".") + (file.stem == "__init__")
    return file.parents[min(depth, len(file.parents) - 1)]
