"""Explains what a vector's batch waits for: a reset, its slowest environment, or messages."""

from statistics import fmean

from envmeter.engine.timing.series import Series
from envmeter.model import Finding, Machine, codes
from envmeter.model.figures import duration, number, percent

NOTABLE_SHARE = 0.25
SLOW_RESET_STEPS = 5
UNEVEN = 1.5
"""Steps are uneven if the slowest of a batch takes this many times their mean."""
WAKE_UP_S = 0.0005
LOCKSTEP = ("sync", "async", "shared")


def explain(timed: list[Series], base: Series, machine: Machine) -> list[Finding]:
    piped = [
        series
        for series in timed
        if series.backend.process_per_env and not series.case.play.has_policy
    ]
    best = max(piped, key=lambda series: series.rate.value, default=None)
    findings = _reset_stall(timed, base)
    if best:
        steps = sorted(step_s for timing in base.timings for step_s in timing.step_times)
        # An environment that only waits needs no core of its own.
        load = best.case.envs * base.median(lambda t: t.cores_busy) / machine.usable_cores
        findings += _stragglers(best, base, steps, load) + _messaging(best, base, steps, load)
    return findings


def slowest_of(count: int, ordered: list[float]) -> float:
    """Return the expected maximum of `count` draws from the sorted samples."""
    size = len(ordered)
    return sum(
        sample * (((rank + 1) / size) ** count - (rank / size) ** count)
        for rank, sample in enumerate(ordered)
    )


def _stall_share(series: Series, base: Series) -> float:
    """Estimate the share lost to resets: the lesser of their cost and the time outside steps."""
    reset_s = base.median(lambda t: t.reset_s)
    return series.median(
        lambda t: min(
            t.episodes * reset_s / t.seconds,
            1 - (t.calls * (t.step_p50_s or 0) + t.choosing_s) / t.seconds,
        )
    )


def _reset_stall(timed: list[Series], base: Series) -> list[Finding]:
    """Warn if a vector loses much of its time because the whole batch waits for one reset."""
    reset_s, step_s = base.median(lambda t: t.reset_s), base.median(lambda t: t.step_p50_s)
    lockstep = [
        series for series in timed if series.case.backend in LOCKSTEP and series.case.envs > 1
    ]
    if not step_s or reset_s < SLOW_RESET_STEPS * step_s or not lockstep:
        return []
    worst = max(lockstep, key=lambda series: _stall_share(series, base))
    if (share := _stall_share(worst, base)) < NOTABLE_SHARE:
        return []
    message = (
        f"{worst.case.label} loses {percent(share)} of its time to resets: one takes "
        f"{duration(reset_s)} against {duration(step_s)} for a step, and the whole batch waits for "
        "it. Make reset cheaper, or use workers that do not step in lockstep."
    )
    return [Finding(codes.RESET_STALL, "warning", message, worst.key)]


def _most_messaging_s(vector: Series) -> float:
    """Return an upper bound on the time that messages add to one batch.

    Messages cost CPU time and wake-ups, so they cannot explain a batch that sleeps.
    """
    return (
        vector.median(lambda t: t.cores_busy * t.seconds / t.calls) + WAKE_UP_S * vector.case.envs
    )


def _stragglers(vector: Series, base: Series, steps: list[float], load: float) -> list[Finding]:
    """Warn if a vector loses much of its time waiting for its slowest environment.

    `steps` holds the loop's step times, sorted. `load` is the cores needed per usable core.
    """
    if not steps or (slowest_s := slowest_of(vector.case.envs, steps)) < UNEVEN * fmean(steps):
        return []
    step_s, batch_s = (
        sum(t.seconds for t in series.timings) / series.total("calls") for series in (base, vector)
    )
    # Take the larger of what the loop's steps predict and what messages cannot explain.
    slowest_s = max(min(slowest_s, batch_s), batch_s - _most_messaging_s(vector))
    if (share := (slowest_s - step_s * max(1.0, load)) / batch_s) < NOTABLE_SHARE:
        return []
    message = (
        f"{vector.case.label} loses {percent(share)} of its time waiting for its slowest "
        f"environment: a step takes {duration(step_s)} on average, but the slowest of "
        f"{vector.case.envs} takes {duration(slowest_s)}. Even out the steps, or use workers that "
        "do not step in lockstep."
    )
    return [Finding(codes.STRAGGLERS, "warning", message, vector.key)]


def _messaging(best: Series, base: Series, steps: list[float], load: float) -> list[Finding]:
    """Report if messages between processes take much of a batch's time."""
    ideal_s = base.median(lambda t: t.step_p50_s) * max(1.0, load)
    if steps:  # The median batch waits for a step from higher up in the distribution.
        ideal_s = max(ideal_s, steps[int(len(steps) * 0.5 ** (1 / best.case.envs))])
    real_s = best.median(lambda t: t.step_p50_s)
    if not ideal_s or not NOTABLE_SHARE * real_s < real_s - ideal_s <= _most_messaging_s(best):
        return []
    parent = best.median(lambda t: t.usage.lead_cpu_s / (t.running_s or t.seconds))
    child = (best.median(lambda t: t.cores_busy) - parent) / best.case.envs
    busiest = "The parent is the busy one" if parent > child else "The children are the busy ones"
    message = (
        f"{best.case.label} takes {duration(real_s)} a batch, of which the steps need "
        f"{duration(ideal_s)}; the other {percent(1 - ideal_s / real_s)} is messaging. {busiest}: "
        f"{number(parent, 2)} cores for the parent, {number(child, 2)} for each child. "
        "The backend `shared` sends far fewer messages."
    )
    return [Finding(codes.MESSAGING, "info", message, best.key)]
