"""Progress reporting for studies. By default it goes nowhere."""

from contextvars import ContextVar
from typing import Protocol


class Progress(Protocol):
    """Receives a study's progress. Studies call it only while nothing is being timed."""

    def stage(self, text: str) -> None:
        """Name what is being done now."""

    def note(self, text: str) -> None:
        """Say something that has to be known before the report."""

    def result(self, name: str, text: str) -> None:
        """Show what is known so far, in place of the last result of that name."""

    def expect(self, parts: float) -> None:
        """Reset the progress to zero, with this much to do."""

    def advance(self, parts: float = 1.0) -> None:
        """Record that this much more is done."""


class NoProgress:
    def stage(self, text: str) -> None: ...
    def note(self, text: str) -> None: ...
    def result(self, name: str, text: str) -> None: ...

    def expect(self, parts: float) -> None: ...
    def advance(self, parts: float = 1.0) -> None: ...


class PartProgress:
    """Reports the progress of one part of a study, with the part's name before each stage."""

    def __init__(self, parent: Progress, name: str) -> None:
        self._parent, self._name = parent, name
        self.note, self.expect, self.advance = parent.note, parent.expect, parent.advance
        parent.expect(0)

    def stage(self, text: str) -> None:
        self._parent.stage(f"{self._name}: {text}")

    def result(self, name: str, text: str) -> None:
        self._parent.result(self._name, f"{name}: {text}")


watcher: ContextVar[Progress] = ContextVar("watcher", default=NoProgress())  # noqa: B039
