"""Reads the files that the hook writes. A process may be killed in the middle of a line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from envmeter.model import Json


class GrowingFile:
    def __init__(self, path: Path) -> None:
        self.path, self._position = path, 0

    def new_lines(self) -> Iterator[Json]:
        """Yield the whole lines not yet read. One at which the caller stops is yielded again."""
        with self.path.open("rb") as file:
            file.seek(self._position)
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                with suppress(json.JSONDecodeError):
                    yield json.loads(line)
                self._position += len(line)


def json_lines(file: Path) -> Iterator[Json]:
    for line in text_lines(file):
        with suppress(json.JSONDecodeError):
            yield json.loads(line)


def text_lines(file: Path) -> list[str]:
    return file.read_text(errors="replace").splitlines() if file.exists() else []
