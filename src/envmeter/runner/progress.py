"""How a study tells whoever is watching how far it has come. By default nobody is."""

from contextvars import ContextVar
from typing import Protocol


class Progress(Protocol):
    """Studies call this only while no clock is running."""

    def stage(self, text: str) -> None:
        """Name what is being done now."""

    def expect(self, parts: float) -> None:
        """Start again from nothing, with this much to do."""

    def advance(self, parts: float = 1.0) -> None:
        """This much more is done."""


class NoProgress:
    def stage(self, text: str) -> None: ...
    def expect(self, parts: float) -> None: ...
    def advance(self, parts: float = 1.0) -> None: ...


class PartProgress:
    """The progress of one part, under its name."""

    def __init__(self, parent: Progress, name: str) -> None:
        self._parent, self._name = parent, name
        self.expect, self.advance = parent.expect, parent.advance
        parent.expect(0)

    def stage(self, text: str) -> None:
        self._parent.stage(f"{self._name}: {text}")


watcher: ContextVar[Progress] = ContextVar("watcher", default=NoProgress())  # noqa: B039
