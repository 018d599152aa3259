"""Adds up where one thread's time goes, and writes the totals to a file now and then."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from math import log2
from types import CodeType, FrameType, SimpleNamespace
from typing import Any

from . import facts, output, stacks, trial
from .pools import PoolClock, pool_threads
from .sampler import SAMPLER, Lines
from .sites import BUCKETS_PER_OCTAVE, SHORTEST_GAP_S, Site
from .spans import SPANS, current_task

IN_RESET = OFF = 3
"""The depth at which no call is timed."""
MOST_SITES = 32
SAMPLE_S, LONGEST_SAMPLE_S = 0.001, 0.05
"""The pause between two steps whose CPU time is read grows by the first, up to the second."""
STACK_S = 0.02
"""Reading the stack is slow. It is done this often, after a reset, and for another environment."""
WRITE_S, USUAL_WRITE_S, WRITES_PER_E_FOLD = 0.1, 0.5, 150
"""A line of totals costs half a millisecond. So the pause between two grows from the first to the
second, and later with the run: an hour has under a thousand."""
LATEST_S = 2.0
"""Between lines, a second file gets the latest totals this often, in case the run is killed."""

ORIGIN: ContextVar[Timeline] = ContextVar("origin")
"""The timeline of the thread that handed this work on, as a sync client does to its event loop."""
FIRST_CALL_ACTIONS: list[Callable[[], None]] = []
"""These run once in a process, when its training has begun and its functions are all defined."""
NEW_KIND_ACTIONS: list[Callable[[type], None]] = []
"""These get the class of each environment that is reset from outside, or by its vector."""


class Timeline:
    """One thread's running totals. `results.Totals` explains the fields that are written."""

    def __init__(self) -> None:
        self.depth = 0
        self.sample_at = self.write_at = self.next_line_at = 0.0
        self.sites: dict[int, Site] = {}
        self.site: Site | None = None
        self.kinds: set[type] = set()
        self.first_step = self.first_update = self.mark = 0.0
        """`mark` is the moment up to which all time is accounted for."""
        self.learning_s, self.updates, self.updated = 0.0, 0, False
        # These belong to the step that comes next, whose site is not known yet.
        self.gap_s = self.part_s = self.inner_s = self.reset_s = self.nested_reset_s = 0.0
        self.resets = 0
        self.samples, self.cpu_s, self.waiting_s, self.observed_bytes = 0, 0.0, 0.0, 0
        self.first_cpu_s = self.first_thread_cpu_s = 0.0
        self.pool_clock = PoolClock()
        self.name = f"{os.getpid()}-{threading.get_ident()}"
        self.is_main = threading.current_thread() is threading.main_thread()
        self.lines = Lines(self.name)
        self.stack_at, self.stepped_env = 0.0, 0
        self.evaluating: CodeType | None = None

    def step(self, start: float, end: float, args: Any, frame: FrameType, is_single: bool) -> None:
        """Record a finished step, and charge its call site with the time since the last one."""
        env = args[0]
        if end > self.stack_at or id(env) != self.stepped_env:
            self.stack_at, self.stepped_env = end + STACK_S, id(env)
            self.evaluating = stacks.evaluating_code(frame)
        key = id(frame.f_code) + frame.f_lasti + 3 * id(self.evaluating)
        site = self.sites.get(key) or self._new_site(key, env, frame, is_single)
        if site is not self.site:
            site.bursts += 1
        elif self.updated:
            site.updates_within += 1
        if self.mark:
            gap_s = self.gap_s + start - self.mark
            gaps = site.after_updates if self.updated else site.gaps
            bucket = int(BUCKETS_PER_OCTAVE * log2(gap_s / SHORTEST_GAP_S + 1))
            gaps.counts[bucket] += 1
            gaps.seconds[bucket] += gap_s
            if self.lines.pending:
                self.lines.settle("after_update" if self.updated else "gap", site.number, bucket)
        else:
            self._begin(start - self.part_s - self.reset_s)
        site.calls += 1
        if self.updated or site.ended_round:
            site.begin_round()
        if site.steps_subsets and len(args) > 1 and args[1] is not None:
            site.idle_rows += site.size - len(args[1])
        if site.calls == site.next_mark:
            site.next_mark += trial.mark()
        if SPANS.is_on:
            SPANS.add("step", start - self.part_s, end, env)
        site.step_s += end - start + self.part_s
        site.inner_s += self.inner_s
        if self.resets:
            site.resets += self.resets
            site.step_s -= self.nested_reset_s
            site.reset_s += self.reset_s + self.nested_reset_s
            self.resets, self.reset_s, self.nested_reset_s = 0, 0.0, 0.0
        self.gap_s = self.part_s = self.inner_s = 0.0
        self.site, self.updated = site, False
        self.mark = site.last = end
        if end > self.write_at:
            self.write()

    def part_of_step(self, start: float, end: float) -> None:
        """Record a call such as `step_async`, whose time counts towards the next step."""
        self.part_s += end - start
        self._advance_mark(start, end)

    def reset(self, start: float, end: float, is_nested: int, env: Any) -> None:
        self.resets += 1
        if type(env) not in self.kinds:
            self.kinds.add(type(env))
            for action in NEW_KIND_ACTIONS:
                action(type(env))
        if is_nested:
            self.nested_reset_s += end - start
        else:
            self.reset_s, self.stack_at = self.reset_s + end - start, 0.0
            self._advance_mark(start, end)
            if not self.mark:
                self._look_for_rollouts()
            SPANS.add("reset", start, end, env)

    def update(self, now: float) -> None:
        """Record an optimiser step. All time since the last step or update counts as learning."""
        self.updates += 1
        if not self.first_update:
            self.first_update = now
            self.on_first_call()
        if self.site:
            self.site.ended_round = True
        SPANS.add("update", now, now)
        if self.lines.pending:
            self.lines.settle("learning")
        if self.mark:
            self.learning_s += self.gap_s + now - self.mark
            self.gap_s, self.mark, self.updated = 0.0, now, True
        if now > self.write_at:
            self.write()

    def on_first_call(self) -> None:
        while FIRST_CALL_ACTIONS:
            with output.never_failing():
                FIRST_CALL_ACTIONS.pop()()

    def sample_line(self, frame: FrameType, weight: int) -> None:
        """Note where the thread is. The sampler's thread calls this."""
        within = None if not self.depth else "env_reset" if self.depth == IN_RESET else "env_step"
        self.lines.add(frame, within, self.site.number if self.site else 0, weight)

    def sampled(self, method: Any, args: Any, kwargs: Any) -> Any:
        """Call a step, and measure its CPU time and its waiting. Only CPU time needs a core."""
        blocked, cpu_s, start = facts.times_blocked(), time.thread_time(), time.perf_counter()
        result = method(*args, **kwargs)
        end, cpu_s = time.perf_counter(), time.thread_time() - cpu_s
        with output.never_failing():
            pause_s = min(SAMPLE_S * self.samples, LONGEST_SAMPLE_S)
            self.samples, self.sample_at = self.samples + 1, end + pause_s
            self.cpu_s += cpu_s
            self.waiting_s += (
                max(end - start - cpu_s, 0.0) if facts.times_blocked() > blocked else 0.0
            )
            self.observed_bytes = facts.bytes_of(result[0] if isinstance(result, tuple) else None)
        return result

    def write(self, *, is_last: bool = False) -> None:
        """Append the totals as a new line if one is due, or else overwrite the `.latest` file."""
        import json

        now = time.perf_counter()
        if is_new_line := is_last or now >= self.next_line_at:
            since_s = now - (self.first_step or self.first_update)
            early_s = min(since_s / 25, USUAL_WRITE_S)
            self.next_line_at = now + max(WRITE_S, early_s, since_s / WRITES_PER_E_FOLD)
        self.write_at = min(self.next_line_at, now + LATEST_S)
        counters = ("first_step", "first_update", "mark", "learning_s", "updates", "is_main")
        sampled = ("samples", "cpu_s", "waiting_s", "observed_bytes")
        totals = {name: getattr(self, name) for name in (*counters, *sampled)}
        totals["sites"] = [site.as_json() for site in self.sites.values()]
        totals |= {"now": now, "is_last": is_last, "pid": os.getpid(), "ancestors": _ancestors()}
        totals |= {
            "process_cpu_s": time.process_time() - self.first_cpu_s,
            "thread_cpu_s": time.thread_time() - self.first_thread_cpu_s,
            "pool_threads": pool_threads(),
            "pool_cpu_s": self.pool_clock.read(now, is_last),
            "reference_s": facts.reference_s(),
        }
        line = json.dumps(totals | facts.surroundings())
        if is_new_line:
            output.append(f"{self.name}.jsonl", line)
        else:
            output.overwrite(f"{self.name}.latest", line)

    def give_up(self, error: Exception) -> None:
        """Stop timing this thread after an error in the hook, and log the error."""
        self.depth, self.write_at = OFF, float("inf")
        output.note_fault(error)

    def _begin(self, first_step: float) -> None:
        self.first_step = first_step
        self.first_cpu_s, self.first_thread_cpu_s = time.process_time(), time.thread_time()
        self.pool_clock.start()
        self._look_for_rollouts()
        self.on_first_call()
        trial.note_own_threads()
        SAMPLER.follow(self)

    def _look_for_rollouts(self) -> None:
        if not self.is_main or current_task() is not None:
            SPANS.turn_on()

    def _advance_mark(self, start: float, end: float) -> None:
        """Move `mark` past a timed call, and add the time before the call to the current gap."""
        if self.mark:
            self.gap_s += start - self.mark
            self.mark = end

    def _new_site(self, key: int, env: Any, frame: FrameType, is_single: bool) -> Site:
        """Add a call site. Beyond `MOST_SITES`, new sites share the last one."""
        if len(self.sites) < MOST_SITES:
            self.sites[key] = site = Site(env, frame, self.evaluating, is_single)
            site.number = len(self.sites) - 1
            callers = stacks.users_frames(frame)
            self.lines.callers |= {(f.f_code.co_filename, f.f_lineno) for f in callers}
        return self.sites.get(key) or next(reversed(self.sites.values()))


