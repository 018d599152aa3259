"""The worker side of timing: builds one case's environments, and steps them a slice at a time."""

import math
import os
import time
from dataclasses import dataclass, replace
from typing import Any

from envmeter.engine.timing.steady_load import SteadyLoad
from envmeter.errors import Refused, Unsupported
from envmeter.model import Printed, Work
from envmeter.play.script_driver import ScriptDriver
from envmeter.targets import Instance
from envmeter.worker import latency
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.gc_timer import GcTimer
from envmeter.worker.packages import imported_versions
from envmeter.worker.step_loop import WARM_UP_WINDOW_S, Quota, StepLoop, WarmUp, Window, merge
from envmeter.worker.threads import WorkerThreads

MANY_EPISODES = 10
"""With this many episodes per environment, it matters little where in an episode a window ends."""


@dataclass(frozen=True)
class Assignment:
    """This worker's part of a case."""

    first_worker: int
    threads: int
    first_index: int
    seed: int
    steps: int | None = None
    episodes: int | None = None
    timeout_s: float = 60.0
    paired: bool = False


@dataclass(frozen=True)
class BuildInfo:
    code: Printed[str]
    batch: int
    masked: bool = False
    note: str | None = None
    work: Work | None = None
    packages: dict[str, str] | None = None


@dataclass(frozen=True)
class SlicePlan:
    """A slice has up to three parts, each given in seconds or, for paired sides, in calls."""

    lead_in: float = 0.0
    """An untimed start, while the caches fill again and the scheduler spreads the processes out."""
    length: float | None = None
    """None means: to the end of the fixed work."""
    overtime: float = 0.0
    """How much longer it may run to reach the end of an episode."""
    in_calls: bool = False
    cpu: int | None = None
    """The core to start on. The worker stays free to leave it."""


@dataclass(frozen=True)
class Slice:
    window: Window
    gc_s: float
    work_left: int
    episodes_per_env: float
    """The episodes per environment since the first slice, in the loop that has ended the fewest."""
    at_episode_end: bool

    @staticmethod
    def of(parts: "list[Slice]") -> "Slice":
        """Join the slices of loops that ran side by side."""
        return Slice(
            merge([part.window for part in parts]),
            sum(part.gc_s for part in parts),
            sum(part.work_left for part in parts),
            min(part.episodes_per_env for part in parts),
            all(part.at_episode_end for part in parts),
        )


