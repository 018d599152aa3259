"""Adds up where one thread's time goes, and writes the totals to a file now and then."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from math import log2
from types import FrameType, SimpleNamespace
from typing import Any

from . import facts, output

OFF = 3
"""The depth at which no call is timed."""
BUCKETS_PER_OCTAVE, BUCKETS = 2, 72
SHORTEST_GAP_S = 1e-6
MOST_SITES = 32
SAMPLE_S = 0.005
WRITE_S, WRITES_PER_E_FOLD = 0.1, 150
"""Lines of totals are written less often as the run goes on: about a thousand in an hour."""
LATEST_S = 2.0
"""Between lines, a second file gets the latest totals this often, in case the run is killed."""


class Gaps:
    """A histogram of the times between steps, so that rare long ones can be told apart later."""

    def __init__(self) -> None:
        self.counts, self.seconds = [0] * BUCKETS, [0.0] * BUCKETS

    def as_json(self) -> list[list[float]]:
        return [
            [bucket, n, round(self.seconds[bucket], 7)] for bucket, n in enumerate(self.counts) if n
        ]


class Site:
    """The totals of one call site of `step`. Training and evaluation have separate sites."""

    def __init__(self, env: Any, frame: FrameType, now: float, is_single: bool) -> None:
        self.code = frame.f_code  # Kept, so that no other code gets its id.
        self.facts = {
            "function": frame.f_code.co_name,
            "place": f"{frame.f_code.co_filename.rpartition('/')[2]}:{frame.f_lineno}",
            "layers": facts.layers(env),
            "size": 1 if is_single and not facts.own(env, "num_envs") else facts.size(env),
            "is_single": is_single,
        }
        self.calls = self.resets = self.updates_within = self.bursts = 0
        self.step_s = self.reset_s = self.inner_s = 0.0
        self.first = self.last = now
        self.gaps, self.after_updates = Gaps(), Gaps()

    def as_json(self) -> dict[str, Any]:
        numbers = {k: value for k, value in vars(self).items() if isinstance(value, (int, float))}
        gaps = {"gaps": self.gaps.as_json(), "after_updates": self.after_updates.as_json()}
        return {**self.facts, **numbers, **gaps}


class Timeline:
    """One thread's running totals. `results.Totals` explains the fields that are written."""

    def __init__(self) -> None:
        self.depth = 0
        self.sample_at = self.write_at = self.next_line_at = 0.0
        self.sites: dict[int, Site] = {}
        self.site: Site | None = None
        self.first_step = self.first_update = self.mark = 0.0
        """`mark` is the moment up to which all time is accounted for."""
        self.learning_s, self.updates, self.updated = 0.0, 0, False
        # These belong to the step that comes next, whose site is not known yet.
        self.gap_s = self.part_s = self.inner_s = self.reset_s = self.nested_reset_s = 0.0
        self.resets = 0
        self.samples, self.cpu_s, self.waiting_s, self.observed_bytes = 0, 0.0, 0.0, 0
        self.first_cpu_s = 0.0
        self.name = f"{os.getpid()}-{threading.get_ident()}"
        self.is_main = threading.current_thread() is threading.main_thread()

    def step(self, start: float, end: float, env: Any, frame: FrameType, is_single: bool) -> None:
        """Record a finished step, and charge its call site with the time since the last one."""
        key = id(frame.f_code) + frame.f_lasti
        site = self.sites.get(key) or self._new_site(key, env, frame, start, is_single)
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
        else:
            self.first_step, self.first_cpu_s = (
                start - self.part_s - self.reset_s,
                time.process_time(),
            )
        site.calls += 1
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

    def reset(self, start: float, end: float, is_nested: int) -> None:
        self.resets += 1
        if is_nested:
            self.nested_reset_s += end - start
        else:
            self.reset_s += end - start
            self._advance_mark(start, end)

    def update(self, now: float) -> None:
        """Record an optimiser step. All time since the last step or update counts as learning."""
        self.updates += 1
        self.first_update = self.first_update or now
        if self.mark:
            self.learning_s += self.gap_s + now - self.mark
            self.gap_s, self.mark, self.updated = 0.0, now, True
        if now > self.write_at:
            self.write()

    def sampled(self, method: Any, args: Any, kwargs: Any) -> Any:
        """Call a step, and measure its CPU time and its waiting. Only CPU time needs a core."""
        blocked, cpu_s, start = facts.times_blocked(), time.thread_time(), time.perf_counter()
        result = method(*args, **kwargs)
        end, cpu_s = time.perf_counter(), time.thread_time() - cpu_s
        with output.never_failing():
            self.samples, self.sample_at = self.samples + 1, end + SAMPLE_S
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
            self.next_line_at = now + max(WRITE_S, since_s / WRITES_PER_E_FOLD)
        self.write_at = min(self.next_line_at, now + LATEST_S)
        counters = ("first_step", "first_update", "mark", "learning_s", "updates", "is_main")
        sampled = ("samples", "cpu_s", "waiting_s", "observed_bytes")
        totals = {name: getattr(self, name) for name in (*counters, *sampled)}
        totals["sites"] = [site.as_json() for site in self.sites.values()]
        totals |= {"now": now, "is_last": is_last, "pid": os.getpid(), "ancestors": _ancestors()}
        totals |= {
            "process_cpu_s": time.process_time() - self.first_cpu_s,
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

    def _advance_mark(self, start: float, end: float) -> None:
        """Move `mark` past a timed call, and add the time before the call to the current gap."""
        if self.mark:
            self.gap_s += start - self.mark
            self.mark = end

    def _new_site(self, key: int, env: Any, frame: FrameType, now: float, is_single: bool) -> Site:
        """Add a call site. Beyond `MOST_SITES`, new sites share the last one."""
        if len(self.sites) < MOST_SITES:
            self.sites[key] = Site(env, frame, now, is_single)
        return self.sites.get(key) or next(reversed(self.sites.values()))


class Threads(threading.local):
    """Holds a separate `Timeline` for each thread."""

    def __init__(self) -> None:
        self.timeline = Timeline()

    def __reduce__(self) -> Any:
        """Unpickle as the hook of the loading process, or as one that times nothing if absent."""
        off = SimpleNamespace(timeline=SimpleNamespace(depth=OFF))
        return getattr, (sys, "_envmeter_threads", off)


THREADS = Threads()
_ANCESTORS = "ENVMETER_WATCH_ANCESTORS"


def start() -> None:
    sys._envmeter_threads = THREADS  # type: ignore[attr-defined]
    _begin_process()
    os.register_at_fork(after_in_child=_begin_process)
    atexit.register(_finish)
    output.append("loaded", "")


def _begin_process() -> None:
    THREADS.timeline = Timeline()
    os.environ[_ANCESTORS] = " ".join(map(str, [*_ancestors()[-20:], os.getpid()]))


def _ancestors() -> list[int]:
    """Return the ids of the Python processes that this one descends from, and its own."""
    return [int(pid) for pid in os.environ.get(_ANCESTORS, "").split()]


def _finish() -> None:
    """At exit, write the last totals, or else clues to why no environment was seen."""
    timeline = THREADS.timeline
    with output.never_failing():
        if timeline.sites or timeline.updates:
            timeline.write(is_last=True)
        elif len(_ancestors()) < 3:
            import json

            output.append(
                "unseen", json.dumps(facts.surroundings() | {"candidates": facts.candidates()})
            )
