"""Builds the `rates` table of `throughput`, and its findings."""

from envmeter.engine import analysis
from envmeter.engine.analysis import Analysis, Samples, failed_row, geometric_metric, listed, metric
from envmeter.engine.discovery.analysis import discoveries_of, single_instance
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.timing import caveats
from envmeter.engine.timing.series import Series, collect
from envmeter.model import Finding, Metric, Record, Row, codes
from envmeter.studies.throughput import advice, scaling
from envmeter.targets.resolve import SERVER_SCHEMES


def analyse(record: Record) -> Analysis:
    discoveries = discoveries_of(record)
    if not discoveries:
        return _unbuilt(record)
    discovery, all_series = discoveries[None], collect(record, discoveries)
    timed = [each for each in all_series if not each.failed]
    base = next((each for each in timed if _is_baseline(each)), None)
    suspects = [each for each in timed if each.backend.may_differ()]
    unfair = {s: found for s in suspects if base and (found := s.differences_from(base))}
    failed = [(each.case.label, each.failed) for each in all_series if each.failed]
    machine = record.header.machine
    findings = [
        *advice.recommend([each for each in timed if each not in unfair], base),
        *analysis.failure_findings(failed),
        *_unfair(unfair),
        *_capacity(all_series),
        *single_instance(discovery),
        *scaling.explain(timed, base, machine),
        *caveats.of(timed, machine),
    ]
    packages = dict(discovery.identity.packages or {})
    for each in timed:
        packages |= each.first.built.packages or {}
    rows = [_row(each, base, each in unfair) for each in all_series]
    samples = [Samples(s.key, [t.rate for t in s.timings], "steps/s", "rate") for s in timed]
    return Analysis({"rates": rows}, findings, packages, samples, discovery.identity.work)


def _is_baseline(series: Series) -> bool:
    return series.case.backend in ("loop", "sessions") and series.case.workers == 1


def _unbuilt(record: Record) -> Analysis:
    trials = record.of(DISCOVERY)
    rows = []
    for trial in trials:
        served = trial.case.target.address.partition(":")[0].lower() in SERVER_SCHEMES
        key = {"backend": "sessions" if served else "loop", "workers": 1, "envs": 1}
        rows.append(failed_row(key, trial))
    return Analysis({"rates": rows}, analysis.failure_findings([("The target", t) for t in trials]))


def _row(series: Series, base: Series | None, unfair: bool) -> Row:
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
        "episodes_per_s": geometric_metric((t.episodes / t.seconds for t in timings), "episodes/s"),
        "speedup": metric(speedup, "x") if speedup else Metric(None, unit="x"),
        "step_p50_ms": geometric_metric((t.step_p50_s for t in timings), "ms", 1000),
        "step_p99_ms": geometric_metric((t.step_p99_s for t in timings), "ms", 1000),
        "reset_ms": geometric_metric((t.reset_s for t in timings), "ms", 1000),
        "episode_p50_s": geometric_metric((t.episode_p50_s for t in timings), "s"),
        "cores_busy": geometric_metric((t.cores_busy for t in timings), "cores"),
        "memory_mb": geometric_metric((t.memory_mb for t in timings), "MB"),
        "warm_up_s": geometric_metric((t.warm_up.seconds for t in timings), "s"),
    }
    if series.total("agent_steps"):
        agent_rates = (t.agent_steps / t.seconds for t in timings)
        metrics["agent_steps_per_s"] = geometric_metric(agent_rates, "steps/s")
    if any(t.choosing_s for t in timings):
        name = "policy_share" if series.case.play.has_policy else "mask_share"
        metrics[name] = series.choosing_share
    continuous = any(t.pacing == "continuous" for t in timings)
    labels = {"ceiling": series.backend.independent, "unfair": unfair, "unbroken": continuous}
    return Row(series.key, metrics=metrics, labels=analysis.labels_where(labels))


def _unfair(unfair: dict[Series, list[str]]) -> list[Finding]:
    by_differences: dict[str, list[str]] = {}
    for series, differences in unfair.items():
        by_differences.setdefault("; ".join(differences), []).append(series.case.label)
    messages = (
        f"The loop and {listed(labels)} do different work: {differences}. "
        "That speedup is not like for like, so it is not recommended."
        for differences, labels in by_differences.items()
    )
    return [Finding(codes.UNFAIR, "warning", message) for message in messages]


def _capacity(all_series: list[Series]) -> list[Finding]:
    failures = [(each.case.workers, each.failed.failure) for each in all_series if each.failed]
    refused = {asked: fault.accepted for asked, fault in failures if fault and fault.accepted}
    if not refused:
        return []
    refusals = ", ".join(f"{asked - took} of {asked}" for asked, took in refused.items())
    message = (
        f"The server has room for {max(refused.values())} of our sessions at once; it refused "
        f"{refusals}. Refusals are not counted as work. Raise its max_concurrent_envs, or run "
        "more servers."
    )
    return [Finding(codes.CAPACITY, "warning", message)]
