"""The user's private key for digests, so that a record's reader cannot test guesses of a secret.

It lives in the user's own state folder, and never beside the records, which people upload.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from envmeter.model.paths import expanded
from envmeter.model.writing import write_atomically


def key_file() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    return expanded(state) / "envmeter" / "key"


def read_key() -> bytes:
    """Return the key, and create it first if there is none.

    If the key cannot be saved, each call returns a new one. No digest then matches an earlier
    run's.
    """
    key, file = os.urandom(16).hex(), key_file()
    with suppress(OSError):
        if file.is_absolute() and not file.exists():
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, key, mode=0o600)
        return file.read_bytes()[:64]
    return key.encode()


def digest_of_secrets(secrets: list[str]) -> str:
    """Return a slow, keyed digest by which `--resume` tells hidden values apart."""
    if not secrets:
        return ""
    text = "\n".join(sorted(secrets))
    return hashlib.scrypt(text.encode(), salt=read_key(), n=2**14, r=8, p=1, dklen=12).hex()
