"""The tables of layers, functions and stacks, and the layer to look at first."""

from collections import defaultdict

from envmeter import stats
from envmeter.engine.analysis import (
    Analysis,
    Samples,
    failed_row,
    failure_findings,
    metric,
    profiling_failures,
)
from envmeter.engine.discovery.analysis import with_identity
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.function_table import function_row
from envmeter.model import Code, Finding, Metric, Record, Row, decode, figures
from envmeter.model.codec import decode_hint
from envmeter.studies.profile.layer_timers import RESET
from envmeter.studies.profile.options import TOP_N, Options
from envmeter.studies.profile.probe import (
    FUNCTIONS,
    LAYERS,
    LEFT_OVER,
    NATIVE,
    STACKS,
    Layers,
    Stack,
)
from envmeter.worker.profiled_functions import Function

MOST_STACKS = 2000


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    failed = [each for each in (*record.of(DISCOVERY), *record.of(LAYERS)) if each.failure]
    rounds = [_per_step(decode(Layers, each.data)) for each in record.of(LAYERS) if each.data]
    names = sorted(rounds[0] if rounds else (), key=lambda name: (name == LEFT_OVER, name == RESET))
    layers = [_layer(name, rounds) for name in names]
    native, plain = (_merged(record, probe) for probe in (NATIVE, STACKS))
    functions = [
        function_row("step", function)
        for trial in record.of(FUNCTIONS)
        for function in decode_hint(list[Function], trial.data or [], FUNCTIONS)
    ]
    tables = {
        "layers": layers + [failed_row({"layer": "all"}, each) for each in failed],
        "functions": _native_functions(native, options.top_n or TOP_N) + functions,
        "stacks": [
            Row({"stack": list(frames)}, metrics={"own_ms": Metric(1000 * seconds, unit="ms")})
            for frames, seconds in (native or plain).items()
        ],
    }
    findings = [
        *_answer(layers, rounds),
        *failure_findings([("The target", each) for each in failed]),
        *profiling_failures("Sampling native frames", record.of(NATIVE)),
        *profiling_failures("The profiled run", record.of(FUNCTIONS)),
    ]
    samples = [
        Samples({"layer": n}, [each[n] for each in rounds], "µs", "time", 0.5, main=False)
        for n in names
    ]
    if rounds:
        samples.append(
            Samples({"layer": "all"}, [sum(each.values()) for each in rounds], "µs", "time")
        )
    return with_identity(Analysis(tables, findings, samples=samples), record)


def _per_step(timed: Layers) -> dict[str, float]:
    """In microseconds. The correction for the timers can leave a free layer just below zero."""
    return {
        name: max(1e6 * each / max(timed.steps, 1), 0.0) for name, each in timed.seconds.items()
    }


def _layer(name: str, rounds: list[dict[str, float]]) -> Row:
    share, low, high = stats.mean([each[name] / sum(each.values()) for each in rounds])
    metrics = {
        "own_us": metric(stats.geometric_mean([each[name] for each in rounds]), "µs"),
        "share": Metric(share, low and max(low, 0.0), high and min(high, 1.0), "share"),
    }
    return Row({"layer": name}, metrics=metrics)


def _merged(record: Record, probe: str) -> dict[tuple[str, ...], float]:
    seconds: dict[tuple[str, ...], float] = defaultdict(float)
    for trial in record.of(probe):
        for stack in decode_hint(list[Stack], trial.data or [], probe):
            seconds[stack.frames or (LEFT_OVER,)] += stack.seconds
    return dict(sorted(sorted(seconds.items(), key=lambda item: -item[1])[:MOST_STACKS]))


def _native_functions(stacks: dict[tuple[str, ...], float], most: int) -> list[Row]:
    """By samples, so calls are unknown. Time in a frame with no symbol goes to its caller."""
    own: dict[str, float] = defaultdict(float)
    cumulative: dict[str, float] = defaultdict(float)
    for frames, seconds in stacks.items():
        named = [each for each in frames if ":0x" not in each] or [LEFT_OVER]
        own[named[-1]] += seconds
        for name in set(named):
            cumulative[name] += seconds
    hottest = sorted(own, key=lambda name: -own[name])[:most]
    return [
        function_row("native", Function(n, own[n], cumulative[n], 0), counted=False)
        for n in hottest
    ]


def _answer(layers: list[Row], rounds: list[dict[str, float]]) -> list[Finding]:
    if not layers:
        return []
    step_us = stats.geometric_mean([sum(each.values()) for each in rounds]).value
    ranked = sorted(layers, key=lambda row: -(row.metrics["share"].value or 0))
    shares = [(row.case["layer"], row.metrics["share"].value or 0) for row in ranked[:3]]
    parts = ", ".join(f"{name} {figures.percent(share)}" for name, share in shares if share > 0.02)
    message = f"A step takes {figures.duration(step_us / 1e6)}, resets included: {parts}."
    return [Finding(Code("slowest-layer"), "info", message, ranked[0].case, headline=True)]
