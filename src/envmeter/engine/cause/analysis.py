"""Compares the traces of two sides, and names the function and line behind a change of speed."""

from envmeter.engine.analysis import Analysis, profiling_failures
from envmeter.engine.cause import changes
from envmeter.engine.cause.changes import Change, LineKey
from envmeter.engine.cause.results import OUTSIDE, PROBE, Trace
from envmeter.model import Finding, Json, Metric, Record, Row, codes, decode
from envmeter.model.figures import counted, number, percent
from envmeter.views.spec import FILES_ONLY, Column, RowLimit, Table

LEAST_SEEN = 1 / 10
"""The traces must show at least this share of the timed change, or no cause is named."""
LEAST_EXPLAINED = 1 / 2
"""A function is the cause only if it has this share of the change that the traces show."""
STANDS_OUT = 2
"""A function is the cause only if, for its size, it changed this many times as much as the rest."""
MOST_FUNCTIONS = 30

_COLUMNS = [
    Column("base_us", "base µs"),
    Column("new_us", "new µs"),
    Column("base_calls", "base calls"),
    Column("new_calls", "new calls"),
]
TABLES = {"functions": Table(_COLUMNS, limit=RowLimit(3)), "stacks": FILES_ONLY}


def of(record: Record, key: Json = None) -> Analysis | None:
    """Analyse the two traces that were recorded with this key, if there are any."""
    trials = [trial for trial in record.of(PROBE) if trial.key == key]
    if failures := profiling_failures("Looking for the cause", trials):
        return Analysis(findings=failures[:1])
    if len(trials) != 2:
        return None
    return compared(*(decode(Trace, trial.data) for trial in trials))


def compared(base: Trace, new: Trace) -> Analysis:
    """Return the tables that compare two traces, and a finding that names the cause if it can."""
    direction = 1 if new.step_s > base.step_s else -1
    by_line = {key: direction * added for key, added in changes.evidence(base, new).items()}
    functions = changes.times(base, new, lambda line: line.function)
    by_function = dict.fromkeys(functions, 0.0)
    for (name, _), added in by_line.items():
        by_function[name] += added
    rest = sorted(functions, key=lambda name: -abs(functions[name].added))
    suspect = max(by_function, key=by_function.__getitem__)
    shown = list(dict.fromkeys([suspect, *rest]))[:MOST_FUNCTIONS]
    stacks = [
        Row({"stack": list(stack)}, metrics=_time_metrics(change, "base_us", "new_us"))
        for stack, change in sorted(changes.times(base, new, lambda line: line.stack).items())
    ]
    rows = [_function_row(name, functions[name], base, new) for name in shown]
    total = Change(base.step_s, new.step_s)
    if doubt := _reason_for_doubt(suspect, by_function, functions[suspect], total):
        finding = Finding(codes.CAUSE, "info", doubt)
    else:
        worst_line = max((key for key in by_line if key[0] == suspect), key=by_line.__getitem__)
        finding = _cause_finding(worst_line, functions[suspect], base, new)
    return Analysis({"functions": rows, "stacks": stacks}, [finding])


def _time_metrics(change: Change, *names: str) -> dict[str, Metric]:
    return {
        name: Metric(1e6 * seconds, unit="µs") for name, seconds in zip(names, change, strict=True)
    }


def _function_row(name: str, change: Change, base: Trace, new: Trace) -> Row:
    calls = {
        f"{side}_calls": Metric(None if name == OUTSIDE else trace.calls_by_function.get(name, 0))
        for side, trace in (("base", base), ("new", new))
    }
    return Row({"function": name}, metrics=_time_metrics(change, "base_us", "new_us") | calls)


def _reason_for_doubt(
    name: str, added: dict[str, float], change: Change, total: Change
) -> str | None:
    """Say why the function that changed most is not shown to be the cause, if it is not."""
    gained = sum(seconds for seconds in added.values() if seconds > 0)
    if gained < LEAST_SEEN * abs(total.added):
        return (
            "The cause is not known: no line of its Python code changed enough. It may be in the "
            "interpreter, in garbage collection, or in another thread."
        )
    if name == OUTSIDE:
        return "The cause is in compiled code or in a library, where no line of it can be named."
    explained, share = added[name] / gained, min(change.base / total.base, change.new / total.new)
    stands_out = explained * (1 - share) >= STANDS_OUT * (1 - explained) * share
    if explained >= LEAST_EXPLAINED and stands_out:
        return None
    return (
        "No one function is the cause: the change is spread over several. The largest part, "
        f"{percent(explained)}, is in {name}."
    )


def _cause_finding(worst_line: LineKey, change: Change, base: Trace, new: Trace) -> Finding:
    name = worst_line[0]
    line = next(
        line for trace in (new, base) for line in trace.lines if changes.key_of(line) == worst_line
    )
    calls = [_format_calls(trace.calls_by_function.get(name, 0)) for trace in (base, new)]
    how_often = calls[1] if calls[0] == calls[1] else f"{calls[1]} in place of {calls[0]}"
    message = (
        f"The cause is {name}. A step makes {how_often}, and spends {_format_change(change)} "
        f"there. This line changed most:\n{line.file}:{line.number}: {line.source}"
    )
    case = {"function": name, "file": line.file, "line": line.number}
    return Finding(codes.CAUSE, "info", message, case, headline=True)


def _format_change(change: Change) -> str:
    # Three digits, since the change may be a few percent.
    base, new = (f"{number(1e6 * seconds)} µs" if seconds else "no time" for seconds in change)
    return f"{new} in place of {base}"


def _format_calls(count: float) -> str:
    is_whole = abs(count - round(count)) < 0.005
    return counted(round(count), "call") if is_whole else f"{number(count, 2)} calls"
