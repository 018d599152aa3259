"""A record: the settings, the machine and the trials of one run. Nothing else is stored."""

from dataclasses import dataclass, field
from pathlib import Path

from envmeter.model.codec import OMIT_DEFAULT, Given, Json
from envmeter.model.machine import Machine
from envmeter.model.trial import Trial

FORMAT = 2


@dataclass(frozen=True)
class Header:
    """A record's first line."""

    format: int
    study: str
    started: str
    settings: Given[dict[str, Json]]
    machine: Machine
    name: str = ""
    """The name of a part within its audit or suite."""
    hidden: str = field(default="", metadata=OMIT_DEFAULT)
    """A keyed digest of the secrets among the settings, by which `--resume` tells them apart."""


@dataclass
class Record:
    """One run of one study."""

    header: Header
    trials: list[Trial] = field(default_factory=list)
    complete: bool = False
    path: Path | None = None
    parts: "list[Record]" = field(default_factory=list)
    """The studies that an audit or a suite is made of."""

    def of(self, probe: str) -> list[Trial]:
        """Return the trials of this probe."""
        return [trial for trial in self.trials if trial.probe == probe]
