"""The folder `.envmeter`, which holds the records of the runs that were made in its parent."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from envmeter.model.writing import write_atomically

FOLDER = Path(".envmeter")


def make() -> Path:
    FOLDER.mkdir(exist_ok=True)
    ignore = FOLDER / ".gitignore"
    if not (ignore.exists() and ignore.stat().st_size):
        write_atomically(ignore, "*\n")
    return FOLDER


def keyed_digest(secrets: list[str]) -> str:
    """Return `KEY'S ID:DIGEST`. The key stays in the folder, so no record lets one be guessed."""
    if not secrets:
        return ""
    key = os.urandom(16).hex()
    with suppress(OSError):  # Without a folder, there will be no record to resume either.
        if not (file := make() / "key").exists():
            write_atomically(file, key, mode=0o600)
        key = file.read_text()
    text = "\n".join(sorted(secrets))
    digest = hashlib.scrypt(text.encode(), salt=key.encode(), n=2**14, r=8, p=1, dklen=12)
    return f"{hashlib.sha256(key.encode()).hexdigest()[:8]}:{digest.hex()}"
