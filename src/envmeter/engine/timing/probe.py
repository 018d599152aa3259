"""The worker side of timing: builds one case's environments, and steps them a slice at a time."""

import math
import time
from dataclasses import dataclass
from typing import Any

from envmeter.adapters.base import Adapter, Chooser
from envmeter.adapters.base.actions import TimedChooser
from envmeter.errors import Refused, Unsupported
from envmeter.model import Work
from envmeter.targets import Instance
from envmeter.worker import latency
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.packages import imported_versions
from envmeter.worker.script import Script
from envmeter.worker.step_loop import WARM_UP_WINDOW_S, Quota, StepLoop, WarmUp, Window, merge
from envmeter.worker.threads import WorkerThreads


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


@dataclass(frozen=True)
class BuildInfo:
    code: str
    batch: int
    masked: bool = False
    note: str | None = None
    work: Work | None = None
    packages: dict[str, str] | None = None


@dataclass(frozen=True)
class Slice:
    window: Window
    choosing_s: float
    work_left: int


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
        if self.case.play.has_policy and not self._choosing_s():
            raise Unsupported("the adapter never asks for an action, so it cannot run a policy")
        return max(warm, key=lambda each: each.unit_s)

    def get_ready(self, briefly_run: bool) -> float:
        """Assign the work. Return the seconds it took, over which the runner measures CPU use."""
        start = time.perf_counter()
        if briefly_run:
            self._loops[0].run(start + WARM_UP_WINDOW_S)
        self._assign_work()
        self.channel.enter("step")
        return time.perf_counter() - start

    def slice(self, seconds: float | None, begin: float | None) -> Slice:
        """Run for about `seconds`, or to the end of the fixed work; at `begin` if that is set."""
        if begin is not None:
            time.sleep(max(begin - time.perf_counter(), 0))
        deadline = (begin or time.perf_counter()) + (math.inf if seconds is None else seconds)
        shared, choosing = self._all_loops > 1, self._choosing_s()
        windows = self._threads.run_all(
            lambda i: self._loops[i].run(deadline, shared=shared, quota=self._quotas[i])
        )
        left = sum(max(quota.left, 0) for quota in self._quotas if quota)
        return Slice(merge(windows), self._choosing_s() - choosing, left)

    def episode_lengths(self) -> list[int]:
        return [length for loop in self._loops for length in loop.lengths]

    def latencies(self, seconds: float) -> list[latency.Latencies]:
        self.channel.enter("latency")
        return self._threads.run_all(lambda i: latency.sample(self._loops[i], seconds))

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
        if self.script:
            loop.adapter = script = Script(loop.adapter, self.script)
            script.assign(self._part.first_worker + number, self._all_loops, self._part.episodes)
            return
        self.channel.enter("first_reset")
        loop.adapter.reset(seed)
        choose = self._chooser(loop.adapter, seed)
        timed = self.case.play.has_policy or loop.adapter.masked
        loop.adapter.choose = TimedChooser(choose, loop.clock) if timed else choose

    def _chooser(self, adapter: Adapter, seed: int) -> Chooser:
        if policy := self.policy:
            return lambda observation, info: policy(observation)
        at_random = adapter.random_actions(seed)
        if self.case.play.policy_ms is None:
            return at_random
        seconds = self.case.play.policy_ms / 1000

        def after_a_wait(observation: Any, info: Any) -> Any:
            time.sleep(seconds)
            return at_random(observation, info)

        return after_a_wait

    def _assign_work(self) -> None:
        """Share out the fixed work, and start its episodes from their beginning."""
        part, workers = self._part, self._all_loops
        total = part.steps or part.episodes
        self._quotas: list[Quota | None] = [None] * part.threads
        for number, loop in enumerate(self._loops):
            place = part.first_worker + number
            if isinstance(loop.adapter, Script):
                loop.adapter.assign(place, workers, part.episodes)
            if total:
                share = len(range(place, total, workers))
                self._quotas[number] = Quota(share, part.episodes is not None, part.timeout_s)
        if part.episodes:
            self._threads.run_all(lambda i: self._loops[i].adapter.reset())

    def _choosing_s(self) -> float:
        return sum(loop.choosing_s for loop in self._loops)
