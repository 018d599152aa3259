"""The tables of phases, functions and imports, and the phase to look at first."""

from fnmatch import fnmatchcase
from statistics import linear_regression

from envmeter import stats
from envmeter.engine.analysis import (
    Analysis,
    Samples,
    failed_row,
    failure_findings,
    geometric_metric,
    listed,
    metric,
    profiling_failures,
)
from envmeter.engine.function_table import function_row
from envmeter.errors import suggest
from envmeter.model import Code, Finding, Json, Metric, Record, Row, Trial, decode, figures
from envmeter.studies.startup.options import Options
from envmeter.studies.startup.results import PHASES, PROFILED, TIMED, Start
from envmeter.worker.profiled_functions import Function

TOTAL = "total"
ORDER = ("interpreter", "standard_library", *PHASES[:-1], TOTAL, "close")
LEAST_CHANGE_MS = 10.0


class Size:
    """All the starts with one number of environments."""

    def __init__(self, trials: list[Trial], key: dict[str, Json]) -> None:
        self.key = key
        self.envs = trials[0].case.envs
        self.failed = {each.failure.phase: each for each in reversed(trials) if each.failure}
        starts = {each.round: _with_total(decode(Start, each.data)) for each in trials}
        self.first = starts.get(0)
        # The first run may meet cold caches, so it counts only if there is no other.
        self.later = {number: each for number, each in starts.items() if number} or starts

    def milliseconds(self, phase: str) -> list[float]:
        return [1000 * s.seconds[phase] for s in self.later.values() if phase in s.seconds]


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    sizes = [
        Size(trials, {"envs": envs} if options.envs else {})
        for envs in options.envs or [1]
        if (trials := [each for each in record.of(TIMED) if each.case.envs == envs])
    ]
    if not sizes:
        return Analysis({"phases": []})
    profiled = [decode(Start, each.data) for each in record.of(PROFILED) if each.data]
    functions = _without_needless_zeros(profiled[0].functions) if profiled else {}
    largest = sizes[-1]
    tables = {
        "phases": [row for size in sizes for row in _phases(size)],
        "scaling": _scaling(sizes),
        "sub_timings": _sub_timings(largest),
        "functions": [function_row(phase, f) for phase, found in functions.items() for f in found],
        "imports": _imports(largest, options.most_functions),
        "resources": _resources(largest),
    }
    failed = [
        (phase or "start-up", trial) for size in sizes for phase, trial in size.failed.items()
    ]
    findings = [
        *_answer(largest, functions, tables["imports"]),
        *failure_findings(failed),
        *profiling_failures("The profiled run", record.of(PROFILED)),
        *_whitelist_warnings(options, functions),
        *_bytecode(record),
    ]
    samples = [
        Samples({"phase": phase, **size.key}, values, "ms", "time", LEAST_CHANGE_MS, phase == TOTAL)
        for size in sizes
        for phase in ORDER[2:]
        if (values := size.milliseconds(phase))
    ]
    details = next(iter(largest.later.values())).details
    return Analysis(tables, findings, details.packages if details else {}, samples)


def _with_total(start: Start) -> Start:
    if "first_reset" in start.seconds:
        for values in (start.seconds, start.memory_mb):
            values[TOTAL] = sum(each for phase, each in values.items() if phase != "close")
    return start


def _phases(size: Size) -> list[Row]:
    rows = []
    for phase in (*ORDER, *(each for each in size.failed if each not in ORDER)):
        key = {"phase": phase, **size.key}
        if phase in size.failed:
            rows.append(failed_row(key, size.failed[phase]))
        elif phase and (times := size.milliseconds(phase)):
            memory = [s.memory_mb[phase] for s in size.later.values() if phase in s.memory_mb]
            first_s = size.first.seconds.get(phase) if size.first else None
            metrics = {
                "wall_ms": geometric_metric(times, "ms"),
                "memory_mb": metric(stats.mean(memory), "MB")
                if memory
                else Metric(None, unit="MB"),
                "first_run_ms": Metric(first_s and 1000 * first_s, unit="ms"),
            }
            if phase == "env_creation":
                hidden = [1000 * each.hidden_s for each in size.later.values()]
                metrics["hidden_imports_ms"] = metric(stats.mean(hidden), "ms")
            rows.append(Row(key, metrics=metrics))
    # The interpreter's own start says nothing about a target that could not even be imported.
    return rows if size.milliseconds("python_imports") else [r for r in rows if r.status != "ok"]


