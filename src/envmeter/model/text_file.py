"""Reads a user's text file the same way, whatever editor saved it."""

from pathlib import Path

import webencodings

from envmeter.errors import UsageError
from envmeter.model.paths import read_bytes


def read_text(path: Path, what: str, limit_mb: int, *, may_be_cut: bool = False) -> str:
    """Return the text with `\\n` line ends and no byte-order mark; `what` names it in errors."""
    data = read_bytes(path, what, limit_mb)
    # UTF-8, unless a byte-order mark says otherwise, as it does in files that PowerShell writes.
    decoder = webencodings.IncrementalDecoder("utf-8", errors="strict")
    try:
        text = decoder.decode(data, final=not may_be_cut)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"The {what} {path} is not UTF-8 on line {line}: save it so.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
