"""Runs a command that has no network, and whose writes are discarded wherever they go.

All mounts become read-only, and then get overlays whose changes are kept in memory. So where an
overlay cannot be had, a write fails. This module runs in a process of its own, which becomes the
command.
"""

import fcntl
import os
import signal
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

from envmeter.runner import overlay_holder as mounts
from envmeter.runner.overlay_holder import MS_BIND, MS_REC, MS_SLAVE, descriptor_path, mount

CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1
_OF_THE_KERNEL = ("/dev", "/proc", "/sys")
_BOOT = """import sys
sys.path.insert(0, sys.argv[1])
from envmeter.runner import sandbox
sandbox.run()"""


def prefix(kept: Path, project: Path) -> list[str]:
    """Return the words to put before a command. Only what it writes into `kept` is real."""
    package_home = Path(__file__).parents[2]
    return [sys.executable, "-I", "-S", "-c", _BOOT, str(package_home), str(kept), str(project)]


def run() -> None:
    kept, project, *command = sys.argv[2:]
    here = Path.cwd()
    try:
        mounts.unshare()
        _leave_the_network()
        _discard_writes(Path(kept), project)
    except OSError as error:
        sys.exit(f"the sandbox could not be made: {error}")
    os.chdir(here)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would too.
    os.execvp(command[0], command)


def _leave_the_network() -> None:
    """Enter a network that has only a loopback of its own."""
    mounts.raise_on_error(mounts.LIBC.unshare(CLONE_NEWNET))
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))


def _discard_writes(kept: Path, project: str) -> None:
    mount("none", "/", "", MS_REC | MS_SLAVE)
    points = [point for point in mounts.mount_points() if _holds_files(point)]
    (layers := kept / "layers").mkdir()
    mount(str(kept), str(kept), "", MS_BIND)
    mount("tmpfs", str(layers), "tmpfs", 0)
    real, changes = descriptor_path(str(kept)), descriptor_path(str(layers))
    for point in filter(os.path.exists, points):
        mounts.remount_read_only(point)
    # The project is a place of its own, since a user cannot copy up folders of others above it.
    _cover({project, *points, *filter(_holds_files, _folders_in("/"))} - {"/"}, points, changes)
    mount(real, str(kept), "", MS_BIND | MS_REC)


def _cover(places: set[str], points: list[str], changes: str) -> None:
    """Mount an overlay on each place, from the top down, or else show it again as it is."""
    waiting = {place: descriptor_path(place) for place in places if os.path.exists(place)}  # noqa: PTH110
    number = 0
    while waiting:
        lower = waiting.pop(place := min(waiting))
        try:
            mounts.mount_overlay(lower, place, f"{changes}/{(number := number + 1)}")
        except OSError:
            with suppress(OSError):
                mount(lower, place, "", MS_BIND | MS_REC)
                if any(point.startswith(f"{place}/") for point in points):
                    waiting = {f: descriptor_path(f) for f in _folders_in(place)} | waiting


def _holds_files(place: str) -> bool:
    return place == "/dev/shm" or not any(map(Path(place).is_relative_to, _OF_THE_KERNEL))


def _folders_in(place: str) -> list[str]:
    return [entry.path for entry in os.scandir(place) if entry.is_dir(follow_symlinks=False)]
