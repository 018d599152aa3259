"""Builds the `rates` table of `throughput`, and its findings."""

from envmeter import stats
from envmeter.engine import analysis, evidence
from envmeter.engine.analysis import Analysis, Samples, failed_row, geometric_metric, listed, metric
from envmeter.engine.discovery.analysis import discoveries_of, single_instance
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.timing import caveats, coverage, stopping
from envmeter.engine.timing.coverage import OVER_BUDGET
from envmeter.engine.timing.results import Schedule
from envmeter.engine.timing.series import Series, collect, schedule_of
from envmeter.model import Finding, Metric, Record, Row, codes
from envmeter.studies.throughput import advice, ranking, scaling, sessions, training
from envmeter.studies.throughput.ports import Ports
from envmeter.studies.throughput.priority import is_baseline
from envmeter.targets.resolve import SERVER_SCHEMES

CONTENDER_SHARE = 0.85
"""A case with this share of the best rate might win if it were timed over whole episodes."""


def analyse(record: Record) -> Analysis:
    discoveries = discoveries_of(record)
    if not discoveries:
        return _build_failure(record)
    discovery, schedule = discoveries[None], schedule_of(record)
    alpha = stopping.PRECISION_ALPHA if schedule.adaptive else stats.ALPHA
    all_series = collect(record, discoveries, alpha)
    timed = [series for series in all_series if not series.failed]
    base = next((series for series in timed if is_baseline(series.case)), None)
    ports = Ports(record)
    unfair = {
        series: differences for series in timed if (differences := ports.differences(series, base))
    }
    failed = [(series.case.label, series.failed) for series in all_series if series.failed]
    machine = record.header.machine
    fair = [series for series in timed if series not in unfair]
    queued = sessions.queued(timed)
    candidates = [series for series in fair if series not in queued]
    findings = [
        *map(ports.qualified, advice.recommend(candidates, base, schedule)),
        *_partial_findings(
            fair,
            all_series,
            schedule,
            fixed=any(map(record.header.settings.get, ("steps", "episodes"))),
        ),
        *analysis.failure_findings(failed),
        *_unfair_findings(unfair),
        *sessions.capacity(all_series),
        *sessions.queueing(queued),
        *single_instance(discovery),
        *scaling.explain(timed, base, machine),
        *caveats.of(timed, record),
    ]
    packages = dict(discovery.identity.packages or {})
    for series in timed:
        packages |= series.packages
    rows = [_row(series, base, schedule, series in unfair) for series in all_series]
    samples = [
        Samples(series.key, [t.rate for t in series.timings], "steps/s", "rate") for series in timed
    ]
    return Analysis({"rates": rows}, findings, packages, samples, discovery.identity.work)


def _partial_findings(
    fair: list[Series], all_series: list[Series], schedule: Schedule, fixed: bool
) -> list[Finding]:
    """Warn if a case that might have won saw no whole episodes, or was not measured at all."""
    trainable = [series for series in fair if not series.backend.independent] or fair
    rates = {
        series: ranking.mean_rate(series, training.rate_of(series, schedule)).value
        for series in trainable
    }
    best = max((rates[series] for series in trainable if not series.partial), default=0.0)
    cut = [
        series for series in trainable if series.partial and rates[series] > CONTENDER_SHARE * best
    ]
    findings = [coverage.partial(cut, trainable, schedule.budget_s, fixed)] if cut else []
    skipped = [
        series.case.label
        for series in all_series
        if series.failed and series.failed.error == OVER_BUDGET and not series.backend.independent
    ]
    if skipped:
        message = (
            f"Partial: the {evidence.budget_in_words(schedule.budget_s)} did not reach "
            f"{listed(skipped)}, which may be faster. "
            f"Try {evidence.larger_budget(schedule.budget_s)}."
        )
        findings.append(Finding(codes.PARTIAL, "warning", message, headline=True))
    return findings


def _build_failure(record: Record) -> Analysis:
    """Report the failure of a target that could not be built."""
    trials = record.of(DISCOVERY)
    rows = []
    for trial in trials:
        served = trial.case.target.address.partition(":")[0].lower() in SERVER_SCHEMES
        key = {"backend": "sessions" if served else "loop", "workers": 1, "envs": 1}
        rows.append(failed_row(key, trial))
    return Analysis({"rates": rows}, analysis.failure_findings([("The target", t) for t in trials]))


def _row(series: Series, base: Series | None, schedule: Schedule, unfair: bool) -> Row:
    if trial := series.failed:
        assert trial.failure is not None
        if (accepted := trial.failure.accepted) is None:
            return failed_row(series.key, trial)
        counts = {"sessions_accepted": accepted, "refusals": series.case.workers - accepted}
        return Row(series.key, trial.status, {k: Metric(v) for k, v in counts.items()}, trial.error)

    timings, skip = series.timings, series.work.frame_skip
    speedup = base and series.speedup_over(base)
    metrics = {
        "steps_per_s": metric(series.rate, "steps/s"),
        "frames_per_s": geometric_metric((skip and t.rate * skip for t in timings), "frames/s"),
        "episodes_per_s": geometric_metric(series.episode_rates, "episodes/s"),
        "speedup": metric(speedup, "x") if speedup else Metric(None, unit="x"),
        "step_p50_ms": geometric_metric((t.step_p50_s for t in timings), "ms", 1000),
        "step_p99_ms": geometric_metric((t.step_p99_s for t in timings), "ms", 1000),
        "reset_ms": geometric_metric((t.reset_s for t in timings), "ms", 1000),
        "episode_p50_s": geometric_metric(series.episode_medians_s, "s"),
        "cores_busy": geometric_metric((t.cores_busy for t in timings), "cores"),
        "memory_mb": geometric_metric((t.memory_mb for t in timings), "MB"),
        "warm_up_s": geometric_metric((t.warm_up.seconds for t in timings), "s"),
    }
    if schedule.model_s and not series.backend.independent:
        rate = training.rate_of(series, schedule)
        metrics["training_steps_per_s"] = metric(ranking.mean_rate(series, rate), "steps/s")
    if series.total("agent_steps"):
        agent_rates = (t.agent_steps / t.seconds for t in timings)
        metrics["agent_steps_per_s"] = geometric_metric(agent_rates, "steps/s")
    if series.error_share:
        metrics["error_share"] = Metric(series.error_share, unit="share")
    if any(t.choosing_s for t in timings):
        name = "policy_share" if series.case.play.has_policy else "mask_share"
        metrics[name] = series.choosing_share
    continuous = any(t.pacing == "continuous" for t in timings)
    labels = {"ceiling": series.backend.independent, "unfair": unfair, "unbroken": continuous}
    labels["partial"] = series.partial
    return Row(series.key, metrics=metrics, labels=analysis.labels_where(labels))


def _unfair_findings(unfair: dict[Series, list[str]]) -> list[Finding]:
    """Warn of the cases that do different work from the loop, grouped by what differs."""
    by_differences: dict[str, list[str]] = {}
    for series, differences in unfair.items():
        by_differences.setdefault("; ".join(differences), []).append(series.case.label)
    messages = (
        f"The loop and {listed(labels)} do different work: {differences}. "
        "That speedup is not like for like, so it is not recommended."
        for differences, labels in by_differences.items()
    )
    return [Finding(codes.UNFAIR, "warning", message) for message in messages]
