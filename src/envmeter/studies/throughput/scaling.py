"""Explains poor scaling from evidence: the GIL, serial vectors, threads and garbage collection."""

from envmeter.engine.analysis import listed
from envmeter.engine.gc_pauses import gc_pauses
from envmeter.engine.timing.series import Series
from envmeter.model import Code, Finding, Machine, codes
from envmeter.model.figures import number, percent
from envmeter.model.machine import THREAD_VARIABLES
from envmeter.studies.throughput import lockstep

SERIAL_SPEEDUP = (0.7, 1.3)


def explain(timed: list[Series], base: Series | None, machine: Machine) -> list[Finding]:
    findings = _oversubscribed(timed, machine) + _peaks(timed)
    if base and base.case.backend == "loop":
        findings += lockstep.explain(timed, base, machine) + _gil_bound(timed, base, machine)
    if timed:
        shown = base or timed[0]
        findings += _serial_vector(timed, base, machine)
        findings += gc_pauses(
            sum(t.gc_s for t in shown.timings)
            / sum(t.running_s or t.seconds for t in shown.timings)
        )
    return findings


def _serial_vector(timed: list[Series], base: Series | None, machine: Machine) -> list[Finding]:
    """Warn if the target is a vector that steps serially, judging by its class or its speedup."""
    identity = timed[0].discovery.identity
    evidence = "it steps its environments one after the other" if identity.serial else None
    largest = max(
        (series for series in timed if series.case.backend == "native"),
        key=lambda series: series.case.envs,
        default=None,
    )
    if not evidence and identity.vector and base and largest and largest.case.envs >= 4:
        ratio, (least, most) = largest.speedup_over(base), SERIAL_SPEEDUP
        # A vector of processes also gains nothing on a busy machine, or with a very cheap step.
        has_helpers = largest.median(lambda t: t.usage.cpu_s > 1.2 * t.usage.lead_cpu_s) > 0.5
        is_on_one_core = largest.median(lambda t: t.cores_busy) < 1.2 and not has_helpers
        if ratio and least < ratio.value < most and is_on_one_core:
            evidence = (
                f"{largest.case.envs} environments give {number(ratio.value, 2)} times the steps "
                "of one, on one core"
            )
    if not evidence or machine.usable_cores < 1.5:
        return []
    drop_in = "SharedVecEnv" if identity.adapter == "sb3" else "SharedVectorEnv"
    message = (
        f"The target is a vector, but a serial one: {evidence}. envmeter.{drop_in} would use all "
        "the cores. To measure that, name one of its environments as the target."
    )
    return [Finding(Code("serial-vector"), "warning", message, headline=True)]


def _oversubscribed(timed: list[Series], machine: Machine) -> list[Finding]:
    """Report cases that keep more threads or workers busy than there are cores."""

    def expected(series: Series) -> int:
        backend, case = series.backend, series.case
        return backend.processes(case) if backend.has_children else case.workers

    def busy_threads(series: Series) -> float:
        """Leave out the main threads of the environment's own processes, which it waits for."""
        own_processes = max(series.median(lambda t: t.usage.busy_processes) - expected(series), 0)
        return series.median(lambda t: t.usage.busy_threads) - own_processes

    cores = machine.usable_cores
    local = [
        series
        for series in timed
        if series.case.backend != "sessions" and not series.backend.remote
    ]
    busy = {series: busy_threads(series) for series in local}
    plain_code = [
        series
        for series in local
        if not (series.backend.own_code or series.discovery.identity.compiled)
    ]
    excess = [series for series in plain_code if busy[series] > max(cores, expected(series))]
    if excess:
        worst = max(excess, key=lambda series: busy[series])
        message = (
            f"{worst.case.label} kept {busy[worst]:.0f} threads busy on {cores:g} usable cores, "
            "because a library in the environment starts threads of its own. "
            f"{_how_to_limit_threads(worst, machine)}"
        )
        return [Finding(codes.OVERSUBSCRIBED, "warning", message, worst.key)]
    saturated = [series for series in local if series.median(lambda t: t.cores_busy) > 0.85 * cores]
    in_processes = [
        series.case for series in saturated if series.backend.workers_are == "processes"
    ]
    crowded = [case.label for case in in_processes if case.workers > cores + 0.5]
    message = (
        f"{listed(crowded)} ran more busy workers than the {cores:g} usable cores. "
        "Past that, workers add memory and latency, not speed."
    )
    return [Finding(codes.OVERSUBSCRIBED, "info", message)] if crowded else []


def _how_to_limit_threads(series: Series, machine: Machine) -> str:
    """Advise the usual variables, unless the case ran with them already."""
    usual = THREAD_VARIABLES[:3]
    given = {name: machine.thread_variables.get(name) for name in usual}
    is_limited_by_vector = series.case.backend == "shared" and not any(given.values())
    if (unlimited := [name for name in usual if given[name] != "1"]) and not is_limited_by_vector:
        return f"Set {' '.join(f'{name}=1' for name in unlimited)} and measure again."
    return (
        f"It does so although {usual[0]} and the like limit them already. Look for that library's "
        "own setting, such as cv2.setNumThreads(1) or the size of a thread pool."
    )


def _gil_bound(timed: list[Series], base: Series, machine: Machine) -> list[Finding]:
    """Report if threads give no speedup because the step holds the GIL."""
    if machine.usable_cores < 1.5 or base.median(lambda t: t.cores_busy) < 0.8:
        return []
    threaded = [
        series for series in timed if series.case.backend == "threads" and series.case.workers > 1
    ]
    best = max(threaded, key=lambda series: series.rate.value, default=None)
    ratio = best and best.speedup_over(base)
    if not best or not ratio or ratio.value > 1.2:
        return []
    if (busy := best.median(lambda t: t.cores_busy)) > 1.5:
        return []
    message = (
        f"{best.case.label} kept {number(busy, 2)} cores busy and ran at {number(ratio.value, 2)} "
        "times the loop: the step holds the GIL. Use processes."
    )
    return [Finding(codes.GIL_BOUND, "info", message, best.key)]


def _peaks(timed: list[Series]) -> list[Finding]:
    """Report each backend whose largest size is clearly slower than its best."""
    findings = []
    for backend in dict.fromkeys(series.case.backend for series in timed):
        curve = [series for series in timed if series.case.backend == backend]
        peak, last = max(curve, key=lambda series: series.rate.value), curve[-1]
        ratio = last.speedup_over(peak)
        if len(curve) > 2 and ratio and ratio.value < 0.9 and ratio.excludes(1):
            message = (
                f"{backend} peaks at {peak.case.label}; {last.case.label} is "
                f"{percent(1 - ratio.value)} slower. Do not scale it further."
            )
            findings.append(Finding(Code("peak"), "info", message, peak.key))
    return findings
