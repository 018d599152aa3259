"""Explains poor scaling from evidence: the GIL, messaging, reset stalls and too many threads."""

from envmeter.engine.analysis import listed
from envmeter.engine.timing.series import Series
from envmeter.model import Code, Finding, Machine, codes
from envmeter.model.figures import duration, number, percent
from envmeter.model.machine import THREAD_VARIABLES

NOTABLE_SHARE = 0.25
SLOW_RESET_STEPS = 5
LOCKSTEP = ("sync", "async", "shared")


def explain(timed: list[Series], base: Series | None, machine: Machine) -> list[Finding]:
    findings = _oversubscribed(timed, machine) + _peaks(timed)
    if base and base.case.backend == "loop":
        findings += _reset_stall(timed, base) + _gil(timed, base, machine)
        findings += _messaging(timed, base, machine)
    return findings


def _oversubscribed(timed: list[Series], machine: Machine) -> list[Finding]:
    def expected(series: Series) -> int:
        return series.case.envs + 1 if series.backend.process_per_env else series.case.workers

    cores = machine.usable_cores
    local = [each for each in timed if each.case.backend != "sessions" and not each.backend.remote]
    busy = {each: each.median(lambda t: t.usage.busy_threads) for each in local}
    excess = [s for s in local if not s.backend.own_code and busy[s] > max(cores, expected(s))]
    if excess:
        worst = max(excess, key=lambda each: busy[each])
        message = (
            f"{worst.case.label} kept {busy[worst]:.0f} threads busy on {cores:g} usable cores, "
            "because a library in the environment starts threads of its own. Set "
            f"{' '.join(f'{name}=1' for name in THREAD_VARIABLES[:3])} and measure again."
        )
        return [Finding(codes.OVERSUBSCRIBED, "warning", message, worst.key)]
    saturated = [each for each in local if each.median(lambda t: t.cores_busy) > 0.85 * cores]
    in_processes = [each.case for each in saturated if each.backend.workers_are == "processes"]
    crowded = [case.label for case in in_processes if case.workers > cores + 0.5]
    message = (
        f"{listed(crowded)} ran more busy workers than the {cores:g} usable cores. "
        "Past that, workers add memory and latency, not speed."
    )
    return [Finding(codes.OVERSUBSCRIBED, "info", message)] if crowded else []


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
    reset_s, step_s = base.median(lambda t: t.reset_s), base.median(lambda t: t.step_p50_s)
    lockstep = [s for s in timed if s.case.backend in LOCKSTEP and s.case.envs > 1]
    if reset_s < SLOW_RESET_STEPS * step_s or not lockstep:
        return []
    worst = max(lockstep, key=lambda each: _stall_share(each, base))
    if (share := _stall_share(worst, base)) < NOTABLE_SHARE:
        return []
    message = (
        f"{worst.case.label} loses {percent(share)} of its time to resets: one takes "
        f"{duration(reset_s)} against {duration(step_s)} for a step, and the whole batch waits for "
        "it. Make reset cheaper, or use workers that do not step in lockstep."
    )
    return [Finding(codes.RESET_STALL, "warning", message, worst.key)]


def _gil(timed: list[Series], base: Series, machine: Machine) -> list[Finding]:
    if machine.usable_cores < 1.5 or base.median(lambda t: t.cores_busy) < 0.8:
        return []
    threaded = [each for each in timed if each.case.backend == "threads" and each.case.workers > 1]
    best = max(threaded, key=lambda each: each.rate.value, default=None)
    ratio = best and best.speedup_over(base)
    if not best or not ratio or ratio.value > 1.2:
        return []
    if (busy := best.median(lambda t: t.cores_busy)) > 1.5:
        return []
    message = (
        f"{best.case.label} kept {number(busy, 2)} cores busy and ran at {number(ratio.value, 2)} "
        "times the loop: the step holds the GIL. Use processes."
    )
    return [Finding(Code("gil-bound"), "info", message, best.key)]


def _messaging(timed: list[Series], base: Series, machine: Machine) -> list[Finding]:
    piped = [s for s in timed if s.backend.process_per_env and not s.case.play.has_policy]
    if not piped:
        return []
    best = max(piped, key=lambda each: each.rate.value)
    # An environment that only waits needs no core of its own.
    load = best.case.envs * base.median(lambda t: t.cores_busy) / machine.usable_cores
    ideal_s = base.median(lambda t: t.step_p50_s) * max(1.0, load)
    real_s = best.median(lambda t: t.step_p50_s)
    if real_s * (1 - NOTABLE_SHARE) <= ideal_s:
        return []
    parent = best.median(lambda t: t.usage.lead_cpu_s / t.seconds)
    child = (best.median(lambda t: t.cores_busy) - parent) / best.case.envs
    busiest = "The parent is the busy one" if parent > child else "The children are the busy ones"
    message = (
        f"{best.case.label} takes {duration(real_s)} a batch, of which the steps need "
        f"{duration(ideal_s)}; the other {percent(1 - ideal_s / real_s)} is messaging. {busiest}: "
        f"{number(parent, 2)} cores for the parent, {number(child, 2)} for each child. "
        "It pays off only with slower steps or smaller observations."
    )
    return [Finding(Code("messaging"), "info", message, best.key)]


def _peaks(timed: list[Series]) -> list[Finding]:
    findings = []
    for backend in dict.fromkeys(each.case.backend for each in timed):
        curve = [each for each in timed if each.case.backend == backend]
        peak, last = max(curve, key=lambda each: each.rate.value), curve[-1]
        ratio = last.speedup_over(peak)
        if len(curve) > 2 and ratio and ratio.value < 0.9 and ratio.excludes(1):
            message = (
                f"{backend} peaks at {peak.case.label}; {last.case.label} is "
                f"{percent(1 - ratio.value)} slower. Do not scale it further."
            )
            findings.append(Finding(Code("peak"), "info", message, peak.key))
    return findings
