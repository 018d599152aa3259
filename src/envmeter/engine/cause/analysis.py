"""Compares the traces of two sides, and names the function and line behind a change of speed."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from envmeter.engine.analysis import Analysis, profiling_failures
from envmeter.engine.cause.results import OUTSIDE, PROBE, Line, Trace
from envmeter.model import Finding, Json, Metric, Record, Row, codes, decode
from envmeter.model.figures import counted, number, percent
from envmeter.views.spec import FILES_ONLY, Column, RowLimit, Table

K = TypeVar("K", bound=Hashable)
LEAST_EXPLAINED = 1 / 3
"""A function is the cause only if it accounts for this much of the change."""
STANDS_OUT = 2
"""And only if it changed this many times as much as the rest did, or is nearly all there is."""
NEARLY_ALL = 0.8
MOST_FUNCTIONS = 30

_COLUMNS = [
    Column("base_us", "base µs"),
    Column("new_us", "new µs"),
    Column("base_calls", "base calls"),
    Column("new_calls", "new calls"),
]
TABLES = {"functions": Table(_COLUMNS, limit=RowLimit(5)), "stacks": FILES_ONLY}


class Change(NamedTuple):
    """Seconds for one step."""

    base: float
    new: float

    @property
    def added(self) -> float:
        return self.new - self.base


def of(record: Record, key: Json = None) -> Analysis | None:
    """Analyse the two traces that were recorded with this key, if there are any."""
    trials = [each for each in record.of(PROBE) if each.key == key]
    if failures := profiling_failures("Looking for the cause", trials):
        return Analysis(findings=failures[:1])
    if len(trials) != 2:
        return None
    return compared(*(decode(Trace, each.data) for each in trials))


def compared(base: Trace, new: Trace) -> Analysis:
    total = Change(base.step_s, new.step_s)
    direction = 1 if total.added > 0 else -1
    functions = _changes(base, new, lambda line: line.stack[-1])
    ranked = sorted(functions, key=lambda name: -direction * functions[name].added)
    rows = [_function_row(name, functions[name], base, new) for name in ranked]
    telling = sorted(rows, key=lambda row: -abs(functions[row.case["function"]].added))
    kept = [row for row in rows if row in telling[:MOST_FUNCTIONS]]
    stacks = [
        Row({"stack": list(stack)}, metrics=_times(change, "base_us", "new_us"))
        for stack, change in sorted(_changes(base, new, lambda line: line.stack).items())
    ]
    finding = _cause(ranked[0], functions[ranked[0]], total, base, new)
    return Analysis({"functions": kept, "stacks": stacks}, [finding])


def _changes(base: Trace, new: Trace, key: Callable[[Line], K]) -> dict[K, Change]:
    seconds: dict[K, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for side, trace in enumerate((base, new)):
        for line in trace.lines:
            seconds[key(line)][side] += line.share * trace.step_s
    return {name: Change(*each) for name, each in seconds.items()}


def _times(change: Change, *names: str) -> dict[str, Metric]:
    return {name: Metric(1e6 * each, unit="µs") for name, each in zip(names, change, strict=True)}


def _function_row(name: str, change: Change, base: Trace, new: Trace) -> Row:
    calls = {
        f"{side}_calls": Metric(None if name == OUTSIDE else trace.calls_by_function.get(name, 0))
        for side, trace in (("base", base), ("new", new))
    }
    return Row({"function": name}, metrics=_times(change, "base_us", "new_us") | calls)


def _cause(name: str, own: Change, total: Change, base: Trace, new: Trace) -> Finding:
    explained = own.added / total.added if total.added else 0.0
    share = min(own.base / total.base, own.new / total.new)
    # How much more it changed, for its size, than the rest of the step did.
    stands_out = explained * (1 - share) >= STANDS_OUT * (1 - explained) * share
    if name == OUTSIDE:
        message = "The cause is in compiled code or in a library, where no line of it can be named."
    elif explained < LEAST_EXPLAINED or not (stands_out or share >= NEARLY_ALL):
        message = (
            "No one function is the cause: the change is spread over many. The largest part, "
            f"{percent(max(explained, 0))}, is in {name}."
        )
    else:
        calls = [_calls(each.calls_by_function.get(name, 0)) for each in (base, new)]
        how_often = calls[1] if calls[0] == calls[1] else f"{calls[1]} in place of {calls[0]}"
        message = (
            f"The cause is {name}, with {'all' if explained > 0.95 else percent(explained)} of "
            f"the change. A step makes {how_often}, and spends {_from_to(own)} there."
        )
        line, change = _guilty_line(name, total, base, new)
        message += f" Its line that changed most takes {_from_to(change)}:"
        message += f"\n{line.file}:{line.number}: {line.source}"
        case = {"function": name, "file": line.file, "line": line.number}
        return Finding(codes.CAUSE, "info", message, case, headline=True)
    return Finding(codes.CAUSE, "info", message)


def _guilty_line(name: str, total: Change, base: Trace, new: Trace) -> tuple[Line, Change]:
    """Lines are matched by their text, since an edit moves their numbers."""
    changes = _changes(base, new, lambda line: (line.stack[-1], line.source))
    own = (key for key in changes if key[0] == name)
    key = max(own, key=lambda each: changes[each].added * total.added)
    lines = (each for trace in (new, base) for each in trace.lines)
    return next(each for each in lines if (each.stack[-1], each.source) == key), changes[key]


def _from_to(change: Change) -> str:
    # Three digits, since the change may be a few percent.
    base, new = (f"{number(1e6 * each)} µs" if each else "no time" for each in change)
    return f"{new} in place of {base}"


def _calls(count: float) -> str:
    is_whole = abs(count - round(count)) < 0.005
    return counted(round(count), "call") if is_whole else f"{number(count, 2)} calls"