class Threads(threading.local):
    """Holds a separate `Timeline` for each thread."""

    def __init__(self) -> None:
        self.timeline = Timeline()
        ORIGIN.set(self.timeline)

    def __reduce__(self) -> Any:
        """Unpickle as the hook of the loading process, or as one that times nothing if absent."""
        off = SimpleNamespace(timeline=SimpleNamespace(depth=OFF))
        return getattr, (sys, "_envmeter_threads", off)


THREADS = Threads()
_ANCESTORS = "ENVMETER_WATCH_ANCESTORS"


def start() -> None:
    sys._envmeter_threads = THREADS  # type: ignore[attr-defined]
    sys._envmeter_is_compiling = bool  # type: ignore[attr-defined]
    _begin_process()
    os.register_at_fork(after_in_child=_begin_process)
    atexit.register(_finish)
    output.append("loaded", "")


def _begin_process() -> None:
    THREADS.timeline = Timeline()
    ORIGIN.set(THREADS.timeline)
    SPANS.clear()
    SAMPLER.forget_threads()
    os.environ[_ANCESTORS] = " ".join(map(str, [*_ancestors()[-20:], os.getpid()]))


def _ancestors() -> list[int]:
    """Return the ids of the Python processes that this one descends from, and its own."""
    return [int(pid) for pid in os.environ.get(_ANCESTORS, "").split()]


def _finish() -> None:
    """At exit, write the last totals, or else clues to why no environment was seen."""
    timeline = THREADS.timeline
    with output.never_failing():
        SAMPLER.stop()
        SPANS.write()
        if timeline.sites or timeline.updates:
            timeline.write(is_last=True)
        elif len(_ancestors()) < 3:
            import json

            output.append(
                "unseen", json.dumps(facts.surroundings() | {"candidates": facts.candidates()})
            )
