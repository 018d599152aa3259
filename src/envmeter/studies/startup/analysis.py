"""Turns a `startup` record into the tables of phases, functions and imports, and its findings."""

from fnmatch import fnmatchcase
from statistics import linear_regression

from envmeter import stats
from envmeter.engine import analysis
from envmeter.engine.analysis import Analysis, Samples, failed_row, geometric_metric, listed, metric
from envmeter.engine.function_table import function_row
from envmeter.errors import suggest
from envmeter.model import Code, Finding, Json, Metric, Record, Row, Trial, decode, figures
from envmeter.studies.startup.options import Options
from envmeter.studies.startup.results import PHASES, PROFILED, TIMED, Start
from envmeter.worker.profiled_functions import Function

TOTAL = "total"
ORDER = ("interpreter", "standard_library", *PHASES[:-1], TOTAL, "close")
TARGET_PHASES = ORDER[2:]
"""The phases that depend on the target: all but the interpreter and the standard library."""
LEAST_CHANGE_MS = 10.0


class Starts:
    """All the starts with one number of environments."""

    def __init__(self, trials: list[Trial], key: dict[str, Json]) -> None:
        self.key = key
        self.envs = trials[0].case.envs
        self.failed = {trial.failure.phase: trial for trial in reversed(trials) if trial.failure}
        starts = {trial.round: _with_total(decode(Start, trial.data)) for trial in trials}
        self.first = starts.get(0)
        # The first run may meet cold caches, so it counts only if there is no other.
        self.later = {number: start for number, start in starts.items() if number} or starts

    def milliseconds(self, phase: str) -> list[float]:
        return [
            1000 * start.seconds[phase] for start in self.later.values() if phase in start.seconds
        ]


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    sizes = [
        Starts(trials, {"envs": envs} if options.envs else {})
        for envs in options.envs or [1]
        if (trials := [trial for trial in record.of(TIMED) if trial.case.envs == envs])
    ]
    if not sizes:
        return Analysis({"phases": []})
    profiled = [decode(Start, trial.data) for trial in record.of(PROFILED) if trial.data]
    functions = _drop_matched_placeholders(profiled[0].functions) if profiled else {}
    largest = sizes[-1]
    tables = {
        "phases": [row for size in sizes for row in _phase_rows(size)],
        "scaling": _scaling(sizes),
        "sub_timings": _sub_timings(largest),
        "functions": [
            function_row(phase, f) for phase, in_phase in functions.items() for f in in_phase
        ],
        "imports": _imports(largest, options.most_functions),
        "resources": _resources(largest),
    }
    failed = [(phase or "start-up", t) for size in sizes for phase, t in size.failed.items()]
    findings = [
        *_answer(largest, functions, tables["imports"]),
        *analysis.failure_findings(failed),
        *analysis.profiling_failures("The profiled run", record.of(PROFILED)),
        *_whitelist_warnings(options, functions),
        *_bytecode(record),
    ]
    samples = [
        Samples({"phase": phase, **size.key}, values, "ms", "time", LEAST_CHANGE_MS, phase == TOTAL)
        for size in sizes
        for phase in TARGET_PHASES
        if (values := size.milliseconds(phase))
    ]
    details = next(iter(largest.later.values())).details
    return Analysis(tables, findings, details.packages if details else {}, samples)


def _with_total(start: Start) -> Start:
    """Add the total of all phases but `close`, if the start got as far as its first reset."""
    if "first_reset" in start.seconds:
        for values in (start.seconds, start.memory_mb):
            values[TOTAL] = sum(value for phase, value in values.items() if phase != "close")
    return start


def _phase_rows(size: Starts) -> list[Row]:
    rows = []
    for phase in (*ORDER, *(name for name in size.failed if name not in ORDER)):
        key = {"phase": phase, **size.key}
        if phase in size.failed:
            rows.append(failed_row(key, size.failed[phase]))
        elif phase and (times := size.milliseconds(phase)):
            memory = [
                start.memory_mb[phase] for start in size.later.values() if phase in start.memory_mb
            ]
            first_s = size.first.seconds.get(phase) if size.first else None
            wall = geometric_metric(times, "ms")
            added = metric(stats.mean(memory), "MB") if memory else Metric(None, unit="MB")
            first = Metric(first_s and 1000 * first_s, unit="ms")
            metrics = {"wall_ms": wall, "memory_mb": added, "first_run_ms": first}
            if phase == "env_creation":
                hidden = [1000 * start.hidden_s for start in size.later.values()]
                metrics["hidden_imports_ms"] = metric(stats.mean(hidden), "ms")
            rows.append(Row(key, metrics=metrics))
    # The interpreter's own start says nothing about a target that could not even be imported.
    return rows if size.milliseconds("python_imports") else [r for r in rows if r.status != "ok"]


