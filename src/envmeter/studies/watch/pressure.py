"""Finds a run that has more threads than free cores, or whose memory keeps growing."""

from itertools import pairwise

from envmeter.model import Code, Finding, Machine, codes
from envmeter.model.figures import counted, duration, number
from envmeter.studies.watch.results import Reading, Run

LEAST_S, WINDOWS, LEAST_GROWTH_MB = 3.0, 4, 30.0
SLACK_CORES = 0.4
"""So much of a core may be missing, to envmeter or the system, before threads count as too many."""


def oversubscribed(run: Run, machine: Machine, advice: str) -> list[Finding]:
    """Warn if pools of threads that were seen at work are larger than the free cores."""
    last, readings = run.timeline[-1], _readings(run, run.timeline[-1].first_step)
    if len(readings) < 2 or run.other_steppers:
        return []
    idle = (readings[-1].idle_s - readings[0].idle_s) / (readings[-1].now - readings[0].now)
    own = (last.process_cpu_s + run.workers.process_cpu_s) / (last.now - last.first_step)
    free = min(idle + own, machine.usable_cores)
    # A native vector's threads are its own, and the trainer's pool rests while workers step.
    has_own_threads = not run.workers.calls and not any(
        site.is_single or site.inner_s for site in last.sites
    )
    if run.workers.pool_threads > free + SLACK_CORES:
        threads = f"The vector's workers run {run.workers.pool_threads} threads of PyTorch or NumPy"
    elif last.busy_pool_threads > free + SLACK_CORES and not has_own_threads:
        threads = f"The trainer runs {last.busy_pool_threads} threads of PyTorch or NumPy"
    else:
        return []
    cores = counted(round(machine.usable_cores), "core")
    if free < machine.usable_cores - SLACK_CORES:
        cores = f"{cores}, of which other processes left {free:.1f}"
    message = (
        f"{threads} on {cores}, so they wait for each other. Set OMP_NUM_THREADS=1, or call "
        f"torch.set_num_threads(1) if the script sets a number itself. {advice}"
    )
    return [Finding(codes.OVERSUBSCRIBED, "warning", message, headline=True)]


def memory_growth(run: Run, start: float, machine: Machine) -> list[Finding]:
    """Warn if the least memory in use rises in each quarter of the time since `start`.

    A buffer that was allocated whole becomes resident as it fills. That is no growth, so the
    reserved memory has to rise too.
    """
    readings = _readings(run, start)
    if len(readings) < 2 * WINDOWS or readings[-1].now - readings[0].now < LEAST_S:
        return []
    edges = [len(readings) * part // WINDOWS for part in range(WINDOWS + 1)]
    windows = [readings[first:end] for first, end in pairwise(edges)]
    lows = [min(window, key=lambda reading: reading.resident_mb) for window in windows]
    resident = [low.resident_mb for low in lows]
    reserved = [min(reading.reserved_mb for reading in window) for window in windows]
    growth_mb = resident[-1] - resident[1]
    if not _rises_steadily(resident) or reserved[-1] - reserved[1] < growth_mb / 2:
        return []
    rate = growth_mb / (lows[-1].now - lows[1].now)
    if (room_mb := readings[-1].available_mb) is None:
        room_mb = max(machine.available_mb - readings[-1].resident_mb, 0.0)
    message = (
        f"Memory grows by {number(60 * rate, 2)} MB a minute, and has reached "
        f"{number(readings[-1].resident_mb, 2)} MB. At that rate the free memory runs out in "
        f"{duration(room_mb / rate)}. Unless a buffer is still filling, look for a list that is "
        "never emptied, as of frames or of losses. `envmeter check` tests the environment alone."
    )
    return [Finding(Code("memory-growth"), "warning", message, headline=True)]


def _readings(run: Run, start: float) -> list[Reading]:
    """Return the readings from `start` until the training ended."""
    end = run.rollouts.end if run.rollouts else run.timeline[-1].now
    return [reading for reading in run.readings if start <= reading.now <= end]


def _rises_steadily(megabytes: list[float]) -> bool:
    growth = megabytes[-1] - megabytes[0]
    rises = [after - before for before, after in pairwise(megabytes)]
    return growth >= LEAST_GROWTH_MB and min(rises) >= growth / len(rises) / 2.5