def _scaling(sizes: list[Size]) -> list[Row]:
    """A straight line through each round's sizes, so that the rounds give the interval."""
    rows = []
    for phase in ORDER[2:] if len(sizes) > 1 else ():
        lines = []
        for number in sizes[0].later:
            starts = [(size.envs, size.later.get(number)) for size in sizes]
            points = [
                (envs, 1000 * s.seconds[phase]) for envs, s in starts if s and phase in s.seconds
            ]
            if len(points) > 1:
                lines.append(linear_regression(*zip(*points, strict=True)))
        if lines:
            parts = {
                "fixed_ms": [x.intercept for x in lines],
                "per_env_ms": [x.slope for x in lines],
            }
            rows.append(
                Row(
                    {"phase": phase},
                    metrics={k: metric(stats.mean(v), "ms") for k, v in parts.items()},
                )
            )
    return rows


def _sub_timings(size: Size) -> list[Row]:
    found = [each.details.sub_timings for each in size.later.values() if each.details]
    return [
        Row(
            {"name": name},
            metrics={"wall_ms": geometric_metric((t.get(name) for t in found), "ms", 1000)},
        )
        for name in dict.fromkeys(name for timings in found for name in timings)
    ]


def _imports(size: Size, most: int) -> list[Row]:
    found = [each.details.imports for each in size.later.values() if each.details]
    rows = [
        Row(
            {"module": module},
            metrics={
                name: geometric_metric(
                    (each[module][at] for each in found if module in each), "ms", 1000
                )
                for at, name in enumerate(("own_ms", "cumulative_ms"))
            },
        )
        for module in (found[0] if found else ())
    ]
    return sorted(rows, key=lambda row: -(row.metrics["own_ms"].value or 0))[:most]


def _resources(size: Size) -> list[Row]:
    starts = [each for each in size.later.values() if each.resources and each.details]
    if not starts or not starts[0].details:
        return []
    metrics = {
        name: geometric_metric((s.resources.get(name) for s in starts), "")
        for name in starts[0].resources
    }
    return [Row({"envs": starts[0].details.envs}, metrics=metrics)]


def _answer(size: Size, functions: dict[str, list[Function]], imports: list[Row]) -> list[Finding]:
    if not size.milliseconds(TOTAL):
        return []
    times = {p: stats.geometric_mean(ms).value for p in PHASES[:-1] if (ms := size.milliseconds(p))}
    total, slowest = (
        geometric_metric(size.milliseconds(TOTAL), "ms"),
        max(times, key=lambda p: times[p]),
    )
    assert total.value is not None
    message = (
        f"Start-up takes {figures.with_margin(total, 'ms')}, and "
        f"{figures.percent(times[slowest] / total.value)} of that is {slowest}."
    )
    if slowest == "python_imports" and imports:
        own = figures.rounded(imports[0].metrics["own_ms"])
        message += (
            f" The slowest module is {imports[0].case['module']}, with {own} ms of its own. "
            "Each worker that is spawned, not forked, pays for the imports again."
        )
    elif top := next((each for each in functions.get(slowest, ()) if each.calls), None):
        message += f" Look first at {top.name}{f', called by {top.caller}' if top.caller else ''}."
    return [
        Finding(
            Code("slowest-phase"), "info", message, {"phase": slowest, **size.key}, headline=True
        )
    ]


def _without_needless_zeros(functions: dict[str, list[Function]]) -> dict[str, list[Function]]:
    """A pattern for `env_creation` has matched if it did so in the first reset."""
    in_reset = [each.label for each in functions.get("first_reset", ())]

    def needed(phase: str, each: Function) -> bool:
        return (
            bool(each.calls)
            or phase != "env_creation"
            or not any(fnmatchcase(x, each.label) for x in in_reset)
        )

    return {phase: [f for f in found if needed(phase, f)] for phase, found in functions.items()}


def _whitelist_warnings(options: Options, functions: dict[str, list[Function]]) -> list[Finding]:
    messages = [
        f"The whitelist names {phase!r}, which is no phase.{suggest(phase, PHASES)}"
        for phase in options.patterns
        if phase not in PHASES
    ]
    for phase, found in functions.items():
        if unmatched := [each.label for each in found if not each.calls]:
            messages.append(f"In {phase}, no function matches: {listed(unmatched)}.")
    return [Finding(Code("whitelist"), "warning", each) for each in messages]


def _bytecode(record: Record) -> list[Finding]:
    message = (
        "PYTHONDONTWRITEBYTECODE is set, so code without cached bytecode is compiled at every "
        "start. That can double its import time; unset it, or run python -m compileall."
    )
    return (
        []
        if record.header.machine.writes_bytecode
        else [Finding(Code("bytecode"), "info", message)]
    )