def _scaling(sizes: list[Starts]) -> list[Row]:
    """Fit time against environment count, once per round, so that the rounds give the interval."""
    if len(sizes) < 2:
        return []
    rows = []
    for phase in TARGET_PHASES:
        fits = []
        for number in sizes[0].later:
            runs = [(size.envs, size.later[number]) for size in sizes if number in size.later]
            points = [
                (envs, 1000 * start.seconds[phase])
                for envs, start in runs
                if phase in start.seconds
            ]
            if len(points) > 1:
                fits.append(linear_regression(*zip(*points, strict=True)))
        if fits:
            fixed = metric(stats.mean([fit.intercept for fit in fits]), "ms")
            per_env = metric(stats.mean([fit.slope for fit in fits]), "ms")
            rows.append(Row({"phase": phase}, metrics={"fixed_ms": fixed, "per_env_ms": per_env}))
    return rows


def _sub_timings(size: Starts) -> list[Row]:
    per_start = [start.details.sub_timings for start in size.later.values() if start.details]
    rows = []
    for name in dict.fromkeys(name for timings in per_start for name in timings):
        wall = geometric_metric((timings.get(name) for timings in per_start), "ms", 1000)
        rows.append(Row({"name": name}, metrics={"wall_ms": wall}))
    return rows


def _imports(size: Starts, most: int) -> list[Row]:
    """Return rows for the `most` modules that take longest to import, by their own time."""
    per_start = [start.details.imports for start in size.later.values() if start.details]
    if not per_start:
        return []
    rows = []
    for module in per_start[0]:
        times = [imports[module] for imports in per_start if module in imports]
        own_ms = geometric_metric((pair[0] for pair in times), "ms", 1000)
        cumulative = geometric_metric((pair[1] for pair in times), "ms", 1000)
        rows.append(
            Row({"module": module}, metrics={"own_ms": own_ms, "cumulative_ms": cumulative})
        )
    return sorted(rows, key=lambda row: -(row.metrics["own_ms"].value or 0))[:most]


def _resources(size: Starts) -> list[Row]:
    starts = [start for start in size.later.values() if start.resources and start.details]
    if not starts or not starts[0].details:
        return []
    usages = [start.resources for start in starts]
    metrics = {name: geometric_metric((u.get(name) for u in usages), "") for name in usages[0]}
    return [Row({"envs": starts[0].details.envs}, metrics=metrics)]


def _answer(
    size: Starts, functions: dict[str, list[Function]], imports: list[Row]
) -> list[Finding]:
    """State the start-up time, its slowest phase, and where in that phase to look first."""
    if not size.milliseconds(TOTAL):
        return []
    times = {p: stats.geometric_mean(ms).value for p in PHASES[:-1] if (ms := size.milliseconds(p))}
    total = geometric_metric(size.milliseconds(TOTAL), "ms")
    slowest = max(times, key=lambda phase: times[phase])
    took = figures.with_margin(total, "ms")
    longest = figures.rounded(geometric_metric(size.milliseconds(slowest), "ms"))
    message = f"Start-up takes {took}, and {longest} ms of that is {slowest}."
    if slowest == "python_imports" and imports:
        own_ms = figures.rounded(imports[0].metrics["own_ms"])
        message += (
            f" The slowest module is {imports[0].case['module']}, with {own_ms} ms of its own. "
            "Each worker that is spawned, not forked, repeats the imports."
        )
    elif top := next((function for function in functions.get(slowest, ()) if function.calls), None):
        message += f" Look first at {top.name}{f', called by {top.caller}' if top.caller else ''}."
    case = {"phase": slowest, **size.key}
    return [Finding(Code("slowest-phase"), "info", message, case, headline=True)]


def _drop_matched_placeholders(functions: dict[str, list[Function]]) -> dict[str, list[Function]]:
    """Drop the row of zeros for an `env_creation` pattern that matched in the first reset."""
    in_reset = [function.label for function in functions.get("first_reset", ())]

    def needed(phase: str, function: Function) -> bool:
        if function.calls or phase != "env_creation":
            return True
        return not any(fnmatchcase(label, function.label) for label in in_reset)

    return {
        phase: [f for f in in_phase if needed(phase, f)] for phase, in_phase in functions.items()
    }


def _whitelist_warnings(options: Options, functions: dict[str, list[Function]]) -> list[Finding]:
    unknown = [phase for phase in options.patterns if phase not in PHASES]
    messages = [f"The whitelist has an unknown phase {p!r}.{suggest(p, PHASES)}" for p in unknown]
    for phase, in_phase in functions.items():
        if unmatched := [function.label for function in in_phase if not function.calls]:
            messages.append(f"In {phase}, no function matches: {listed(unmatched)}.")
    return [Finding(Code("whitelist"), "warning", message) for message in messages]


def _bytecode(record: Record) -> list[Finding]:
    if record.header.machine.writes_bytecode:
        return []
    message = (
        "PYTHONDONTWRITEBYTECODE is set, so code without cached bytecode is compiled at every "
        "start. That can double its import time; unset it, or run python -m compileall."
    )
    return [Finding(Code("bytecode"), "info", message)]
