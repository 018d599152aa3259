"""Checks for growth of memory, descriptors, threads and step time, and finds when it happens."""

from contextlib import ExitStack, suppress
from typing import NamedTuple

from envmeter.model import codes
from envmeter.model.figures import counted, duration, number
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check import growth
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.cycles import Speed
from envmeter.studies.check.growth import Reading
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import ON_A_SERVER, Result, Results

CHECKS = (*growth.RESOURCES, "speed")
MAX_SLOWDOWN, CONFIRMATIONS = 1.5, 4
STRETCH_S = 0.1
"""Where episodes are too long to play several, a cycle is this many seconds of steps."""
STEPS_SHARE = 0.3
"""Steps are to blame if episodes that are reset before their end still show this much of a leak."""

_CODES = {
    "memory": codes.MEMORY_LEAK,
    "descriptors": codes.DESCRIPTOR_LEAK,
    "threads": codes.THREAD_LEAK,
}
_SUBJECTS = {
    "memory": "Memory grows",
    "descriptors": "Open descriptors grow",
    "threads": "Threads grow",
}


class _Leak(NamedTuple):
    per: str
    size: float
    last: Reading
    per_cycle: float


def run(context: CheckContext) -> Results:
    if context.is_served:
        return dict.fromkeys(CHECKS, ON_A_SERVER)
    free_mb = context.machine.available_mb
    context.record_episodes()
    with context.fresh() as worker:
        context.workers.settle()
        longest_s = context.allowance_s / (growth.LEAST_CYCLES + 2)
        first = worker.call(CheckProbe.first_cycle, longest_s, context.patience)
        steps = None if first.ended else max(1, round(STRETCH_S * first.steps / first.seconds))
        early = worker.call(CheckProbe.speed)
        by_reset = growth.watch(worker, 0, free_mb, context.allowance_s)
        resets = counted(by_reset[-1].cycles, "reset")
        slowdown = _slowdown(context, worker, early, resets)
        leaks = {
            name: _Leak("reset", size, by_reset[-1], size)
            for name, size in growth.leaks_in(by_reset).items()
        }
        if not leaks:  # Nothing has leaked, so the worker can be reused.
            in_play = growth.watch(worker, steps, free_mb, context.allowance_s)
            steps_taken = counted(in_play[-1].steps, "step")
            slowdown = slowdown or _slowdown(context, worker, early, steps_taken)
    if leaks:
        with context.fresh() as worker:
            in_play = growth.watch(worker, steps, free_mb, context.allowance_s)
    later = {name: size for name, size in growth.leaks_in(in_play).items() if name not in leaks}
    leaks |= _attributed(context, later, in_play[-1], ends=first.ended)

    whole = first.ended and in_play[-1].cycles >= growth.LEAST_CYCLES
    no_leak = Result(evidence=f"{resets} and {in_play[-1].steps:,} steps", cut_short=not whole)
    results = {name: _result(name, leak, free_mb) for name, leak in leaks.items()}
    return dict.fromkeys(CHECKS, no_leak) | results | ({"speed": slowdown} if slowdown else {})


def _attributed(
    context: CheckContext, per_episode: dict[str, float], last: Reading, *, ends: bool
) -> dict[str, _Leak]:
    """Attribute each leak to steps or to episode ends, by playing episodes one step short."""
    mean_steps = max(last.steps / last.cycles, 1)
    by_step = dict(per_episode)
    if per_episode and ends:
        with context.fresh() as worker:
            short = max(last.shortest - 1, 0)
            readings = growth.watch(
                worker, short, context.machine.available_mb, context.allowance_s
            )
        # A leak by step is smaller in shorter episodes.
        expected = STEPS_SHARE * short / mean_steps
        in_short_episodes = growth.leaks_in(readings)
        by_step = {
            name: size
            for name, size in per_episode.items()
            if in_short_episodes.get(name, 0) > expected * size
        }
    return {
        name: _Leak("step", size / mean_steps, last, size)
        if name in by_step
        else _Leak("episode, at its end", size, last, size)
        for name, size in per_episode.items()
    }


def _result(resource: str, leak: _Leak, free_mb: float) -> Result:
    size = f"{number(leak.size * 1024)} KB" if resource == "memory" else number(leak.size, 2)
    extent = (
        counted(leak.last.cycles, "reset")
        if leak.per == "reset"
        else counted(leak.last.steps, "step")
    )
    evidence = (
        f"{_SUBJECTS[resource]} by {size} per {leak.per}, with no sign of stopping after {extent}."
    )
    if resource == "memory":
        until = duration(free_mb / leak.per_cycle * leak.last.seconds / leak.last.cycles)
        evidence += f" At this pace, the free memory runs out in {until}."
    return Result(_CODES[resource], evidence)


def _slowdown(context: CheckContext, used: LocalWorker, early: Speed, after: str) -> Result | None:
    """A busy machine slows steps too, so a suspect is timed in turns with a new instance."""
    if not _is_slower(early, late := used.call(CheckProbe.speed)):
        return None
    with ExitStack() as held:
        new = None
        if context.discovery.most_at_once(2, context.machine.available_mb) > 1:
            with suppress(WorkerFailed):
                new = held.enter_context(context.fresh())
        for _ in range(CONFIRMATIONS):
            beside = new.call(CheckProbe.speed) if new else early
            late = min(late, used.call(CheckProbe.speed), key=lambda speed: speed.step_s)
            if not _is_slower(early, late) or late.step_s <= MAX_SLOWDOWN * beside.step_s:
                return None
    times = f"{duration(early.step_s)} at first, and {duration(late.step_s)}"
    return Result(codes.SLOWDOWN, f"A step took {times} after {after}.")


def _is_slower(early: Speed, late: Speed) -> bool:
    """The machine's own speed drifts, so the step must also have slowed against plain Python."""
    slower = late.step_s / early.step_s
    return min(slower, slower * early.reference_s / late.reference_s) > MAX_SLOWDOWN
