"""A list of events on files, which any number of processes append to and read."""

import json
import os
import posix  # The functions of `os` may be wrapped, and a journal must not log itself.


class Journal:
    def __init__(self, file: str) -> None:
        self.file, self._position = file, 0

    def add(self, event: str, path: str) -> None:
        descriptor = posix.open(self.file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, (json.dumps([event, path]) + "\n").encode())
        finally:
            os.close(descriptor)

    def new_entries(self) -> list[tuple[str, str]]:
        """Return the events and their paths that were added since the last call."""
        descriptor = posix.open(self.file, os.O_RDONLY | os.O_CREAT, 0o600)
        try:
            size = os.fstat(descriptor).st_size - self._position
            lines = os.pread(descriptor, size, self._position).split(b"\n")[:-1]
        finally:
            os.close(descriptor)
        self._position += sum(len(line) + 1 for line in lines)
        return [(event, path) for event, path in map(json.loads, lines)]
