"""Builds the `load` table, and says how many sessions the target carries."""

import math

from envmeter import stats
from envmeter.engine.analysis import Analysis, Samples, failed_row, failure_findings, labels_where
from envmeter.model import Finding, Metric, Record, Row, Severity, Trial, codes, decode
from envmeter.model.figures import counted, duration, percent, with_margin
from envmeter.studies.load import causes, search
from envmeter.studies.load.options import Options
from envmeter.studies.load.results import ALONE, LEVEL, SUBJECT, Level, Subject, Times

FEWEST_FOR_P99 = 100


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    trials = sorted(record.of(LEVEL), key=lambda trial: trial.case.workers)
    failed = [trial for trial in (*record.of(ALONE), *trials) if trial.failure]
    findings = failure_findings([(counted(t.case.workers, "session"), t) for t in failed])
    if not (first := next((trial for trial in record.of(ALONE) if trial.data), None)):
        failed_rows = [failed_row({"sessions": 1}, trial) for trial in failed]
        return Analysis({"load": failed_rows}, findings)
    alone, subject = decode(Level, first.data), decode(Subject, record.of(SUBJECT)[0].data)
    levels = {trial.case.workers: decode(Level, trial.data) for trial in trials if trial.data}
    rows = [
        _row(trial, levels.get(trial.case.workers), alone, options, subject) for trial in trials
    ]
    measured = {count: level for count, level in levels.items() if level.steps.count}
    limit = max((t.failure.accepted or 0 for t in failed if t.failure), default=0)
    findings = [
        *_headline_findings(
            levels if options.p99_ms else measured, options, bool(failed), alone, subject
        ),
        *_session_limit(limit),
        *causes.findings(levels, alone, subject.served),
        *_partial_findings(levels, options),
        *findings,
        _method_finding(options, subject, alone),
    ]
    rates = {count: list(level.step_rates) for count, level in measured.items()}
    samples = [Samples({"sessions": n}, r, "steps/s", "rate") for n, r in rates.items() if all(r)]
    return Analysis({"load": rows}, findings, subject.packages, samples, subject.work)


def _row(
    trial: Trial, level: Level | None, alone: Level, options: Options, subject: Subject
) -> Row:
    key = {"sessions": trial.case.workers}
    if level is None:
        return failed_row(key, trial)
    metrics = {
        "steps_per_s": _rate(level.step_rates, "steps/s"),
        "episodes_per_s": _rate(level.episode_rates, "episodes/s"),
        "step_p50_ms": Metric(_ms(level.steps.p50), unit="ms"),
        "step_p99_ms": _p99(level.steps),
        "reset_p50_ms": Metric(_ms(level.resets.p50), unit="ms"),
        "reset_p99_ms": _p99(level.resets),
        "error_share": Metric(level.error_share, unit="share"),
        "group_wait_share": Metric(level.group_wait_share, unit="share"),
        "steps": Metric(level.steps.count),
        "client_cores": Metric(level.client_cores, unit="cores"),
        "client_mb": Metric(level.memory_mb, unit="MB"),
    }
    if level.policy_share is not None:
        metrics["policy_share"] = Metric(level.policy_share, unit="share")
    if not level.steps.count:
        reason = level.first_error or "no step fell due in the window: raise --duration"
        return Row(key, "failed" if level.first_error else "unsupported", metrics, reason)
    client_bound = trial.case.workers > 1 and causes.is_client_bound(level, alone, subject.served)
    labels = labels_where({search.verdict(level): options.p99_ms, "client-bound": client_bound})
    return Row(key, metrics=metrics, labels=labels)


def _rate(parts: tuple[float, ...], unit: str) -> Metric:
    if not any(parts):
        return Metric(None, unit=unit)
    value, low, high = stats.mean(parts)
    return Metric(value, low and max(low, 0.0), high, unit)


def _p99(times: Times) -> Metric:
    return Metric(_ms(times.p99), _ms(times.p99_low), _ms(times.p99_high), "ms")


def _ms(seconds: float | None) -> float | None:
    return None if seconds is None else 1000 * seconds


