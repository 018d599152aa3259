"""Checks that a side which ran in a copy used its own code and data, and none of another side's."""

import filecmp
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from envmeter.engine.analysis import listed
from envmeter.engine.checkout.copy import Copy
from envmeter.engine.checkout.extras import NEVER_GIVEN, Extras
from envmeter.engine.checkout.git import Repository
from envmeter.engine.discovery.results import Discovery
from envmeter.errors import UsageError, VerdictRefused
from envmeter.model.paths import is_venv
from envmeter.runner.accesses import Accesses

OWN_REPOSITORY = "Run in the environment's own repository, and install it with pip install -e."


def own_files(
    copy: Copy, extras: Extras, side: Discovery, *other_sides: Discovery
) -> tuple[str, ...]:
    """Return the code files that a side ran from its copy. Raise `UsageError` if it ran others."""
    installed = {name for discovery in (side, *other_sides) for name in discovery.installed}
    if copies := sorted(installed.intersection(copy.packages())):
        raise UsageError(
            f"The target imports an installed copy of {listed(copies)}. {OWN_REPOSITORY}"
        )
    if programs := programs_under(copy.tree, side):
        raise VerdictRefused(
            f"The side at {copy.name} ran {listed(programs)} from the working tree. Name it "
            "relative to the code that runs it, and give --build to compile it for each side."
        )
    in_working_tree = sources_under(copy.tree, side)
    if foreign := [file for file in in_working_tree if not extras.is_ignored(Path(file))]:
        raise VerdictRefused(
            f"The side at {copy.name} imported {listed(foreign)} from the working tree, since that "
            "commit has no such file. Check the commit out in a venv of its own, and compare "
            "with --base-python."
        )
    sources = (
        file for file in sources_under(copy.root, side) if copy.root / file not in copy.shared
    )
    return tuple(sources) or programs_under(copy.root, side)


def check_reads(
    copy: Copy, extras: Extras, accesses: Accesses, given: Collection[Path] = ()
) -> None:
    """Raise `VerdictRefused` if a side read something that is not what its commit holds.

    `given` lists the untracked files that it was allowed.
    """
    for path in filter(None, map(copy.relative, accesses.inputs)):
        for missing, fix in copy.contents.missing.items():
            if path.is_relative_to(missing) and not (copy.root / path).is_dir():
                raise VerdictRefused(
                    f"The side at {copy.name} needs {path}, whose content is not on this machine. "
                    f"envmeter downloads nothing: run {fix}."
                )
    foreign = [path for path in _foreign_reads(copy, extras, accesses) if path not in given]
    if names := listed(map(str, foreign), most=5):
        raise VerdictRefused(
            f"The side at {copy.name} read {names} from the working tree, and not its own version, "
            "so no verdict is given. Name such a file relative to the code or to the current "
            "folder, and not by an absolute path."
        )


def check_apart(places: list[Path], name: str, reader: Accesses, writer: Accesses) -> None:
    """Raise `VerdictRefused` if one side read a file in these places that the other side wrote."""
    mixed = (path for path in reader.opened if path in writer.written)
    user_files = (path for path in mixed if any(is_users(place, path) for place in places))
    if names := listed((str(path).removeprefix(f"{places[0]}/") for path in user_files), most=5):
        raise VerdictRefused(
            f"The side at {name} read {names}, which the other side wrote, so no verdict is given. "
            "Each side needs its own: keep it inside the repository, and name it relative to the "
            "code or to the current folder."
        )


def refuse_unbuilt(repository: Repository, working: Discovery) -> None:
    """Raise `UsageError` if the target runs compiled code that git does not track.

    Another commit could not have its own version of that code without `--build`.
    """
    used = programs_under(repository.tree, working)
    tracked = repository.names("ls-files", "--recurse-submodules", "--", *used) if used else []
    if untracked := [program for program in used if program not in tracked]:
        raise UsageError(
            f"The target runs {listed(untracked)}, which git does not hold, so another commit "
            "would have to borrow it. Give --build with the command that makes it."
        )


def sources_under(tree: Path, side: Discovery) -> tuple[str, ...]:
    """Return the side's source files that are in `tree`, relative to it."""
    files = map(Path, side.sources.values())
    return tuple(str(file.relative_to(tree)) for file in files if file.is_relative_to(tree))


def programs_under(tree: Path, side: Discovery) -> tuple[str, ...]:
    """Return the side's compiled programs that are the user's files in `tree`, relative to it."""
    files = map(Path, side.programs)
    return tuple(str(file.relative_to(tree)) for file in files if is_users(tree, file))


def is_users(top: Path, path: Path) -> bool:
    """Return whether a path is in `top`, and is not git's, ours or an installed package's."""
    if not (path := top / path).is_relative_to(top):
        return False
    inner = path.relative_to(top)
    in_venv = any(is_venv(top / folder) for folder in (inner, *inner.parents) if folder.parts)
    return not in_venv and not NEVER_GIVEN.intersection(inner.parts)


def _foreign_reads(copy: Copy, extras: Extras, accesses: Accesses) -> Iterator[Path]:
    """Yield the paths that a side read in the working tree, unless its copy has the same data."""
    for paths, is_same in ((accesses.inputs, _same_content), (accesses.listed, _same_names)):
        for path in (path for path in paths if path.is_relative_to(copy.tree)):
            relative = path.relative_to(copy.tree)
            is_shared = extras.is_ignored(relative) and str(relative) not in copy.contents.files
            if not is_shared and is_users(copy.tree, path) and not is_same(path, copy.twin(path)):
                yield relative


def _same_content(first: Path, second: Path) -> bool:
    if first.is_file() and second.is_file():
        return filecmp.cmp(first, second, shallow=False)
    return (first.is_file(), first.is_dir()) == (second.is_file(), second.is_dir())


def _same_names(first: Path, second: Path) -> bool:
    names = [set(os.listdir(f)) - NEVER_GIVEN if f.is_dir() else None for f in (first, second)]  # noqa: PTH208
    return names[0] == names[1]
