"""The only thing that envmeter stores."""

from dataclasses import dataclass, field
from pathlib import Path

from envmeter.model.codec import Json
from envmeter.model.trial import Trial

FORMAT = 1


@dataclass(frozen=True)
class Machine:
    """Where a run took place."""

    system: str = ""
    cpu: str = ""
    logical_cores: int = 1
    physical_cores: int | None = None
    usable_cores: float = 1.0
    core_limit: str | None = None
    """What holds `usable_cores` below `logical_cores`: `affinity` or `cgroup quota`."""
    memory_mb: float = 0.0
    available_mb: float = 0.0
    gpus: tuple[str, ...] = ()
    load: float = 0.0
    thread_variables: dict[str, str] = field(default_factory=dict)
    writes_bytecode: bool = True
    python: str = ""
    envmeter: str = ""
    git_commit: str | None = None
    git_dirty: bool | None = None


@dataclass(frozen=True)
class Header:
    """A record's first line."""

    format: int
    study: str
    started: str
    settings: dict[str, Json]
    machine: Machine
    name: str = ""
    """That of a part, among the others."""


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
        return [trial for trial in self.trials if trial.probe == probe]
