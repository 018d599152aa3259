"""Traces the lines of both sides of a change of speed, in processes that time nothing else."""

from collections.abc import Callable
from dataclasses import replace

from envmeter.backends.registry import BACKENDS
from envmeter.engine.cause.probe import TraceProbe
from envmeter.engine.cause.results import PROBE, Trace
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import sweep
from envmeter.engine.timing.series import Series
from envmeter.model import Case
from envmeter.runner.calls import WorkerFailed
from envmeter.worker.env_probe import EnvProbe

TRACE_S = 0.3
BUDGET_SHARE = 1 / 6
"""The most that a side may take to reach the end of an episode."""


def find(
    context: Context, base: Series, new: Series, seed: int, budget_s: float, key: object = None
) -> None:
    """Record a trace of the same steps on each side, scaled to the speeds that were timed."""
    context.progress.stage("looking for the cause")
    speed = new.speedup_over(base)
    assert speed is not None
    host, calls = context.host, None
    cases = [in_one_process(each.case, each.discovery) for each in (base, new)]
    workers = [host.launch(case) for case in cases]
    imports: list[Callable[[], None]] = [each.send(EnvProbe.load) for each in workers]
    step_s = 1 / base.rate.value if cases[0].backend == base.case.backend else None
    for series, case, worker, imported in zip((base, new), cases, workers, imports, strict=True):
        try:
            with host.holding(worker, closing=series.discovery.close_failure is None):
                imported()
                longest_s = max(BUDGET_SHARE * budget_s, TRACE_S)
                trace: Trace = worker.call(TraceProbe.trace, seed, TRACE_S, longest_s, calls)
        except WorkerFailed as error:
            context.add(PROBE, case, error.failure, key=key)
            continue
        calls = trace.calls
        timed_s = step_s and (step_s if series is base else step_s / speed.value)
        context.add(PROBE, case, replace(trace, step_s=timed_s or trace.step_s), key=key)


def in_one_process(case: Case, found: Discovery) -> Case:
    """The case itself if one thread steps it, or else the plain loop."""
    backend = BACKENDS[case.backend]
    if case.workers == 1 and not (backend.has_children or backend.remote):
        return case
    if backend.own_code:
        return replace(case, workers=1)
    envs = found.identity.fixed_size or 1
    return sweep.prepared(replace(case, backend=found.default_backend, workers=1, envs=envs), found)
