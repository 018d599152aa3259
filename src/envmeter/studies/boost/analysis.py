"""Turns a `boost` record into the tables of gains, controls and signals, and their findings."""

from collections import defaultdict

from envmeter import stats
from envmeter.engine import analysis
from envmeter.engine.analysis import Analysis, Samples, failed_row, failure_findings
from envmeter.model import Code, Finding, Metric, Record, Row, Severity, codes, decode, figures
from envmeter.model.figures import counted
from envmeter.studies.boost import results
from envmeter.studies.boost.gains import Point, Series
from envmeter.studies.boost.options import NITRO_UPDATES, Options
from envmeter.studies.boost.results import BEFORE, Checkpoints, Gain, Job, Signals

_UPDATE_RULES = {
    "grow": "Updates grow with the data",
    "fixed": f"Every round makes {NITRO_UPDATES} updates on its whole batch",
    "fixed-batch": "The base's batch is split over each candidate's environments",
}
_SIGNALS = {"curvature_ratio": "the curvature ratio", "noise_scale": "the gradient noise scale"}


def analyse(record: Record) -> Analysis:
    options, all_points = Options.from_settings(record.header.settings), points(record)
    stopped = [trial for trial in record.of(results.TRAINER)[-1:] if trial.failure]
    rows = [row for point in all_points for row in point.rows()]
    unnamed = {"checkpoint": None, "workers": None, "envs": None}
    signals = _signal_rows(record, all_points)
    predictors = _predictors(signals, all_points, options)
    tables = {
        "gains": rows or [failed_row(unnamed, trial) for trial in stopped],
        "controls": [row for point in all_points for row in point.control_rows()],
        "signals": list(signals.values()) if rows else [],
        "predictors": predictors,
    }
    failed = [("The trainer", trial) for trial in stopped]
    failed += [failure for point in all_points for failure in point.failures()]
    findings = [
        *(finding for point in all_points for finding in point.advice()),
        *failure_findings(failed),
        *analysis.profiling_failures("Measuring the signals", record.of(results.SIGNALS))[:1],
        *_prediction_findings(predictors, options),
        *_checkpoint_findings(record),
        *(_caveats(record, all_points, options) if rows else []),
    ]
    samples = [
        Samples(point.key(index), gains, "reward", "reward")
        for point in all_points
        for index, series in enumerate(point.candidates)
        if (gains := series.differences(point.before))
    ]
    packages = next((dict(trial.data) for trial in record.of(results.TRAINER) if trial.data), {})
    return Analysis(tables, findings, packages, samples)


def checkpoints_of(record: Record) -> Checkpoints:
    trials = record.of(results.CHECKPOINTS)
    return decode(Checkpoints, trials[0].data) if trials else Checkpoints([])


def points(record: Record) -> list[Point]:
    """Group the record's trials into one `Point` for each checkpoint."""
    options, checkpoints = Options.from_settings(record.header.settings), checkpoints_of(record)
    by_job: dict[Job, Series] = defaultdict(Series)
    for trial in record.of(results.GAIN):
        series = by_job[decode(Job, trial.key)]
        if trial.failure:
            series.failed = trial
        else:
            series.repeats[trial.round] = decode(Gain, trial.data)
            if series.failed and series.failed.round == trial.round:  # A resumed run retried it.
                series.failed = None
    all_points, numbers = [], range(len(options.candidates))
    for index, checkpoint in enumerate(checkpoints.found):
        name = int(checkpoint.name) if checkpoints.baseline else checkpoint.name
        candidates = [by_job[Job(index, number)] for number in numbers]
        controls = [by_job[Job(index, number, control=True)] for number in numbers]
        all_points.append(Point(name, options, by_job[Job(index, BEFORE)], candidates, controls))
    return all_points


def _signal_rows(record: Record, all_points: list[Point]) -> dict[int, Row]:
    """Return the rows of the `signals` table, by the index of their checkpoint."""
    rows = {}
    for trial in record.of(results.SIGNALS):
        if not trial.data:
            continue
        signals = decode(Signals, trial.data)
        metrics = {
            "curvature_ratio": Metric(signals.curvature_ratio, unit="x"),
            "noise_scale": Metric(signals.noise_scale, unit="samples"),
        }
        rows[trial.key] = Row({"checkpoint": all_points[trial.key].name}, metrics=metrics)
    return rows


