"""Finds the ignored files that a side's code makes itself, by taking them away and playing it.

Such a file is a cache. The one on disk was made by some other version of the code, and if both
sides read it, a change in how it is made would not show.
"""

from pathlib import Path

from envmeter.engine.analysis import listed
from envmeter.engine.checkout.copy import Copy
from envmeter.engine.checkout.extras import Extras
from envmeter.engine.checkout.probe import CheckoutProbe
from envmeter.errors import UsageError
from envmeter.model import Case
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import LocalHost

MOST_PLAYS = 5
LARGEST_UNGROUPED = 3
"""More files of one kind in one folder are given back together, as a data set."""


def remove_caches(
    host: LocalHost, extras: Extras, copy: Copy, case: Case, suspects: set[Path], seed: int
) -> set[Path]:
    """Return the suspects that the side can make, and leave its copy without them."""
    absent, caches = set(suspects), set[Path]()
    for path in absent:
        extras.take_back(path, copy.root)
    for _ in range(MOST_PLAYS):
        ran, asked_for = _play(host, copy, case, absent, seed)
        made = {path for path in absent if (copy.root / path).is_file()}
        for path in made:  # It may be unfinished, or made without the other files.
            (copy.root / path).unlink()
        if ran:
            caches = made
            break
        needed = _with_its_kind(asked_for[-1], absent) if asked_for else absent
        extras.give(needed, copy.root)
        if not (absent := absent - needed):
            break
    extras.give(absent - caches, copy.root)
    return caches


def _play(
    host: LocalHost, copy: Copy, case: Case, absent: set[Path], seed: int
) -> tuple[bool, list[Path]]:
    """Return whether the side runs without these files, and those that it looked for, in order."""
    accesses, ran = host.accesses(case.target.folder), True
    accesses.update()
    try:
        with host.worker(case) as worker:
            worker.call(CheckoutProbe.play_offline, seed)
    except WorkerFailed as error:
        if error.failure.cause == "timeout":
            names = listed(map(str, sorted(absent)), most=3)
            raise UsageError(
                f"It cannot be told whether {copy.name} makes {names} itself, or needs the one on "
                f"disk: without it, the target did not start within {host.timeout:g} s. Raise "
                "--timeout."
            ) from None
        ran = False
    in_folder = {path.parent: path for path in absent}
    touched = ((access, copy.relative(path)) for access, path in accesses.update())
    asked_for = (
        in_folder.get(path) if access == "list" else path
        for access, path in touched
        if path and access in ("read", "list")
    )
    return ran, [path for path in asked_for if path and path in absent]


def _with_its_kind(path: Path, among: set[Path]) -> set[Path]:
    kind = {other for other in among if (other.parent, other.suffix) == (path.parent, path.suffix)}
    return kind if len(kind) > LARGEST_UNGROUPED else {path}
