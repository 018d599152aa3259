"""Steps the environment under layer timers, under cProfile, or under a stack sampler."""

import gc
import signal
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from types import FrameType

from envmeter.adapters.base import wrappers
from envmeter.studies.profile import layer_timers
from envmeter.targets import Instance
from envmeter.worker import gc_timer
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.failures import is_internal
from envmeter.worker.profiled_functions import Function, Labeller, functions
from envmeter.worker.step_loop import StepLoop

LAYERS, FUNCTIONS, STACKS, NATIVE = "layers", "step-functions", "stacks", "native-stacks"
"""The kinds of trial."""
LEFT_OVER = "left over"
COLLECTING = "garbage collection"
SAMPLE_S = 0.001
_PR_SET_PTRACER = 0x59616D61


@dataclass(frozen=True)
class Layers:
    steps: int
    seconds: dict[str, float]
    """Outermost layer first. They add up to the time that the steps would take without timers."""
    gc_share: float = 0.0
    """The garbage collector's share of the time. It is inside the layers that set it off."""


@dataclass(frozen=True)
class Stack:
    frames: tuple[str, ...]
    seconds: float


class ProfileProbe(EnvProbe):
    def build(self, seed: int, traced: bool) -> None:
        self.load()
        self._in_children = self.backend.process_per_env
        self.backend.decorate = layer_timers.traced if traced and self._in_children else None
        adapter = self.add_instance(Instance(0, seed, self.case.envs))
        self._timers, self._env = layer_timers.LayerTimers(), adapter.env
        # A compiled environment's layers run only while it is being compiled.
        self._opaque = adapter.batches_itself
        if traced and not (self._in_children or self._opaque):
            self._timers.attach(adapter.env)
        adapter = self.actor.driver(adapter)
        self.channel.enter("first_reset")
        adapter.reset(seed)
        self.actor.attach(adapter, seed)
        self.channel.enter("warm_up")
        self._loop = StepLoop(adapter, self.channel.heartbeat)
        self._loop.warm_up()
        self._gc = gc_timer.GcTimer()
        self.channel.enter("step")

    def time_layers(self, seconds: float) -> Layers:
        if self._in_children:
            return self._time_children(seconds)
        own_seconds: dict[str, float] = defaultdict(float)
        steps, gc_s = 0, 0.0
        for _ in range(5):  # The timers' cost follows the machine's speed, so measure it often.
            self._timers.calibrate()
            self._timers.read()
            gc_before_s = self._gc.seconds
            window = self._loop.run(time.perf_counter() + seconds / 5)
            gc_s += self._gc.seconds - gc_before_s
            by_layer, timers_s = self._timers.read()
            rest = type(wrappers.layers(self._env)[-1]).__name__ if self._opaque else LEFT_OVER
            by_layer[rest] = window.seconds - timers_s - sum(by_layer.values())
            steps += window.steps
            for name, layer_s in by_layer.items():
                own_seconds[name] += layer_s
        return Layers(steps, own_seconds, gc_s / max(sum(own_seconds.values()), gc_s, 1e-9))

    def _time_children(self, seconds: float) -> Layers:
        """Time the layers in child processes. They run in parallel, so their mean is wall time."""
        self._env.call(layer_timers.READER)
        cpu_s = time.process_time()
        window = self._loop.run(time.perf_counter() + seconds)
        cpu_s = time.process_time() - cpu_s
        children = [by_layer for by_layer, _ in self._env.call(layer_timers.READER)]
        own_seconds = {
            name: sum(child[name] for child in children) / len(children) for name in children[0]
        }
        rest_s = max(window.seconds - sum(own_seconds.values()), 0.0)
        messaging_s = min(cpu_s, rest_s)  # What overlaps with the children's work costs nothing.
        parent = {layer_timers.MESSAGING: messaging_s, layer_timers.WAITING: rest_s - messaging_s}
        return Layers(window.steps, {**parent, **own_seconds, LEFT_OVER: 0.0})

    def hot_functions(self, seconds: float, top_n: int) -> list[Function]:
        from envmeter.worker.thread_profile import ThreadProfile

        # Freeze the old heap, or cProfile would blame its garbage collections on whatever triggered
        # them.
        gc.freeze()
        with ThreadProfile() as profile:
            self._loop.run(time.perf_counter() + seconds)
        return functions(profile, lambda module: True)[:top_n]

    def sample_stacks(self, seconds: float) -> list[Stack]:
        """Sample stacks, weighted by the time since the last sample: native code delays signals."""
        weights: dict[tuple[tuple[str, int, str], ...], float] = defaultdict(float)
        last, gc_s = time.perf_counter(), self._gc.seconds
        first_gc_s = gc_s

        def sample(number: int, frame: FrameType | None) -> None:
            nonlocal last, gc_s
            if frame and frame.f_code.co_filename == gc_timer.__file__:
                return  # The collection that has just ended is not added up yet.
            keys = []
            while frame is not None:
                keys.append((frame.f_code.co_filename, 0, frame.f_code.co_name))
                frame = frame.f_back
            weights[tuple(reversed(keys))] += max(
                time.perf_counter() - last - self._gc.seconds + gc_s, 0
            )
            last, gc_s = time.perf_counter(), self._gc.seconds

        signal.signal(signal.SIGALRM, sample)
        signal.setitimer(signal.ITIMER_REAL, SAMPLE_S, SAMPLE_S)
        try:
            self._loop.run(last + seconds)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        label = Labeller()
        stacks = [
            Stack(tuple(label(key) for key in keys if not is_internal(key[0])), weight)
            for keys, weight in list(weights.items())
        ]
        return [*stacks, Stack((COLLECTING,), gc_s - first_gc_s)] if gc_s > first_gc_s else stacks

    def allow_ptrace(self, runner: int) -> None:
        """Let the runner's py-spy attach. By default, Linux's Yama lets only ancestors ptrace."""
        if sys.platform == "linux":
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_ulong(runner), 0, 0, 0)

    def keep_stepping(self, seconds: float) -> None:
        self._loop.run(time.perf_counter() + seconds)
