"""Tables and findings derived from a record. Every view reads this and nothing else."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from envmeter.errors import UsageError
from envmeter.model.codec import OMIT_DEFAULT, Json, encode
from envmeter.model.codes import Code
from envmeter.model.trial import Status

FORMAT = 1
_OF_ANY_UNIT = ("value", "measured", "new_value")

Severity = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class Metric:
    """A figure; `low` and `high` bound its 95% interval where there is one."""

    value: float | None
    low: float | None = None
    high: float | None = None
    unit: str = ""


@dataclass(frozen=True)
class Row:
    """The figures of one case, or the reason why it has none."""

    case: dict[str, Json]
    status: Status = "ok"
    metrics: dict[str, Metric] = field(default_factory=dict)
    error: str | None = None
    labels: tuple[str, ...] = ()
    """Single words that qualify the figures, such as `ceiling` or `unfair`."""
    part: str | None = None
    """In a report of several studies, the name of the one that it is from."""

    def flat(self) -> dict[str, Json]:
        """Flatten the row into one dict, for a line of CSV or a data frame."""
        figures = {
            name + suffix: value
            for name, metric in self.metrics.items()
            for suffix, value in (("", metric.value), ("_low", metric.low), ("_high", metric.high))
        }
        # Elsewhere a metric's name tells its unit.
        units = {metric.unit for name, metric in self.metrics.items() if name in _OF_ANY_UNIT}
        unit = {"unit": units.pop()} if units else {}
        part = {"part": self.part} if self.part else {}
        notes = {"labels": " ".join(self.labels), "error": self.error}
        return {**part, **self.case, "status": self.status, **figures, **unit, **notes}


@dataclass(frozen=True)
class Finding:
    """What was seen and what to do next.

    The message's first line is prose. Any further lines are verbatim: code, or evidence.
    """

    code: Code
    severity: Severity
    message: str
    case: dict[str, Json] | None = None
    """The row that it is about, if it is about one."""
    headline: bool = False
    """Whether it is part of the study's answer, which views show first."""
    part: str | None = None
    unanswered: bool = field(default=False, metadata=OMIT_DEFAULT)
    """Whether it says that there is too little evidence, so that the report cannot pass."""

    @property
    def first_sentence(self) -> str:
        return self.message.partition("\n")[0].partition(". ")[0].rstrip(".") + "."


@dataclass(frozen=True)
class Report:
    """The result of a study."""

    study: str
    settings: dict[str, Json]
    machine: dict[str, Json]
    tables: dict[str, list[Row]]
    findings: list[Finding]
    started: str = ""
    complete: bool = True
    record: Path | None = None
    """The file that `envmeter.report` can make this report from again."""
    command: str = ""
    """The shell command that measures the same again."""
    name: str = ""
    parts: "list[Report]" = field(default_factory=list)
    """The reports that this one is made of. Its own tables and findings include theirs."""
    command_status: int | None = None
    """If the study ran a command of the user's to its end: the status that it exited with."""

    @property
    def exit_status(self) -> int:
        """The exit status: 0 for a pass, 1 with an error finding, 3 with too little evidence.

        A study that ran the user's command passes its status on.
        """
        if self.command_status is not None:
            return self.command_status
        if not any(row.status == "ok" for rows in self.tables.values() for row in rows):
            return 3
        if any(finding.severity == "error" for finding in self.findings):
            return 1
        own_findings = (finding for finding in self.findings if finding.part is None)
        return 3 if any(finding.unanswered for finding in own_findings) else 0

    def assert_ok(self) -> None:
        """Fail a test, showing the report, if the command would not exit with 0."""
        __tracebackhide__ = True  # pytest then points at the caller.
        if self.exit_status:
            raise AssertionError(repr(self))

    def rows(self, table: str | None = None) -> list[dict[str, Json]]:
        """Return a table (default: the first) as flat dicts: `pandas.DataFrame(report.rows())`."""
        name = table or next((name for name, rows in self.tables.items() if rows), "")
        if table and table not in self.tables:
            raise UsageError(f"There is no table {table!r}. There are: {', '.join(self.tables)}.")
        return [row.flat() for row in self.tables.get(name, ())]

    def to_dict(self) -> dict[str, Json]:
        """Return the report as strict JSON data: what `--json` prints."""
        contents = {"tables": encode(self.tables), "findings": encode(self.findings)}
        return {"format": FORMAT, **self._facts(), **contents}

    def _facts(self) -> dict[str, Json]:
        return {
            "study": self.study,
            "name": self.name,
            "command": self.command,
            "started": self.started,
            "complete": self.complete,
            "record": self.record and str(self.record),
            "settings": encode(self.settings),
            "machine": encode(self.machine),
            "parts": [part._facts() for part in self.parts],
        }
