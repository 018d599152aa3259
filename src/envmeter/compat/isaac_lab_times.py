"""Regroups the times of a `startup` run into the phases of Isaac Lab's benchmark."""

from dataclasses import dataclass
from typing import NamedTuple

from envmeter.model import Record, Report, Row, decode
from envmeter.studies.startup.options import Options
from envmeter.studies.startup.results import PROFILED, Start

PHASES = {
    "python_imports": ["python_imports"],
    "task_config": ["task_config"],
    "app_launch": ["app_launch"],
    "env_creation": ["env_creation", "first_reset"],
    "first_step": ["first_step"],
}
"""Isaac Lab's phases, and the envmeter phases that each covers."""


class FunctionTimes(NamedTuple):
    own_s: float
    cumulative_s: float
    calls: int


@dataclass(frozen=True)
class Times:
    phases: dict[str, float]
    """In seconds. A phase that the target does not have took no time; one that failed is absent."""
    functions: dict[str, dict[str, FunctionTimes]]
    parts: dict[str, float]
    """The seconds of the named parts of `env_creation`."""


def times_of(record: Record, report: Report, *, is_3: bool) -> Times:
    """Take the means of the timed runs. As 3.0 does, take all from the profiled run instead."""
    last = (report.settings["envs"] or [None])[-1]
    rows = [r for r in report.tables["phases"] if r.case.get("envs") == last]
    seconds = {r.case["phase"]: value(r, "wall_ms") / 1000 for r in rows if r.status == "ok"}
    hidden_s = sum(value(row, "hidden_imports_ms") for row in rows) / 1000
    parts = {r.case["name"]: value(r, "wall_ms") / 1000 for r in report.tables["sub_timings"]}
    profiled = [decode(Start, trial.data) for trial in record.of(PROFILED) if trial.data]
    if is_3 and profiled and (details := profiled[0].details):
        seconds, hidden_s, parts = profiled[0].seconds, profiled[0].hidden_s, details.sub_timings
    if is_3 and "first_reset" in seconds:
        parts = parts | {"env_reset": seconds["first_reset"]}
    if any(row.case["phase"] == "env_creation" for row in rows):
        seconds = {"task_config": 0.0, "app_launch": 0.0} | seconds
    phases = {
        name: sum(seconds[phase] for phase in covered)
        for name, covered in PHASES.items()
        if seconds.keys() >= set(covered)
    }
    if "env_creation" in phases:  # Isaac Lab counts the imports inside `make` as creation.
        phases["env_creation"] += hidden_s
        phases["python_imports"] = max(phases["python_imports"] - hidden_s, 0.0)
    return Times(phases, {name: _functions(report, name) for name in phases}, parts)


def task_name(report: Report) -> str:
    return str(report.settings["target"]).removeprefix("isaaclab:")


def top_n(report: Report) -> int:
    return Options.from_settings(report.settings).most_functions


def value(row: Row, metric: str) -> float:
    return (row.metrics[metric].value or 0.0) if metric in row.metrics else 0.0


def _functions(report: Report, phase: str) -> dict[str, FunctionTimes]:
    functions: dict[str, FunctionTimes] = {}
    for row in report.tables["functions"]:
        if row.case["phase"] in PHASES[phase]:
            own_s, cumulative_s, calls = functions.get(row.case["function"], (0.0, 0.0, 0))
            functions[row.case["function"]] = FunctionTimes(
                own_s + value(row, "own_ms") / 1000,
                cumulative_s + value(row, "cumulative_ms") / 1000,
                calls + int(value(row, "calls")),
            )
    ranked = sorted(functions.items(), key=lambda item: -item[1].own_s)
    return dict(ranked if phase in report.settings["patterns"] else ranked[: top_n(report)])
