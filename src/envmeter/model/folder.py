"""The folder `.envmeter`, which holds the records of the runs that were made in its parent."""

from pathlib import Path

from envmeter.model.writing import write_atomically

FOLDER = Path(".envmeter")


def make() -> Path:
    """Create `.envmeter` with its `.gitignore`, if they are missing, and return the folder."""
    FOLDER.mkdir(exist_ok=True)
    ignore = FOLDER / ".gitignore"
    if not (ignore.exists() and ignore.stat().st_size):
        write_atomically(ignore, "*\n")
    # Release 0.1 kept the key of the digests here, where it is uploaded with the records.
    (FOLDER / "key").unlink(missing_ok=True)
    return FOLDER
