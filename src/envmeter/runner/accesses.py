"""The runner's account of the files that a group of workers read and wrote."""

import threading
from pathlib import Path

from envmeter.file_access.journal import Journal


class Accesses:
    """The files that a group of workers accessed. Call `update` before reading the attributes.

    Each attribute is an ordered set of resolved paths, in the order of their first access.
    """

    def __init__(self, file: Path) -> None:
        self._journal, self._lock = Journal(str(file)), threading.Lock()
        self.file = str(file)
        self.inputs: dict[Path, None] = {}
        """The files that were opened or looked for, before any worker of the group wrote them."""
        self.opened: dict[Path, None] = {}
        """The `inputs` that were opened, and not only looked for."""
        self.listed: dict[Path, None] = {}
        self.written: dict[Path, None] = {}

    def update(self) -> list[tuple[str, Path]]:
        """Read the journal's new entries into the attributes, and return those entries."""
        with self._lock:
            entries = [(access, Path(path)) for access, path in self._journal.new_entries()]
            for access, path in entries:
                if access == "list":
                    self.listed[path] = None
                elif access in ("look", "read") and path not in self.written:
                    self.inputs[path] = None
                    if access == "read":
                        self.opened[path] = None
                elif access in ("write", "remove"):
                    self.written[path] = None
            return entries
