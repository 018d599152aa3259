"""Builds the tables of layers, functions and stacks, and names the slowest layers."""

from collections import defaultdict
from statistics import fmean

from envmeter import stats
from envmeter.engine import analysis
from envmeter.engine.analysis import Analysis, Samples, failed_row, failure_findings, metric
from envmeter.engine.cause.results import PROBE as LINES
from envmeter.engine.cause.results import Trace
from envmeter.engine.discovery.analysis import discoveries_of, with_identity
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.function_table import function_row
from envmeter.engine.gc_pauses import gc_pauses
from envmeter.model import Code, Finding, Metric, Record, Row, decode, decode_hint, figures
from envmeter.studies.profile import probe
from envmeter.studies.profile.layer_timers import RESET
from envmeter.studies.profile.options import TOP_N, Options
from envmeter.studies.profile.probe import FUNCTIONS, LAYERS, LEFT_OVER, NATIVE, STACKS
from envmeter.worker.profiled_functions import Function

MAX_STACKS = 2000
_SERVER_NOTE = Finding(
    Code("server-side"),
    "info",
    "These are round trips to the server, whose process is out of reach. For its functions and "
    "lines, run profile on the environment's class.",
    headline=True,
)


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    failed = [trial for trial in (*record.of(DISCOVERY), *record.of(LAYERS)) if trial.failure]
    timed = [decode(probe.Layers, trial.data) for trial in record.of(LAYERS) if trial.data]
    rounds = list(map(_per_step, timed))
    names = sorted(rounds[0] if rounds else (), key=lambda name: (name == LEFT_OVER, name == RESET))
    layers = [_layer_row(name, rounds) for name in names]
    native, plain = _merged_stacks(record, NATIVE), _merged_stacks(record, STACKS)
    functions = _native_functions(native, options.top_n or TOP_N)
    for trial in record.of(FUNCTIONS):
        profiled = decode_hint(list[Function], trial.data or [], FUNCTIONS)
        functions += [function_row("step", function) for function in profiled]
    stacks = [
        Row({"stack": list(frames)}, metrics={"own_ms": Metric(1000 * seconds, unit="ms")})
        for frames, seconds in (native or plain).items()
    ]
    failed_rows = [failed_row({"layer": "all"}, trial) for trial in failed]
    tables = {"layers": layers + failed_rows, "functions": functions, "stacks": stacks}
    for trial in record.of(LINES):
        if trial.data:
            tables["lines"] = _line_rows(decode(Trace, trial.data))[: options.top_n or TOP_N]
    is_server = any(discovery.identity.is_server for discovery in discoveries_of(record).values())
    gc_share = fmean([timing.gc_share for timing in timed] or [0.0])
    findings = [
        *_slowest_layers(layers),
        *([_SERVER_NOTE] if is_server else gc_pauses(gc_share, headline=True)),
        *failure_findings([("The target", trial) for trial in failed]),
        *analysis.profiling_failures("Sampling native frames", record.of(NATIVE)),
        *analysis.profiling_failures("The profiled run", record.of(FUNCTIONS)),
        *analysis.profiling_failures("Timing each line", record.of(LINES)),
    ]
    samples = [
        Samples({"layer": n}, [layer_us[n] for layer_us in rounds], "µs", "time", 0.5, main=False)
        for n in names
    ]
    if rounds:
        totals = [sum(layer_us.values()) for layer_us in rounds]
        samples.append(Samples({"layer": "all"}, totals, "µs", "time"))
    return with_identity(Analysis(tables, findings, samples=samples), record)


def _per_step(timed: probe.Layers) -> dict[str, float]:
    """Return each layer's µs per step, clamped: subtracting timer overhead can go below zero."""
    steps = max(timed.steps, 1)
    return {name: max(1e6 * seconds / steps, 0.0) for name, seconds in timed.seconds.items()}


def _layer_row(name: str, rounds: list[dict[str, float]]) -> Row:
    share, low, high = stats.mean([layer_us[name] / sum(layer_us.values()) for layer_us in rounds])
    clamped = Metric(share, low and max(low, 0.0), high and min(high, 1.0), "share")
    own_us = metric(stats.geometric_mean([layer_us[name] for layer_us in rounds]), "µs")
    return Row({"layer": name}, metrics={"own_us": own_us, "share": clamped})


def _line_rows(trace: Trace) -> list[Row]:
    """Return a row for each source line with its share of the step, largest first."""
    shares: dict[tuple[str, int, str, str], float] = defaultdict(float)
    for line, seconds in zip(trace.lines, trace.seconds(), strict=True):
        if line.file:
            shares[line.file, line.number, line.function, line.source] += seconds / trace.step_s
    keys = ("file", "line", "function", "source")
    return [
        Row(dict(zip(keys, key, strict=True)), metrics={"share": Metric(share, unit="share")})
        for key, share in sorted(shares.items(), key=lambda item: -item[1])
    ]


def _merged_stacks(record: Record, kind: str) -> dict[tuple[str, ...], float]:
    """Add up the seconds of each stack over the trials of one kind, and keep the largest."""
    seconds: dict[tuple[str, ...], float] = defaultdict(float)
    for trial in record.of(kind):
        for stack in decode_hint(list[probe.Stack], trial.data or [], kind):
            seconds[stack.frames or (LEFT_OVER,)] += stack.seconds
    return dict(sorted(sorted(seconds.items(), key=lambda item: -item[1])[:MAX_STACKS]))


def _native_functions(stacks: dict[tuple[str, ...], float], top_n: int) -> list[Row]:
    """Rank functions by sampled time, with no call counts. Unnamed frames count as the caller."""
    own_s: dict[str, float] = defaultdict(float)
    cumulative: dict[str, float] = defaultdict(float)
    for frames, seconds in stacks.items():
        named = [frame for frame in frames if ":0x" not in frame] or [LEFT_OVER]
        own_s[named[-1]] += seconds
        for name in set(named):
            cumulative[name] += seconds
    hottest = sorted(own_s, key=lambda name: -own_s[name])[:top_n]
    functions = [Function(name, own_s[name], cumulative[name], 0) for name in hottest]
    return [function_row("native", function, counted=False) for function in functions]


def _slowest_layers(layers: list[Row]) -> list[Finding]:
    if not layers:
        return []
    step_us = figures.number(sum(row.metrics["own_us"].value or 0.0 for row in layers))
    ranked = sorted(layers, key=lambda row: -(row.metrics["share"].value or 0))
    shares = [(row.case["layer"], row.metrics["share"].value or 0) for row in ranked[:3]]
    parts = ", ".join(f"{name} {figures.percent(share)}" for name, share in shares if share > 0.02)
    message = f"A step takes {step_us} µs, resets included: {parts}."
    return [Finding(Code("slowest-layer"), "info", message, ranked[0].case, headline=True)]
