"""Finds the git-ignored files that a side's code generates, by removing them and running it.

Such a file is a cache. The one on disk was made by some other version of the code, and if both
sides read it, a change in how it is made would not show.
"""

import re
from contextlib import suppress
from pathlib import Path

from envmeter.engine.analysis import listed
from envmeter.engine.checkout.copy import Copy
from envmeter.engine.checkout.extras import Extras, make_folder
from envmeter.engine.checkout.probe import CheckoutProbe
from envmeter.errors import UsageError
from envmeter.model import Case
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import LocalHost

MOST_PLAYS = 6
LARGEST_FOLDER = 2000
"""In a folder with more entries than this, only the files that were read are removed."""
_NUMBERING = re.compile(r"[\da-f]{8,}|\d+")


def remove_caches(
    host: LocalHost,
    extras: Extras,
    copy: Copy,
    case: Case,
    suspects: set[Path],
    withheld: set[Path],
    seed: int,
) -> set[Path]:
    """Return the ignored files that the side can generate, and leave its copy without them.

    `suspects` are the ignored files that the side read. The files beside them are removed too at
    first, since code often checks the folder to see whether a cache exists. The files in `withheld`
    are never restored.
    """
    taken = suspects | (_ignored_beside(suspects, extras, copy) - withheld)
    for path in taken:
        extras.take_back(path, copy.root)
    absent, caches, folders = set(taken), set[Path](), set[Path]()
    for _ in range(MOST_PLAYS):
        _remove_empty_folders(absent, extras, copy, but=folders)
        before = _files_beside(absent, copy)
        ran, asked_for = _run_without(host, copy, case, absent, suspects, seed)
        made = _files_beside(absent, copy) - before
        for path in made:  # A file may be unfinished, or made without the other files.
            (copy.root / path).unlink()
        if ran:
            caches = _of_same_series(made, absent)
            break
        if unmade := _missing_folders(host, copy, case, absent) - folders:
            folders |= unmade  # The side writes into them, but does not create them.
            continue
        unread = absent - _of_same_series(suspects, absent)  # Native code may have read them.
        needed = unread or _of_same_series(set(asked_for[-1:]), absent) or absent
        extras.give(needed, copy.root)
        if not (absent := absent - needed) & suspects:
            break
    extras.give(absent - caches, copy.root)
    _remove_empty_folders(caches, extras, copy, but=folders)
    return caches


def _ignored_beside(suspects: set[Path], extras: Extras, copy: Copy) -> set[Path]:
    """List the ignored files beside the suspects.

    In a folder that is not itself ignored, only files numbered like a suspect are listed.
    """
    neighbours = set[Path]()
    for folder in {path.parent for path in suspects}:
        with suppress(OSError):
            entries = list((copy.root / folder).iterdir())
            files = {
                folder / entry.name
                for entry in entries
                if entry.is_file() and entry.suffix != ".py"
            }
            ignored = {
                file
                for file in files
                if extras.is_ignored(file) and str(file) not in copy.contents.files
            }
            if len(entries) <= LARGEST_FOLDER:
                if extras.is_ignored(folder):
                    neighbours |= ignored
                else:
                    neighbours |= _of_same_series(suspects, ignored)
    return neighbours


def _files_beside(paths: set[Path], copy: Copy) -> set[Path]:
    folders = {path.parent for path in paths if (copy.root / path.parent).is_dir()}
    return {
        folder / entry.name
        for folder in folders
        for entry in (copy.root / folder).iterdir()
        if entry.is_file()
    }


def _of_same_series(examples: set[Path], among: set[Path]) -> set[Path]:
    """Pick the files whose names differ from an example's only in a number or a digest."""
    series = {_NUMBERING.sub("#", str(path)) for path in examples}
    return {path for path in among if _NUMBERING.sub("#", str(path)) in series}


def _remove_empty_folders(absent: set[Path], extras: Extras, copy: Copy, but: set[Path]) -> None:
    extras.remove_empty_folders(absent, copy.root)
    for folder in but:
        make_folder(folder, copy.root)


def _missing_folders(host: LocalHost, copy: Copy, case: Case, absent: set[Path]) -> set[Path]:
    """Return the folders of absent files that a side tried to write into while they were gone."""
    written = filter(None, map(copy.relative, host.accesses(case.target.folder).written))
    folders = {path.parent for path in written} & {path.parent for path in absent}
    return {folder for folder in folders if not (copy.root / folder).is_dir()}


def _run_without(
    host: LocalHost, copy: Copy, case: Case, absent: set[Path], suspects: set[Path], seed: int
) -> tuple[bool, list[Path]]:
    """Run the side. Return whether it worked, and the `absent` files it looked for, in order."""
    accesses, ran = host.accesses(case.target.folder), True
    accesses.update()
    try:
        with host.worker(case) as worker:
            worker.call(CheckoutProbe.play_offline, seed)
    except WorkerFailed as error:
        if error.failure.cause == "timeout":
            names = listed(map(str, sorted(absent & suspects)), most=3)
            raise UsageError(
                f"It cannot be told whether {copy.name} makes {names} itself, or needs the one on "
                f"disk: without it, the target did not start within {host.timeout:g} s. Raise "
                "--timeout."
            ) from None
        ran = False
    in_folder = {path.parent: path for path in absent & suspects}
    touched = ((access, copy.relative(path)) for access, path in accesses.update())
    asked_for = (
        in_folder.get(path, path)
        for access, path in touched
        if path and access in ("read", "look", "list")
    )
    return ran, [path for path in asked_for if path in absent]