def _describe_level(level: Level) -> str:
    rate = with_margin(_rate(level.step_rates, "steps/s"), "steps/s")
    sample_size = f"{counted(level.steps.count, 'step')} and {counted(level.episodes, 'episode')}"
    split = ""
    if share := level.policy_share:
        split = f"; the policy takes {percent(share)} of the time, and the environment the rest"
    return f"{rate}, with p99 at {duration(level.steps.p99 or 0.0)}, over {sample_size}{split}"


def _headline_findings(
    levels: dict[int, Level], options: Options, stopped: bool, alone: Level, subject: Subject
) -> list[Finding]:
    """State the highest rate or, with --p99-ms, the most sessions that keep p99 within it."""
    if not levels:
        return []
    if not options.p99_ms:
        count = max(levels, key=lambda sessions: sum(levels[sessions].step_rates))
        message = (
            f"The highest rate is at {counted(count, 'session')}: {_describe_level(levels[count])}."
        )
        return [Finding(codes.VERDICT, "info", message, {"sessions": count}, headline=True)]
    verdicts = {count: search.verdict(level) for count, level in levels.items()}
    over = min((count for count in levels if verdicts[count] == "over"), default=math.inf)
    within = [count for count in levels if verdicts[count] == "within" and count < over]
    bound, best = f"{options.p99_ms:g} ms", max(within, default=0)
    if best:
        lead = f"It carries {counted(best, 'session')} with p99 within {bound}"
        sentences = [f"{lead}: {_describe_level(levels[best])}."]
    else:
        sentences = [f"No load was shown to keep p99 within {bound}."]
    if undecided := [count for count in levels if best < count < over]:
        sentences.append(f"Up to {max(undecided):,}, the steps were too few or too near to tell.")
    if over < math.inf:
        client_bound = causes.is_client_bound(levels[int(over)], alone, subject.served) and over > 1
        whose = ", though there our own client was the limit" if client_bound else ""
        sentences.append(f"At {over:,} it is over{whose}.")
    elif not stopped:
        sentences.append("No load was over, so it may carry more: raise --sessions.")
    severity: Severity = "info" if best else "error" if over == min(levels) == 1 else "warning"
    case = {"sessions": best} if best else None
    return [Finding(codes.CAPACITY, severity, " ".join(sentences), case, headline=True)]


def _session_limit(limit: int) -> list[Finding]:
    message = (
        f"The server has a session limit: it took {limit:,} of ours, and refused the next. Raise "
        "its max_concurrent_envs, or run more servers."
    )
    case = {"sessions": limit}
    return [Finding(codes.CAPACITY, "warning", message, case, headline=True)] if limit else []


def _partial_findings(levels: dict[int, Level], options: Options) -> list[Finding]:
    """Warn of what the window was too short to measure."""
    gaps = []
    if unsettled := [count for count, level in levels.items() if not level.settled]:
        gaps.append(
            f"at {counted(max(unsettled), 'session')}, most had not made two steps by the window"
        )
    few = {n: level for n, level in levels.items() if 0 < level.steps.count < FEWEST_FOR_P99}
    if few and not options.p99_ms:
        count = max(few)
        steps = counted(few[count].steps.count, "step")
        gaps.append(f"at {counted(count, 'session')}, p99 is only the slowest of {steps}")
    if levels and not any(level.episodes for level in levels.values()):
        gaps.append("no episode ended, so last steps and resets are not in the figures")
    message = f"Partial: {'; '.join(gaps)}. Raise --duration."
    return [Finding(codes.PARTIAL, "warning", message)] if gaps else []


def _method_finding(options: Options, subject: Subject, alone: Level) -> Finding:
    median, *tail = options.think or (0.0,)
    thinking = f"for {duration(median)}"
    thinking += "".join(f", with p99 at {duration(p99_s)}," for p99_s in tail)
    sentences = [
        f"Sessions thought {thinking} before each step."
        if median
        else "The model was asked before each step."
        if options.model
        else "No thinking time was added, so sessions call more often than a model's: set --think.",
        "Each call is timed from when it was due.",
    ]
    if alone.steps.p50:
        sentences.append(f"Alone, the median step takes {duration(alone.steps.p50)}.")
    if not subject.served:
        sentences.append("The instances ran in one process, as in a server, with no messages.")
    return Finding(codes.METHOD, "info", " ".join([*sentences, subject.note or ""]).strip())
