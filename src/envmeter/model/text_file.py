"""Reads a user's text file the same way, whatever editor saved it."""

from pathlib import Path

import webencodings

from envmeter.errors import UsageError
from envmeter.model.machine import MEGABYTE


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

    # UTF-8, unless a byte-order mark says otherwise, as it does in files that PowerShell writes.
    decoder = webencodings.IncrementalDecoder("utf-8", errors="strict")
    try:
        text = decoder.decode(data, final=not may_be_cut)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"The {what} {path} is not UTF-8 on line {line}: save it so.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
