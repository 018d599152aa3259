"""The `gains` table with its controls and signals, and what a reader has to know about them."""

from collections import defaultdict

from envmeter import stats
from envmeter.engine.analysis import (
    Analysis,
    Samples,
    failed_row,
    failure_findings,
    profiling_failures,
)
from envmeter.model import Code, Finding, Metric, Record, Row, Severity, codes, decode, figures
from envmeter.model.figures import counted
from envmeter.studies.boost.gains import Point, Series
from envmeter.studies.boost.options import NITRO_UPDATES, Options
from envmeter.studies.boost.results import (
    BEFORE,
    CHECKPOINTS,
    GAIN,
    SIGNALS,
    TRAINER,
    Checkpoints,
    Gain,
    Job,
    Signals,
)

_RULES = {
    "grow": "Updates grow with the data",
    "fixed": f"Every round makes {NITRO_UPDATES} updates on its whole batch",
    "fixed-batch": "The base's batch is split over each candidate's environments",
}
_SIGNALS = {"curvature_ratio": "the curvature ratio", "noise_scale": "the gradient noise scale"}


def analyse(record: Record) -> Analysis:
    options, found = Options.from_settings(record.header.settings), points(record)
    stopped = [each for each in record.of(TRAINER)[-1:] if each.failure]
    rows = [row for point in found for row in point.rows()]
    unnamed = {"checkpoint": None, "workers": None, "envs": None}
    signals = _signals(record, found)
    predictors = _predictors(signals, found, options)
    tables = {
        "gains": rows or [failed_row(unnamed, each) for each in stopped],
        "controls": [row for point in found for row in point.control_rows()],
        "signals": list(signals.values()) if rows else [],
        "predictors": predictors,
    }
    failed = [("The trainer", each) for each in stopped] + [
        (f"{name} at {point.title}", series.failed)
        for point in found
        for name, series in [
            ("The evaluation", point.before),
            *zip(options.candidates, point.candidates, strict=True),
            *zip(map("The control of {}".format, options.candidates), point.controls, strict=True),
        ]
        if series.failed
    ]
    findings = [
        *(finding for point in found for finding in point.advice()),
        *failure_findings(failed),
        *profiling_failures("Measuring the signals", record.of(SIGNALS))[:1],
        *_prediction(predictors, options),
        *_checkpoints(record),
        *(_caveats(record, found, options) if rows else []),
    ]
    samples = [
        Samples(point.key(at), gains, "reward", "reward")
        for point in found
        for at, own in enumerate(point.candidates)
        if (gains := own.differences(point.before))
    ]
    packages = next((dict(each.data) for each in record.of(TRAINER) if each.data), {})
    return Analysis(tables, findings, packages, samples)


def checkpoints_of(record: Record) -> Checkpoints:
    return next((decode(Checkpoints, t.data) for t in record.of(CHECKPOINTS)), Checkpoints([]))


def points(record: Record) -> list[Point]:
    options, made = Options.from_settings(record.header.settings), checkpoints_of(record)
    series: dict[Job, Series] = defaultdict(Series)
    for trial in record.of(GAIN):
        own = series[decode(Job, trial.key)]
        if trial.failure:
            own.failed = trial
        else:
            own.repeats[trial.round] = decode(Gain, trial.data)
            if own.failed and own.failed.round == trial.round:  # A resumed run tried it again.
                own.failed = None
    numbers = range(len(options.candidates))
    return [
        Point(
            int(checkpoint.name) if made.baseline else checkpoint.name,
            options,
            series[Job(at, BEFORE)],
            [series[Job(at, number)] for number in numbers],
            [series[Job(at, number, control=True)] for number in numbers],
        )
        for at, checkpoint in enumerate(made.found)
    ]


def _signals(record: Record, found: list[Point]) -> dict[int, Row]:
    rows = {}
    for trial in (each for each in record.of(SIGNALS) if each.data):
        at, own = trial.key, decode(Signals, trial.data)
        metrics = {
            "curvature_ratio": Metric(own.curvature_ratio, unit="x"),
            "noise_scale": Metric(own.noise_scale, unit="samples"),
        }
        rows[at] = Row({"checkpoint": found[at].name}, metrics=metrics)
    return rows


def _largest(options: Options) -> int:
    rounds = options.rounds
    return max(range(1, len(rounds)), key=lambda at: rounds[at].workers * rounds[at].envs)