def _largest_candidate(options: Options) -> int:
    """Return the index of the candidate with the most environments, the base excluded."""
    rounds = options.rounds
    return max(range(1, len(rounds)), key=lambda index: rounds[index].workers * rounds[index].envs)


def _predictors(signals: dict[int, Row], all_points: list[Point], options: Options) -> list[Row]:
    """Rank-correlate each signal with the largest candidate's gain over the base."""
    largest = _largest_candidate(options)
    gains = [point.candidates[largest].over(point.candidates[0]) for point in all_points]
    rows = []
    for name in _SIGNALS:
        pairs = [
            (value, gain.value)
            for index, row in signals.items()
            if (value := row.metrics[name].value) is not None and (gain := gains[index])
        ]
        if ranked := stats.rank_correlation(pairs):
            numbers = zip(("rank_correlation", "p_value"), ranked, strict=True)
            metrics = {key: Metric(value, unit="x") for key, value in numbers}
            metrics["checkpoints"] = Metric(len(pairs))
            rows.append(Row({"signal": name}, metrics=metrics))
    return rows


def _prediction_findings(predictors: list[Row], options: Options) -> list[Finding]:
    """Say whether either signal predicts the gain, correcting for the number of signals."""
    if not predictors:
        return []
    significant = [
        f"was larger where {_SIGNALS[row.case['signal']]} was "
        + ("high" if (row.metrics["rank_correlation"].value or 0) > 0 else "low")
        for row in predictors
        if (row.metrics["p_value"].value or 0) < stats.ALPHA / len(predictors)
    ]
    name = options.candidates[_largest_candidate(options)]
    message = f"The gain of {name} over the base {', and '.join(significant)}."
    if not significant:
        message = f"Neither signal is shown to predict the gain of {name} over the base."
        if max(row.metrics["checkpoints"].value or 0 for row in predictors) < 6:
            message += " With so few checkpoints, even a perfect order could be chance."
    return [Finding(Code("prediction"), "info", message)]


def _checkpoint_findings(record: Record) -> list[Finding]:
    checkpoints = checkpoints_of(record)
    notes = [
        f"{checkpoint.name}: {checkpoint.restored.note}"
        for checkpoint in checkpoints.found
        if checkpoint.restored.note
    ]
    findings = [Finding(Code("checkpoint"), "warning", note) for note in notes]
    if baseline := checkpoints.baseline:
        algorithm = checkpoints.found[0].restored.algorithm
        message = f"{algorithm} trained for {counted(baseline.rounds, 'round')}: "
        message += f"{counted(baseline.samples, 'sample')}, ${figures.number(baseline.cost, 2)}."
        message += f" It stopped there, as {baseline.stopped}." if baseline.stopped else ""
        message += " Its checkpoints are beside the record."
        findings.append(Finding(Code("baseline"), "info", message))
    return findings


def _caveats(record: Record, all_points: list[Point], options: Options) -> list[Finding]:
    findings = []
    all_series = (series for point in all_points for series in (point.before, *point.candidates))
    if cut := sum(gain.returns.cut for series in all_series for gain in series.repeats.values()):
        message = (
            f"{counted(cut, 'episode')} of the evaluations had not ended after "
            f"{options.max_episode_steps:,} steps, and count with their reward until then. "
            "--max-episode-steps moves that limit."
        )
        findings.append(Finding(Code("cut-episodes"), "warning", message))
    steps = [plan.steps for plan in options.rounds]
    lengths = [
        gain.returns.mean_steps for point in all_points for gain in point.before.repeats.values()
    ]
    if (length := max(lengths, default=0)) > 2 * min(steps):
        message = (
            f"A round starts from fresh resets, so some saw only the first {min(steps)} steps of "
            f"episodes that last up to {length:,.0f}. "
        )
        severity: Severity = "info"
        if len(set(steps)) > 1:
            severity, message = "warning", f"{message}That counts against the larger candidates. "
        message += "Raise --steps to see more."
        findings.append(Finding(Code("short-rounds"), severity, message))
    workers = max(plan.workers for plan in options.rounds)
    cores = record.header.machine.usable_cores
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
        f"{_UPDATE_RULES[options.update]}. {cold}. Prices: {options.price.as_of}."
    )
    return [*findings, Finding(codes.METHOD, "info", message)]
