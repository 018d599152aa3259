"""Reads a user's text file the same way, whatever editor saved it."""

import codecs
import os
from pathlib import Path

from envmeter.errors import UsageError

MEGABYTE = 2**20

File = str | os.PathLike[str]


def expanded(file: File) -> Path:
    """With a leading `~` replaced. Path's own method raises for an unknown user."""
    return Path(os.path.expanduser(file))  # noqa: PTH111


def read_text(path: Path, what: str, limit_mb: int, *, may_be_cut: bool = False) -> str:
    """Return the text with `\\n` line ends and no byte-order mark; `what` names it in errors."""
    limit = limit_mb * MEGABYTE
    try:
        too_large = path.stat().st_size > limit
        with path.open("rb") as file:
            data = b"" if too_large else file.read(limit + 1)  # A pipe has no size.
    except OSError as error:
        raise UsageError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    if too_large or len(data) > limit:
        raise UsageError(f"The {what} {path} is larger than the limit of {limit_mb} MB.")

    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    decoder = codecs.getincrementaldecoder("utf-16" if wide else "utf-8-sig")()
    try:
        text = decoder.decode(data, final=not may_be_cut)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"The {what} {path} is not UTF-8 on line {line}: save it so.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
