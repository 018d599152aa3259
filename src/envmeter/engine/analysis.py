"""The result of a study's analysis, and helpers that build its metrics, rows and findings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from envmeter import stats
from envmeter.model import Finding, Json, Metric, Report, Row, Trial, Work, codes

_CODES = {"interference": codes.INTERFERENCE, "refused": codes.CAPACITY, "timeout": codes.TIMEOUT}
_NEXT_STEPS = {
    "timeout": "If it is only slow, raise --timeout.",
    "unplaced": "Ask for fewer workers, or add nodes.",
    "interference": (
        "Instances share state, so their data is wrong and the case gets no rate. Move class-level "
        "and module-level state, global random generators included, into the instance."
    ),
}

DOES_NOT_APPLY = "does-not-apply"


@dataclass(frozen=True)
class Samples:
    """The raw values behind a row's main figure, by which two records are compared."""

    case: dict[str, Json]
    values: list[float]
    unit: str
    kind: Literal["rate", "time", "reward"]
    min_change: float = 0.0
    """A change smaller than this, in the values' unit, is of no practical interest."""
    main: bool = True
    """False for a detail of another figure, which a history leaves out."""

    @property
    def centre(self) -> Metric:
        average = stats.mean if self.kind == "reward" else stats.geometric_mean
        return metric(average(self.values), self.unit)

    @property
    def name(self) -> str:
        first, *others = self.case.items()
        return " ".join([str(first[1]), *(f"{key}={value}" for key, value in others if value != 1)])


@dataclass
class Analysis:
    tables: dict[str, list[Row]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)
    samples: list[Samples] = field(default_factory=list)
    work: Work | None = None
    command_status: int | None = None
    parts: list[Report] = field(default_factory=list)
    leaves: list[tuple[Report, list[Samples]]] = field(default_factory=list)
    """The individual studies among the parts, at any depth, each with its samples."""


def metric(estimate: stats.Estimate, unit: str) -> Metric:
    return Metric(*estimate, unit=unit)


def reward_metric(estimate: stats.Estimate | None) -> Metric:
    return metric(estimate, "reward") if estimate else Metric(None, unit="reward")


def geometric_metric(samples: Iterable[float | None], unit: str, scale: float = 1.0) -> Metric:
    """Return the geometric mean of the samples that are not None, or a null metric if all are."""
    known = [sample * scale for sample in samples if sample is not None]
    return metric(stats.geometric_mean(known), unit) if known else Metric(None, unit=unit)


def failed_row(case: dict[str, Json], trial: Trial) -> Row:
    return Row(case, trial.status, error=trial.error)


def failure_findings(named: Sequence[tuple[str, Trial]]) -> list[Finding]:
    """Make one error per distinct fault, naming the cases it hit. `unsupported` is not a fault."""

    def fault(pair: tuple[str, Trial]) -> tuple[str, str]:
        assert pair[1].failure is not None
        return pair[1].failure.cause, pair[1].failure.message

    findings = []
    faulty = [pair for pair in named if pair[1].status in ("failed", "timeout")]
    for (cause, _), group in groupby(sorted(faulty, key=fault), key=fault):
        names, trials = zip(*group, strict=True)
        first, newline, evidence = trials[0].error.partition("\n")
        code = _CODES.get(cause, codes.FAILED)
        prose = f"{listed(names)}: {first.rstrip('.')}. {_NEXT_STEPS.get(cause, '')}".rstrip()
        findings.append(Finding(code, "error", prose + newline + evidence))
    return findings


def profiling_failures(what: str, trials: Iterable[Trial]) -> list[Finding]:
    """Make a warning for each failure of a pass that the main figures do not depend on."""
    lead = f"{what} failed, but the other results hold"
    errors = [trial.error for trial in trials if trial.failure]
    return [Finding(codes.NOT_PROFILED, "warning", f"{lead}: {error}") for error in errors]


def listed(names: Iterable[str], most: int = 12) -> str:
    """Join the distinct names with commas, and count those beyond the first `most`."""
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - most:,} more" if len(unique) > most else ""
    return ", ".join(unique[:most]) + more


def labels_where(conditions: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(label for label, holds in conditions.items() if holds)


def was_not_tried(row: Row) -> bool:
    """Return whether a row is of a check that could not run, though it applies to the target."""
    return row.status == "unsupported" and DOES_NOT_APPLY not in row.labels