class TimingProbe(EnvProbe):
    def build(self, part: Assignment, describe: bool) -> BuildInfo:
        self._part = part
        self.load()
        self._all_loops = self.backend.loops(self.case)
        self._threads = WorkerThreads(part.threads)
        self._loops: list[StepLoop] = []
        try:
            self._threads.run_in_order(self._build_loop)
        except Refused as error:
            self.close()
            raise Refused(str(error), accepted=len(self._loops)) from None
        first = self._loops[0].adapter
        work = self.backend.describe(first) if describe else None
        self._threads.run_in_order(self._start_loop)
        packages = imported_versions() if describe else None
        return BuildInfo(self.backend.code(), first.size, first.masked, first.note, work, packages)

    def warm_up(self) -> WarmUp:
        self.channel.enter("warm_up")
        warm = self._threads.run_all(lambda i: self._loops[i].warm_up())
        if self.case.play.has_policy and not any(loop.choosing_s for loop in self._loops):
            raise Unsupported("the adapter never asks for an action, so it cannot run a policy")
        return max(warm, key=lambda result: result.unit_s)

    def run_briefly(self) -> float:
        """Return the seconds that it ran, over which the runner measures CPU use."""
        return self._loops[0].run(time.perf_counter() + WARM_UP_WINDOW_S).seconds

    def get_ready(self) -> None:
        self._assign_work()
        self._threads.run_all(self._begin_episodes)
        self._gc = GcTimer()
        self.channel.enter("step")

    def slice(self, plan: SlicePlan, begin: float | None) -> Slice:
        """Run a slice. Loops that share its window are given the moment at which that begins."""
        if plan.cpu is not None:
            _move_to_cpu(plan.cpu)
        gc_s = self._gc.seconds
        scripts = [loop.adapter for loop in self._loops if isinstance(loop.adapter, ScriptDriver)]
        is_timed = not (plan.in_calls or any(self._quotas))
        steady = None
        if is_timed and len(scripts) > 1:
            steady = SteadyLoad(scripts, self.channel.heartbeat)

        def run(number: int) -> Slice:
            part = self._slice(number, plan, begin)
            return replace(part, window=steady.play_on(number, part.window)) if steady else part

        try:
            parts = self._threads.run_all(run)
        finally:
            if steady:
                steady.stop()
        return replace(Slice.of(parts), gc_s=self._gc.seconds - gc_s)

    def _slice(self, number: int, plan: SlicePlan, begin: float | None) -> Slice:
        loop, quota, shared = self._loops[number], self._quotas[number], self._all_loops > 1

        def run(amount: float, start: float | None = None, **how: Any) -> Window:
            if plan.in_calls:
                return loop.run(math.inf, most_calls=amount, **how)
            return loop.run((start or loop.clock()) + amount, shared=shared, quota=quota, **how)

        parts = []
        if plan.lead_in:
            lead_in = run(plan.lead_in, begin and begin - plan.lead_in)
            if lead_in.episodes and loop.episodes_per_env < MANY_EPISODES and not shared:
                parts.append(lead_in)  # One of a few resets is too large a part to leave out.
        elif begin is not None:
            time.sleep(max(begin - loop.clock(), 0))
        if plan.length != 0:
            parts.append(run(plan.length or math.inf, begin))
        if plan.overtime and not loop.at_episode_end:
            parts.append(run(plan.overtime, to_episode_end=True))
        window = merge(parts) if parts else Window(0.0, 0.0)
        left = max(quota.left, 0) if quota else 0
        return Slice(window, 0.0, left, loop.episodes_per_env, loop.at_episode_end)

    def episode_lengths(self) -> list[int]:
        return [length for loop in self._loops for length in loop.lengths]

    def latencies(self, seconds: float, episode_s: float) -> list[latency.Latencies]:
        self.channel.enter("latency")
        return self._threads.run_all(lambda i: latency.sample(self._loops[i], seconds, episode_s))

    def close(self) -> None:
        self.channel.enter("close")
        loops = self._loops
        self._threads.run_all(lambda i: loops[i].adapter.close() if i < len(loops) else None)

    def play(self, episodes: int) -> None:
        """Play scripted episodes, to see whether a failure also happens alone."""
        for _ in range(episodes):
            self._loops[0].adapter.advance(1)
            self.channel.heartbeat()

    def _instance(self, index: int) -> Instance:
        offset = (self._part.first_worker + index) * self.case.envs
        return Instance(self._part.first_index + offset, self._part.seed + offset, self.case.envs)

    def _build_loop(self, index: int) -> None:
        adapter = self.add_instance(self._instance(index))
        self._loops.append(StepLoop(adapter, self.channel.heartbeat))

    def _start_loop(self, number: int) -> None:
        loop, seed = self._loops[number], self._instance(number).seed
        loop.adapter = self.actor.driver(loop.adapter)
        if isinstance(loop.adapter, ScriptDriver):
            place = self._part.first_worker + number
            loop.adapter.assign(place, self._all_loops, self._part.episodes)
            return
        self.channel.enter("first_reset")
        self._seed_play(loop, seed)

    def _begin_episodes(self, number: int) -> None:
        """Leave the warm-up's episodes. Paired sides go back to their seed and first action."""
        loop = self._loops[number]
        if self._part.paired and loop.adapter.reseeds:
            self._seed_play(loop, self._instance(number).seed)
        else:
            loop.adapter.reset()
        loop.start_counting(self.case.envs)

    def _seed_play(self, loop: StepLoop, seed: int) -> None:
        loop.adapter.reset(seed)
        self.actor.attach(loop.adapter, seed, loop.clock)

    def _assign_work(self) -> None:
        """Share out the fixed work, and a script's indices."""
        part, workers = self._part, self._all_loops
        total = part.steps or part.episodes
        self._quotas: list[Quota | None] = [None] * part.threads
        for number, loop in enumerate(self._loops):
            place = part.first_worker + number
            if isinstance(loop.adapter, ScriptDriver):
                loop.adapter.assign(place, workers, part.episodes)
            if total:
                share = len(range(place, total, workers))
                self._quotas[number] = Quota(share, part.episodes is not None, part.timeout_s)


def _move_to_cpu(cpu: int) -> None:
    """Migrate the calling thread to a core, without pinning it there."""
    if cpu in (allowed := os.sched_getaffinity(0)):
        os.sched_setaffinity(0, {cpu})
        os.sched_setaffinity(0, allowed)
