"""The process that mounts an overlay over the user's project, in a mount namespace of its own.

Run as `python overlay_holder.py LAYERS PROJECT [LINKED...] -- [WRITABLE...]`. The changes to the
Nth of those places go to `LAYERS/N`. It prints the namespaces that a worker has to enter, and holds
them until its input closes. If the project cannot be covered, it just ends.
"""

import ctypes
import os
import re
import sys

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_SLAVE = 1, 0x20, 0x1000, 0x4000, 0x80000
LIBC = ctypes.CDLL(None, use_errno=True)


def unshare() -> str:
    """Enter a new mount namespace, and return the `nsenter` flags for joining it.

    Any user but root needs a new user namespace for that too.
    """
    if LIBC.unshare(CLONE_NEWNS) == 0:
        return "--mount"
    user, group = os.geteuid(), os.getegid()
    raise_on_error(LIBC.unshare(CLONE_NEWUSER | CLONE_NEWNS))
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    return "--user --mount --preserve-credentials"


def cover(layers: str, project: str, linked: list[str], writable: list[str]) -> None:
    """Mount overlays on the project and its linked places. The `writable` paths stay real."""
    mount("none", "/", "", MS_REC | MS_SLAVE)
    real = {path: descriptor_path(path) for path in writable}
    _cover_whole(project, f"{layers}/0")
    for number, place in enumerate(linked, 1):
        try:
            _cover_whole(place, f"{layers}/{number}")
        except OSError:  # It is a single file, or its file system allows no overlay.
            _mount_read_only(place)
    for path, handle in real.items():
        mount(handle, path, "", MS_BIND | MS_REC)


def _cover_whole(place: str, changes: str) -> None:
    if any(point.startswith(f"{place}/") for point in mount_points()):
        raise OSError("an overlay would hide what is mounted inside")
    mount_overlay(descriptor_path(place), place, changes)


def mount_overlay(lower_dir: str, place: str, changes: str) -> None:
    """Show the files of `lower_dir` at `place`, and send what is written there to `changes`."""
    os.makedirs(work := f"{changes}-work")
    os.mkdir(changes)
    os.chmod(changes, os.stat(lower_dir).st_mode | 0o700)
    upper_dir, work_dir = map(descriptor_path, (changes, work))
    layers = f"lowerdir={lower_dir},upperdir={upper_dir},workdir={work_dir}"
    try:
        mount("overlay", place, "overlay", 0, f"{layers},userxattr")
    except OSError:  # Linux before 5.11 has no such option, and lets only root do this.
        mount("overlay", place, "overlay", 0, layers)
    os.chmod(f"{work}/work", 0o700)  # Otherwise its owner could not remove it.


def _mount_read_only(place: str) -> None:
    mount(place, place, "", MS_BIND | MS_REC)
    remount_read_only(place)


def remount_read_only(place: str) -> None:
    kept = os.statvfs(place).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
    mount("none", place, "", MS_REMOUNT | MS_BIND | MS_RDONLY | kept)


def descriptor_path(path: str) -> str:
    """Return a `/proc/self/fd` name for a path. It works under an overlay and needs no escaping."""
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def mount_points() -> list[str]:
    with open("/proc/self/mountinfo", errors="surrogateescape") as file:
        escaped = [line.split(" ")[4] for line in file]
    return [re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), place) for place in escaped]


def mount(source: str, place: str, kind: str, flags: int, options: str = "") -> None:
    names = map(os.fsencode, (source, place, kind))
    raise_on_error(LIBC.mount(*names, ctypes.c_ulong(flags), options.encode()))


def raise_on_error(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


if __name__ == "__main__":
    here, namespaces = os.getcwd(), unshare()
    gap = sys.argv.index("--")
    cover(sys.argv[1], sys.argv[2], sys.argv[3:gap], sys.argv[gap + 1 :])
    os.chdir(here)  # Now through the overlay. Workers start where this process is.
    print(namespaces, flush=True)
    sys.stdin.read()