def _predictors(signals: dict[int, Row], found: list[Point], options: Options) -> list[Row]:
    """How each signal ranks the checkpoints, against the largest candidate's gain over the base."""
    gains = [point.candidates[_largest(options)].over(point.candidates[0]) for point in found]
    rows = []
    for name in _SIGNALS:
        pairs = [
            (value, gain.value)
            for at, row in signals.items()
            if (value := row.metrics[name].value) is not None and (gain := gains[at])
        ]
        if ranked := stats.rank_correlation(pairs):
            numbers = zip(("rank_correlation", "p_value"), ranked, strict=True)
            metrics = {key: Metric(value, unit="x") for key, value in numbers}
            rows.append(
                Row({"signal": name}, metrics=metrics | {"checkpoints": Metric(len(pairs))})
            )
    return rows


def _prediction(predictors: list[Row], options: Options) -> list[Finding]:
    if not predictors:
        return []
    sure = [
        f"was larger where {_SIGNALS[row.case['signal']]} was "
        + ("high" if (row.metrics["rank_correlation"].value or 0) > 0 else "low")
        for row in predictors
        if (row.metrics["p_value"].value or 0) < stats.ALPHA / len(predictors)
    ]
    name = options.candidates[_largest(options)]
    message = f"The gain of {name} over the base {', and '.join(sure)}."
    if not sure:
        message = f"Neither signal is shown to predict the gain of {name} over the base."
        if max(row.metrics["checkpoints"].value or 0 for row in predictors) < 6:
            message += " With so few checkpoints, even a perfect order could be chance."
    return [Finding(Code("prediction"), "info", message)]


def _checkpoints(record: Record) -> list[Finding]:
    made = checkpoints_of(record)
    findings = [
        Finding(Code("checkpoint"), "warning", f"{each.name}: {each.restored.note}")
        for each in made.found
        if each.restored.note
    ]
    if baseline := made.baseline:
        message = (
            f"{made.found[0].restored.algorithm} trained for {counted(baseline.rounds, 'round')}: "
            f"{counted(baseline.samples, 'sample')}, ${figures.number(baseline.cost, 2)}."
        )
        message += f" It stopped there, as {baseline.stopped}." if baseline.stopped else ""
        findings.append(
            Finding(Code("baseline"), "info", f"{message} Its checkpoints are beside the record.")
        )
    return findings


def _caveats(record: Record, found: list[Point], options: Options) -> list[Finding]:
    findings = []
    everything = (each for point in found for each in (point.before, *point.candidates))
    if cut := sum(gain.returns.cut for each in everything for gain in each.repeats.values()):
        message = (
            f"{counted(cut, 'episode')} of the evaluations had not ended after "
            f"{options.max_episode_steps:,} steps, and count with their reward until then. "
            "--max-episode-steps moves that limit."
        )
        findings.append(Finding(Code("cut-episodes"), "warning", message))
    steps = [each.steps for each in options.rounds]
    lengths = [g.returns.mean_steps for point in found for g in point.before.repeats.values()]
    if (length := max(lengths, default=0)) > 2 * min(steps):
        message = (
            f"A round starts from fresh resets, so some saw only the first {min(steps)} steps of "
            f"episodes that last up to {length:,.0f}. "
        )
        message += "That counts against the larger candidates. " * (unequal := len(set(steps)) > 1)
        severity: Severity = "warning" if unequal else "info"
        findings.append(
            Finding(Code("short-rounds"), severity, f"{message}Raise --steps to see more.")
        )
    workers, cores = max(r.workers for r in options.rounds), record.header.machine.usable_cores
    if workers > cores + 0.5 and not options.ray_address:
        message = (
            f"{workers} samplers shared {cores:g} usable cores. Their rewards hold, but their time "
            "and cost are higher than with a core each."
        )
        findings.append(Finding(codes.OVERSUBSCRIBED, "warning", message))
    cold = "Samplers were started for each round"
    if not options.serverless:
        cold = "The serverless cost is an estimate from one cold start, which --serverless measures"
    message = (
        f"{counted(options.repeats, 'repeat')}, paired by seed, of {options.episodes} episodes. "
        f"{_RULES[options.update]}. {cold}. Prices: {options.price.as_of}."
    )
    return [*findings, Finding(codes.METHOD, "info", message)]
