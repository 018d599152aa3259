"""Writes files atomically, so that a failure leaves the old file whole, and explains errors."""

import errno
import os
import stat
from pathlib import Path

_FIXES = {
    errno.ENOSPC: "Make room on the disk",
    errno.EDQUOT: "Make room under your quota",
    errno.EFBIG: "Raise the limit on a file's size",
    errno.EROFS: "Work in a folder that can be written",
    errno.EACCES: "Change its permissions",
    errno.EPERM: "Change its permissions",
    errno.EEXIST: "Move away the file that has its name",
    errno.ENOTDIR: "Move away the file that has its folder's name",
}


def write_atomically(path: Path, text: str, mode: int | None = None) -> None:
    """Write a file through a temporary one. A replaced file keeps its permissions.

    Raises `OSError` if the file cannot be written.
    """
    if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        return
    draft = draft_beside(target := path.resolve())
    try:
        draft.touch(0o666 if mode is None else mode)
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(target)
    except BaseException:
        if draft.exists():
            draft.unlink()
        raise


def draft_beside(path: Path) -> Path:
    """Return an unused name for a temporary file in the same folder as `path`."""
    return path.with_name(f".envmeter-{os.urandom(4).hex()}.tmp")


def explained(error: OSError, otherwise: str) -> str:
    """Give an error's cause and fix, as in `Permission denied. Change its permissions, or ...`."""
    fix = _FIXES.get(error.errno or 0)
    remedy = f"{fix}, or {otherwise}" if fix else otherwise[0].upper() + otherwise[1:]
    return f"{error.strerror}. {remedy}."
