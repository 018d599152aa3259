"""The workers of one case in one round, from launch to close."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean, median
from typing import Any

from envmeter.backends.registry import BACKENDS
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import interleaving
from envmeter.engine.timing.pace import Pace
from envmeter.engine.timing.probe import Assignment, BuildInfo, Slice, SlicePlan, TimingProbe
from envmeter.engine.timing.results import Timing
from envmeter.model import QUOTA, Case, Failure
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.fork_parent import ForkParent
from envmeter.runner.local_host import Host
from envmeter.worker.latency import condensed, quantile
from envmeter.worker.step_loop import Window, merge

LATENCY_S = (0.03, 1.0)
LATENCY_EPISODE_S = 0.5
"""The pass that times single steps covers a whole episode if that takes no longer than this."""
SHORTEST_STEP_S = 1e-6
"""If steps take less on average, the time of a single one is mostly that of reading the clock."""
# Workers that start together are woken first, so that none misses the start of the window.
HEAD_START_S = 0.001
HEAD_START_PER_WORKER_S = 0.0002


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
        self.slices: list[Slice] = []
        self.seconds = self._running_s = 0.0
        self._workers: list[Any] = []
        self._pinned = self._forked = False

    def launch(self, number: int, *, describe: bool, parent: ForkParent | None = None) -> None:
        """Start one of the processes. Several of these calls may run at once."""
        if self.failure:
            return
        threads = self.loops // self.processes
        part = replace(self._part, first_worker=number, threads=threads)
        self._forked = parent is not None
        try:
            local = self._context.host
            worker = local.launch(self.case, parent) if parent else self._host.launch(self.case)
            self._workers.append(worker)
            built = worker.call(TimingProbe.build, part, describe and number == 0)
        except WorkerFailed as error:
            self.failure = self.failure or error.failure
            return
        if not self._pace.alone:
            worker.pause()
        if number == 0:
            self._built: BuildInfo = built

    def warm_up(self) -> None:
        with self._resumed() as workers:
            if workers:
                waits = [worker.send(TimingProbe.warm_up) for worker in workers]
                self.warm = max((wait() for wait in waits), key=lambda warm_up: warm_up.unit_s)
                if self._serial:  # After the warm-up, since compiling may use more or fewer cores.
                    meter = self._host.meter(workers)
                    seconds = workers[0].call(TimingProbe.run_briefly)
                    self._warm_cores = meter().cpu_s / seconds
                for wait in [worker.send(TimingProbe.get_ready) for worker in workers]:
                    wait()

    @property
    def loops(self) -> int:
        return self._backend.loops(self.case)

    @property
    def episode_s(self) -> float:
        return self._discovery.episode_s(self.warm.call_s)

    @property
    def lead_in_s(self) -> float:
        """The untimed start of the next slice. It skips no step that the window begins with."""
        if self._discovery.paced:  # It has to catch up with its clock first.
            return 2 * self.warm.call_s
        if not self.slices or self._pace.alone or self._backend.remote:
            return 0.0
        return interleaving.lead_in_seconds(self.warm.call_s, self.single_threaded)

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

    def slice_seconds(self, window_s: float | None) -> float | None:
        """Return how long the case's slices must be, or None if it cannot be interleaved."""
        if self.failure or self._pace.alone or self._backend.remote:
            return None
        step_cost, host = self._discovery.step_cost, self._context.machine
        reset_s = step_cost.reset_s if step_cost and not self._backend.own_code else 0
        unit_s = max(self.warm.unit_s, reset_s)
        if not self.single_threaded:
            crowding = max(1.0, self.case.workers / host.usable_cores)
            unit_s = max(unit_s, interleaving.SCHEDULER_UNIT_S * crowding)
        if self._backend.workers_are == "threads" and self.case.workers > 1:
            unit_s = max(unit_s, interleaving.GIL_SWITCH_S * self.case.workers)
        if host.core_limit == QUOTA and (not self.single_threaded or host.usable_cores < 1):
            unit_s = max(unit_s, interleaving.QUOTA_PERIOD_S)
        return interleaving.slice_seconds(unit_s, self._pace.shortest_slice_s, window_s)

    def run_slice(self, plan: SlicePlan) -> None:
        with self._resumed() as workers:
            if workers:
                if not self.slices:
                    self._meter = self._host.meter(workers)
                self.slices.append(done := self._slice(workers, plan))
                self.seconds += done.window.seconds

    def finish(self, *, sliced: bool, whole: bool) -> Timing | Failure:
        """Read the meters, and make the separate pass that times single steps."""
        if self.failure is None and not any(slice_.window.steps for slice_ in self.slices):
            windows = [slice_.window for slice_ in self.slices] or [Window(0, 0)]
            self.failure = _no_steps(merge(windows))
        with self._resumed() as workers:
            if workers:
                timing = self._with_episode_lengths(self._totals(sliced, whole))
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
        """Resume the workers for a block, store any failure in it, and pause them again.

        After an earlier failure, the block gets an empty list.
        """
        workers = [] if self.failure else self._workers
        pausing = [] if self._pace.alone else workers
        for worker in pausing:
            worker.resume()
        try:
            yield workers
        except WorkerFailed as error:
            self.failure = error.failure
        for worker in pausing:
            worker.pause()

    def _slice(self, workers: list[WorkerHandle], plan: SlicePlan) -> Slice:
        """Run one slice. Nodes share no clock, so a remote slice is timed here, with messages."""
        remote, asked = self._backend.remote, time.perf_counter()
        waking_s = HEAD_START_S + HEAD_START_PER_WORKER_S * len(workers)
        begin = asked + waking_s + plan.lead_in if self.loops > 1 and not remote else None
        waits = [worker.send(TimingProbe.slice, plan, begin) for worker in workers]
        done, end = Slice.of([wait() for wait in waits]), time.perf_counter()
        self._running_s += end - asked
        return replace(done, window=replace(done.window, start=asked, end=end)) if remote else done

    @property
    def _serial(self) -> bool:
        """Whether the case has one local worker, with no child processes or thread pool."""
        spread = self._backend.has_children or self._backend.pooled or self._backend.remote
        return self.case.workers == 1 and not spread

    def _totals(self, sliced: bool, whole: bool) -> Timing:
        work, used = merge([slice_.window for slice_ in self.slices]), self._meter()
        if not self._backend.remote:  # The meter ran a little longer than the slices.
            most_s = self._running_s * self._context.machine.logical_cores
            used = replace(used, cpu_s=min(used.cpu_s, most_s))
        return Timing(
            built=self._built,
            warm_up=self.warm,
            pacing="sequential" if self._pace.alone else "interleaved" if sliced else "continuous",
            slices=len(self.slices),
            seconds=self.seconds,
            calls=work.calls,
            steps=work.steps,
            episodes=work.episodes,
            agent_steps=work.agent_steps,
            choosing_s=work.choosing_s,
            usage=used,
            memory_mb=self._host.memory_mb(self._workers),
            pinned=self._pinned,
            why_alone=self._pace.alone,
            whole=whole,
            running_s=self._running_s,
            gc_s=sum(slice_.gc_s for slice_ in self.slices) / len(self._workers),
            forked=self._forked,
            error_replies=work.errors,
            first_error=work.first_error,
        )

    def _with_episode_lengths(self, timing: Timing) -> Timing:
        """Add the episodes' length, and derive their time from it, since they outlast slices."""
        lengths = [n for worker in self._workers for n in worker.call(TimingProbe.episode_lengths)]
        if not lengths:
            return timing
        step_s = timing.seconds * self._backend.total_envs(self.case) / timing.steps
        return replace(
            timing, episode_p50_s=median(lengths) * step_s, episode_length=fmean(lengths)
        )

    def _with_latencies(self, timing: Timing) -> Timing:
        """Time single steps and resets in a separate pass, and add their quantiles."""
        seconds = min(max(timing.seconds / 4, LATENCY_S[0]), LATENCY_S[1])
        envs = self._backend.total_envs(self.case)
        brief = timing.whole and timing.seconds * envs <= LATENCY_EPISODE_S * timing.episodes
        episode_s = LATENCY_EPISODE_S if brief and envs == 1 else 0.0
        waits = [worker.send(TimingProbe.latencies, seconds, episode_s) for worker in self._workers]
        samples = [sample for wait in waits for sample in wait()]
        steps = [time_s for sample in samples for time_s in sample.steps]
        reset_s = quantile([time_s for sample in samples for time_s in sample.resets], 0.5)
        if timing.whole and not brief and not _is_typical(steps, timing, self.loops, reset_s or 0):
            steps = []
        if timing.seconds * self.loops < SHORTEST_STEP_S * timing.calls:
            steps = []
        scripted = [time_s for sample in samples for time_s in sample.episodes]
        return replace(
            timing,
            step_p50_s=quantile(steps, 0.5),
            step_p99_s=quantile(steps, 0.99),
            reset_s=reset_s,
            episode_p50_s=timing.episode_p50_s or quantile(scripted, 0.5),
            step_times=condensed(steps) if envs == 1 else (),
        )


def _no_steps(window: Window) -> Failure:
    """Describe the failure of a case that completed no step."""
    if not window.errors:
        return Failure("raised", "not one step was taken", "step")
    message = (
        f"all {window.errors:,} replies carried an error, such as {window.first_error!r}. For "
        "valid actions, give --policy, --actions, --episode or --trajectories"
    )
    return Failure("raised", message, "step")


def _is_typical(steps: list[float], timing: Timing, loops: int, reset_s: float) -> bool:
    """Return whether the first steps of a long episode took about as long as its average step."""
    if timing.calls <= timing.episodes or not steps:  # A script's steps span whole episodes.
        return True
    stepping_s = timing.seconds * loops - timing.choosing_s
    least_s = (stepping_s - timing.episodes * reset_s) / timing.calls
    return least_s / 2 < fmean(steps) < 2 * stepping_s / timing.calls
