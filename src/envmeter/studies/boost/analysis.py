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
    options, found = Options.from_settings(record.header.settings), points(record)
    stopped = [each for each in record.of(results.TRAINER)[-1:] if each.failure]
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
    failed = [("The trainer", each) for each in stopped]
    failed += [each for point in found for each in point.failures()]
    findings = [
        *(finding for point in found for finding in point.advice()),
        *failure_findings(failed),
        *analysis.profiling_failures("Measuring the signals", record.of(results.SIGNALS))[:1],
        *_prediction(predictors, options),
        *_checkpoint_findings(record),
        *(_caveats(record, found, options) if rows else []),
    ]
    samples = [
        Samples(point.key(at), gains, "reward", "reward")
        for point in found
        for at, series in enumerate(point.candidates)
        if (gains := series.differences(point.before))
    ]
    packages = next((dict(each.data) for each in record.of(results.TRAINER) if each.data), {})
    return Analysis(tables, findings, packages, samples)


def checkpoints_of(record: Record) -> Checkpoints:
    trials = record.of(results.CHECKPOINTS)
    return decode(Checkpoints, trials[0].data) if trials else Checkpoints([])


def points(record: Record) -> list[Point]:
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
    found, numbers = [], range(len(options.candidates))
    for at, checkpoint in enumerate(checkpoints.found):
        name = int(checkpoint.name) if checkpoints.baseline else checkpoint.name
        candidates = [by_job[Job(at, number)] for number in numbers]
        controls = [by_job[Job(at, number, control=True)] for number in numbers]
        found.append(Point(name, options, by_job[Job(at, BEFORE)], candidates, controls))
    return found


def _signals(record: Record, found: list[Point]) -> dict[int, Row]:
    rows = {}
    for trial in (each for each in record.of(results.SIGNALS) if each.data):
        signals = decode(Signals, trial.data)
        metrics = {
            "curvature_ratio": Metric(signals.curvature_ratio, unit="x"),
            "noise_scale": Metric(signals.noise_scale, unit="samples"),
        }
        rows[trial.key] = Row({"checkpoint": found[trial.key].name}, metrics=metrics)
    return rows


def _largest_candidate(options: Options) -> int:
    rounds = options.rounds
    return max(range(1, len(rounds)), key=lambda at: rounds[at].workers * rounds[at].envs)


def _predictors(signals: dict[int, Row], found: list[Point], options: Options) -> list[Row]:
    """Rank-correlate each signal with the largest candidate's gain over the base."""
    largest = _largest_candidate(options)
    gains = [point.candidates[largest].over(point.candidates[0]) for point in found]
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
            metrics["checkpoints"] = Metric(len(pairs))
            rows.append(Row({"signal": name}, metrics=metrics))
    return rows


def _prediction(predictors: list[Row], options: Options) -> list[Finding]:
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
    found = checkpoints.found
    notes = [f"{each.name}: {each.restored.note}" for each in found if each.restored.note]
    findings = [Finding(Code("checkpoint"), "warning", note) for note in notes]
    if baseline := checkpoints.baseline:
        message = f"{found[0].restored.algorithm} trained for {counted(baseline.rounds, 'round')}: "
        message += f"{counted(baseline.samples, 'sample')}, ${figures.number(baseline.cost, 2)}."
        message += f" It stopped there, as {baseline.stopped}." if baseline.stopped else ""
        message += " Its checkpoints are beside the record."
        findings.append(Finding(Code("baseline"), "info", message))
    return findings


def _caveats(record: Record, found: list[Point], options: Options) -> list[Finding]:
    findings = []
    series = (each for point in found for each in (point.before, *point.candidates))
    if cut := sum(gain.returns.cut for each in series for gain in each.repeats.values()):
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
        severity: Severity = "info"
        if len(set(steps)) > 1:
            severity, message = "warning", f"{message}That counts against the larger candidates. "
        message += "Raise --steps to see more."
        findings.append(Finding(Code("short-rounds"), severity, message))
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
        f"{_UPDATE_RULES[options.update]}. {cold}. Prices: {options.price.as_of}."
    )
    return [*findings, Finding(codes.METHOD, "info", message)]
