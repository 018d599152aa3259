"""Writes the hook's files, beside its own folder. Its faults go there too, and stop nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

_FOLDER = __file__.rsplit("/", 2)[0]


@contextmanager
def never_failing() -> Iterator[None]:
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
