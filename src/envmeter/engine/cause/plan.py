"""Traces the lines of a side, or of both sides of a change, in processes that time nothing else."""

import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from envmeter.backends.registry import BACKENDS
from envmeter.engine import evidence
from envmeter.engine.cause.probe import TraceProbe
from envmeter.engine.cause.results import PROBE, Trace
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import sweep
from envmeter.engine.timing.parents import Parents
from envmeter.engine.timing.series import Series
from envmeter.model import Case
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.fork_parent import ForkParent
from envmeter.vector.limits import allowed_cpus

PASS_S = 0.01
"""The length of one pass without the tracer, which can make it ten times as long."""
MOST_PASSES, USUAL_S = 7, 0.6
LONG_EPISODE_S = 0.3
"""An episode this long is not played once more just to count its steps."""


def expected_seconds(discoveries: Iterable[Discovery], budget_s: float) -> float:
    """Return the seconds of the budget to reserve for `find`."""
    episodes = [
        discovery.first_episode.seconds for discovery in discoveries if discovery.first_episode
    ]
    return min(sum(episodes) + 2 * USUAL_S, evidence.patience_s(budget_s))


def find(
    context: Context,
    base: Series,
    new: Series,
    seed: int,
    key: object = None,
    parents: Parents | None = None,
) -> None:
    """Record a trace of the same steps on each side, scaled to the speeds that were timed."""
    if context.deadline.has_passed:
        return
    context.progress.stage("looking for the cause")
    sides = [
        (in_one_process(series.case, series.discovery), series.discovery) for series in (base, new)
    ]
    longest_s = evidence.patience_s(context.deadline.seconds)
    parent = None
    if parents and new.timings[-1].forked and parents.of(base.case) is parents.of(new.case):
        parent = parents.of(base.case)
    try:
        if any(series.first.why_alone for series in (base, new)):
            traces = [trace(context, [side], seed, longest_s, parent)[0] for side in sides]
        else:
            traces = trace(context, sides, seed, longest_s, parent)
    except WorkerFailed as error:
        context.add(PROBE, base.case, error.failure, key=key)
        return
    if (speed := new.speedup_over(base)) and sides[0][0].backend == base.case.backend:
        traces[1] = replace(traces[1], step_s=traces[0].step_s / speed.value)
    for (case, _), side_trace in zip(sides, traces, strict=True):
        context.add(PROBE, case, side_trace, key=key)


def trace(
    context: Context,
    sides: Sequence[tuple[Case, Discovery]],
    seed: int,
    longest_s: float,
    parent: ForkParent | None = None,
) -> list[Trace]:
    """Trace the same steps on each side, in turns on one core. Raises `WorkerFailed`."""
    host = context.host
    with ExitStack() as stack:
        workers = [
            stack.enter_context(
                host.holding(host.launch(case, parent), closing=discovery.close_failure is None)
            )
            for case, discovery in sides
        ]
        firsts = (discovery.first_episode for _, discovery in sides)
        known = [
            episode.calls for episode in firsts if episode and episode.seconds > LONG_EPISODE_S
        ]
        search_s = 0.0 if known else longest_s
        waits = [
            worker.send(TraceProbe.prepare, at * sides[0][0].envs, seed, PASS_S, search_s)
            for at, worker in enumerate(workers)
        ]
        calls = max([*known, *(wait() for wait in waits)])
        if len(workers) > 1 and (cpus := allowed_cpus()):
            for worker in workers:
                usage.pin(worker, cpus[0])
        start = time.monotonic()
        for number in range(MOST_PASSES):
            if time.monotonic() - start > USUAL_S * (1 if number >= 3 else 3):
                break
            in_order = reversed(workers) if number % 2 else workers
            for worker in in_order:
                worker.call(TraceProbe.play, calls, longest_s)
        return [traced.call(TraceProbe.trace) for traced in workers]


def in_one_process(case: Case, discovery: Discovery) -> Case:
    """Return the case if one thread steps it, or else a version of it with a single worker."""
    backend = BACKENDS[case.backend]
    if case.workers == 1 and not (backend.has_children or backend.remote):
        return case
    if backend.own_code:
        return replace(case, workers=1)
    envs = discovery.identity.fixed_size or 1
    return sweep.prepared(
        replace(case, backend=discovery.default_backend, workers=1, envs=envs), discovery
    )
