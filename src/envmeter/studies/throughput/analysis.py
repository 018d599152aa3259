"""The `rates` table, and the findings that go with it."""

from envmeter.engine.analysis import (
    Analysis,
    Samples,
    failed_row,
    failure_findings,
    geometric_metric,
    labels_where,
    listed,
    metric,
)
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
    discovery, everything = discoveries[None], collect(record, discoveries)
    timed = [each for each in everything if not each.failed]
    base = next((each for each in timed if _is_baseline(each)), None)
    unfair = {
        each: differences
        for each in timed
        if base and each.backend.may_differ() and (differences := each.differences_from(base))
    }
    machine = record.header.machine
    findings = [
        *advice.recommend([each for each in timed if each not in unfair], base),
        *failure_findings([(each.case.label, each.failed) for each in everything if each.failed]),
        *_unfair(unfair),
        *_capacity(everything),
        *single_instance(discovery),
        *scaling.explain(timed, base, machine),
        *caveats.of(timed, machine),
    ]
    packages = dict(discovery.identity.packages or {})
    for each in timed:
        packages |= each.first.built.packages or {}
    rows = [_row(each, base, each in unfair) for each in everything]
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
    return Analysis({"rates": rows}, failure_findings([("The target", each) for each in trials]))


def _row(series: Series, base: Series | None, unfair: bool) -> Row:
    if trial := series.failed:
        assert trial.failure is not None
        if (accepted := trial.failure.accepted) is None:
            return failed_row(series.key, trial)
        counts = {"sessions_accepted": accepted, "refusals": series.case.workers - accepted}
        return Row(series.key, trial.status, {k: Metric(v) for k, v in counts.items()}, trial.error)

    timings, skip = series.timings, series.work.frame_skip
    speedup = base and series.against(base)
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
        metrics["agent_steps_per_s"] = geometric_metric(
            (t.agent_steps / t.seconds for t in timings), "steps/s"
        )
    if any(t.choosing_s for t in timings):
        name = "policy_share" if series.case.play.has_policy else "mask_share"
        metrics[name] = series.choosing_share
    labels = {
        "ceiling": series.backend.independent,
        "unfair": unfair,
        "unbroken": any(t.pacing == "continuous" for t in timings),
    }
    return Row(series.key, metrics=metrics, labels=labels_where(labels))


def _unfair(unfair: dict[Series, list[str]]) -> list[Finding]:
    by_differences: dict[str, list[str]] = {}
    for series, differences in unfair.items():
        by_differences.setdefault("; ".join(differences), []).append(series.case.label)
    return [
        Finding(
            codes.UNFAIR,
            "warning",
            f"The loop and {listed(labels)} do different work: {differences}. "
            "That speedup is not like for like, so it is not recommended.",
        )
        for differences, labels in by_differences.items()
    ]


def _capacity(everything: list[Series]) -> list[Finding]:
    refused = {
        each.case.workers: accepted
        for each in everything
        if each.failed and each.failed.failure and (accepted := each.failed.failure.accepted)
    }
    if not refused:
        return []
    refusals = ", ".join(f"{asked - took} of {asked}" for asked, took in refused.items())
    message = (
        f"The server has room for {max(refused.values())} of our sessions at once; it refused "
        f"{refusals}. Refusals are not counted as work. Raise its max_concurrent_envs, or run "
        "more servers."
    )
    return [Finding(codes.CAPACITY, "warning", message)]
