"""Writes the hook's files, beside its folder. Errors in the hook are logged there, not raised."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

_FOLDER = __file__.rsplit("/", 2)[0]


@contextmanager
def never_failing() -> Iterator[None]:
    """Log any exception to the `faults` file, so that it never reaches the user's training."""
    try:
        yield
    except Exception as error:
        note_fault(error)


def append(name: str, line: str) -> None:
    with open(f"{_FOLDER}/{name}", "a") as file:  # noqa: PTH123
        file.write(line and line + "\n")


def overwrite(name: str, line: str) -> None:
    with open(f"{_FOLDER}/{name}", "w") as file:  # noqa: PTH123
        file.write(line + "\n")


def note_fault(error: Exception) -> None:
    with suppress(Exception):
        append("faults", repr(error)[:300])
