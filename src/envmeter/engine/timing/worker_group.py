"""The workers of one case in one round, from launch to close."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

from envmeter.backends.registry import BACKENDS
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import interleaving
from envmeter.engine.timing.probe import Assignment, BuildInfo, Slice, TimingProbe
from envmeter.engine.timing.results import Timing
from envmeter.model import QUOTA, Case, Failure
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.local_host import Host
from envmeter.worker.latency import quantile
from envmeter.worker.step_loop import merge

LATENCY_S = (0.03, 1.0)
# Workers that start together are woken first, so that none misses the start of the window.
HEAD_START_S = 0.001
HEAD_START_PER_WORKER_S = 0.0002


@dataclass(frozen=True)
class Pace:
    """How much each case does in a round, and in what slices."""

    duration: float | None
    steps: int | None = None
    episodes: int | None = None
    shortest_slice_s: float = 0.02
    alone: str | None = None
    """Why the cases have to run one after the other, if they do."""
    pin: bool = False
    """Put all cases on one core, if each of them uses no more than one."""
    latencies: bool = True


class WorkerGroup:
    """One case's workers. After a failure, `failure` holds it and later calls do nothing."""

    def __init__(
        self,
        context: Context,
        host: Host[Any],
        case: Case,
        discovery: Discovery,
        pace: Pace,
        part: Assignment,
    ) -> None:
        self.case = case
        self.failure: Failure | None = None
        self._context, self._discovery, self._pace, self._part = context, discovery, pace, part
        self._host = host
        self._backend = BACKENDS[case.backend]
        self.processes = case.workers if self._backend.workers_are == "processes" else 1
        self.may_differ = self._backend.may_differ()
        self._workers: list[Any] = []
        self._slices: list[Slice] = []
        self._seconds = 0.0
        self._finished = False
        self._pinned = False

    def launch(self, number: int, *, describe: bool) -> None:
        """Start one of the processes. Several of these calls may run at once."""
        if self.failure:
            return
        threads = self._backend.loops(self.case) // self.processes
        part = replace(self._part, first_worker=number, threads=threads)
        try:
            self._workers.append(worker := self._host.launch(self.case))
            built = worker.call(TimingProbe.build, part, describe and number == 0)
            worker.pause()
        except WorkerFailed as error:
            self.failure = self.failure or error.failure
            return
        if number == 0:
            self._built: BuildInfo = built

    def warm_up(self) -> None:
        with self._resumed() as workers:
            if workers:
                waits = [worker.send(TimingProbe.warm_up) for worker in workers]
                self._warm = max((wait() for wait in waits), key=lambda each: each.unit_s)
                # Measure CPU use after the warm-up, since compiling may use more or fewer cores.
                meter = self._host.meter(workers)
                seconds = [worker.call(TimingProbe.get_ready, self._serial) for worker in workers]
                self._warm_cores = meter().cpu_s / sum(seconds)
                continuous = self._pace.alone or self._backend.remote
                self._slice_s = None if continuous else self._slice_seconds()

    @property
    def single_threaded(self) -> bool:
        return self.failure is None and self._serial and self._warm_cores < 1.2

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(sorted({name for worker in self._workers for name in worker.nodes}))

    def pin(self, cpu: int) -> None:
        for worker in self._workers:
            usage.pin(worker, cpu)
        self._pinned = True

    @property
    def progress(self) -> float:
        if self.failure:
            return 1.0
        if self._pace.duration is not None:
            return 1.0 if self._finished else self._seconds / self._pace.duration
        if not self._slices or not self._slices[-1].work_left:
            return float(bool(self._slices))
        if self._pace.steps:
            return 1 - self._slices[-1].work_left / self._pace.steps
        return self._seconds / (self._seconds + 1)  # Episodes end too seldom to schedule by.

    @property
    def stride(self) -> float:
        if self._slice_s is None:
            return 1.0
        if self._pace.duration is not None:
            return self._slice_s / self._pace.duration
        mean = self.progress / len(self._slices) if self._slices else 1e-9
        return mean if self._pace.steps else mean * (1 - self.progress)

    def run_slice(self) -> None:
        seconds = self._slice_s
        if self._pace.duration is not None:
            left = self._pace.duration - self._seconds
            self._finished = seconds is None or left < 1.5 * seconds
            seconds = left if self._finished else seconds
        with self._resumed() as workers:
            if not self._slices:
                self._meter = self._host.meter(workers)
            self._slices.append(done := self._slice(workers, seconds))
            self._seconds += done.window.seconds
            self._finished |= self._seconds >= (self._pace.duration or 0)

    def finish(self) -> Timing | Failure:
        """Read the meters, and make the separate pass that times single steps."""
        if self.failure is None and not any(each.window.steps for each in self._slices):
            self.failure = Failure("raised", "not one step was taken", "step")
        with self._resumed() as workers:
            if workers:
                timing = self._totals()
                return self._with_latencies(timing) if self._pace.latencies else timing
        assert self.failure is not None
        return self.failure

    def close(self) -> Failure | None:
        """End the processes. Return any failure of `close`, which does not void the results."""
        failure = None
        if self.failure is None and self._discovery.close_failure is None:
            try:
                for worker in self._workers:
                    # A vector closes its environments one after the other, in one silent call.
                    worker.timeout += self._discovery.close_s * self.case.envs
                    worker.resume()
                for wait in [worker.send(TimingProbe.close) for worker in self._workers]:
                    wait()
            except WorkerFailed as error:
                if error.failure.cause != "lost":
                    failure = self._discovery.close_failure = error.failure
        closed = self.failure is None and self._discovery.close_failure is None
        for worker in self._workers:
            self._host.stop(worker, gracefully=closed)
        return failure

    @contextmanager
    def _resumed(self) -> Iterator[list[WorkerHandle]]:
        workers = [] if self.failure else self._workers
        for worker in workers:
            worker.resume()
        try:
            yield workers
        except WorkerFailed as error:
            self.failure = error.failure
        for worker in workers:
            worker.pause()

    def _slice(self, workers: list[WorkerHandle], seconds: float | None) -> Slice:
        """Run one slice. Nodes share no clock, so on a cluster we time it here, messages too."""
        remote, asked = self._backend.remote, time.perf_counter()
        lead_s = HEAD_START_S + HEAD_START_PER_WORKER_S * len(workers)
        begin = asked + lead_s if len(workers) > 1 and not remote else None
        waits = [worker.send(TimingProbe.slice, seconds, begin) for worker in workers]
        parts = [wait() for wait in waits]
        ours = {"start": asked, "end": time.perf_counter()} if remote else {}
        window = merge([replace(part.window, **ours) for part in parts])  # type: ignore[arg-type]
        return Slice(window, sum(p.choosing_s for p in parts), sum(p.work_left for p in parts))

    @property
    def _serial(self) -> bool:
        spread = self._backend.has_children or self._backend.pooled or self._backend.remote
        return self.case.workers == 1 and not spread

    def _slice_seconds(self) -> float | None:
        step_cost, host = self._discovery.step_cost, self._context.machine
        reset_s = step_cost.reset_s if step_cost and not self._backend.own_code else 0
        unit_s = max(self._warm.unit_s, reset_s)
        if not self.single_threaded:
            crowding = max(1.0, self.case.workers / host.usable_cores)
            unit_s = max(unit_s, interleaving.SCHEDULER_UNIT_S * crowding)
        if self._backend.workers_are == "threads" and self.case.workers > 1:
            unit_s = max(unit_s, interleaving.GIL_SWITCH_S * self.case.workers)
        if host.core_limit == QUOTA and (not self.single_threaded or host.usable_cores < 1):
            unit_s = max(unit_s, interleaving.QUOTA_PERIOD_S)
        return interleaving.slice_seconds(unit_s, self._pace.shortest_slice_s, self._pace.duration)

    def _totals(self) -> Timing:
        work = merge([each.window for each in self._slices])
        sliced = self._slice_s is not None
        return Timing(
            built=self._built,
            warm_up=self._warm,
            pacing="sequential" if self._pace.alone else "interleaved" if sliced else "continuous",
            slices=len(self._slices),
            seconds=self._seconds,
            calls=work.calls,
            steps=work.steps,
            episodes=work.episodes,
            agent_steps=work.agent_steps,
            choosing_s=sum(each.choosing_s for each in self._slices),
            usage=self._meter(),
            memory_mb=self._host.memory_mb(self._workers),
            pinned=self._pinned,
            why_alone=self._pace.alone,
        )

    def _with_latencies(self, timing: Timing) -> Timing:
        lengths = [n for worker in self._workers for n in worker.call(TimingProbe.episode_lengths)]
        seconds = min(max(timing.seconds / 4, LATENCY_S[0]), LATENCY_S[1])
        waits = [worker.send(TimingProbe.latencies, seconds) for worker in self._workers]
        samples = [each for wait in waits for each in wait()]
        steps = [each for sample in samples for each in sample.steps]
        # Episodes outlast slices, so only a script's can be timed; others go by their length.
        env_step_s = timing.seconds * self._backend.total_envs(self.case) / timing.steps
        episodes = [each for sample in samples for each in sample.episodes]
        return replace(
            timing,
            step_p50_s=quantile(steps, 0.5),
            step_p99_s=quantile(steps, 0.99),
            reset_s=quantile([each for sample in samples for each in sample.resets], 0.5),
            episode_p50_s=median(lengths) * env_step_s if lengths else quantile(episodes, 0.5),
        )
