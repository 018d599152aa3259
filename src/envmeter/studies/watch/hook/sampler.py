"""A thread that notes which line of the user's code each stepping thread is at."""

from __future__ import annotations

import _thread
import sys
import time
from itertools import count
from types import FrameType
from typing import Any

from . import output, stacks

PERIOD_S, WRITE_S = 0.03, 1.0
SAMPLES_PER_DOUBLING, MOST_WEIGHT = 64, 16
"""Each sample holds the training up, and a long run needs few. So the period doubles after so many,
up to this multiple, and a sample counts for as many of the first periods as it stands for."""
PROMPT_SWITCH_S = 2e-5
"""A waiting thread gets the interpreter lock after 5 ms, or at the first call that releases it.
So all samples would fall on such calls, unless the wait is cut this short."""
_GOLDEN_RATIO = 0.6180339887

Place = tuple[str, int, str] | None
"""A file, a line and a function. None stands for the code of libraries."""


class Lines:
    """One thread's samples. Those between two steps wait until it is known what the gap was."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.callers: set[tuple[str, int]] = set()
        """The lines that lead to a step, such as `model.learn()`, which explain nothing."""
        self.pending: list[tuple[Place, bool, int]] = []
        self._counts: dict[tuple[str, int, int, Place, bool], tuple[int, int]] = {}
        """The samples' weight, and their number."""

    def add(self, frame: FrameType, within: str | None, site: int, weight: int) -> None:
        own, place = next(stacks.users_frames(frame), None), None
        if own and (own.f_code.co_filename, own.f_lineno) not in self.callers:
            place = own.f_code.co_filename, own.f_lineno or 0, own.f_code.co_name
        if within:
            self._count((within, site, 0, place, False), weight)
        else:
            self.pending.append((place, stacks.is_saving(frame), weight))

    def settle(self, within: str, site: int = 0, bucket: int = 0) -> None:
        pending, self.pending = self.pending, []
        for place, is_saving, weight in pending:
            self._count((within, site, bucket, place, is_saving), weight)

    def write(self) -> None:
        import json

        entries = [[*key, *sums] for key, sums in self._counts.copy().items()]
        output.overwrite(f"{self.name}.lines", json.dumps(entries))

    def _count(self, key: tuple[str, int, int, Place, bool], weight: int) -> None:
        weights, samples = self._counts.get(key, (0, 0))
        self._counts[key] = weights + weight, samples + 1


class Sampler:
    def __init__(self) -> None:
        self._usual_switch_s = self._own_switch_s = sys.getswitchinterval()
        self.forget_threads()

    def forget_threads(self) -> None:
        """Begin anew, as a forked child has to, since it inherits no thread."""
        self.timelines: dict[int, Any] = {}
        self._is_running = False
        self._other_threads: object = None

    def follow(self, timeline: Any) -> None:
        """Sample the calling thread from now on."""
        self.timelines[_thread.get_ident()] = timeline
        if not self._is_running:
            self._is_running = True
            # `threading` does not list this thread, so a script that joins all threads still ends.
            _thread.start_new_thread(self._run, ())

    def stop(self) -> None:
        self._is_running = False
        self._write()

    def _run(self) -> None:
        with output.never_failing():
            phase, weight, write_at = 0.0, 1, time.perf_counter() + WRITE_S
            for number in count(1):
                if number % SAMPLES_PER_DOUBLING == 0:
                    weight = min(2 * weight, MOST_WEIGHT)
                phase = (phase + _GOLDEN_RATIO) % 1  # Uneven pauses keep in step with no loop.
                time.sleep(weight * PERIOD_S * (0.5 + phase))
                if not self._is_running:
                    return
                self._sample(weight)
                if time.perf_counter() > write_at:
                    write_at = time.perf_counter() + WRITE_S
                    self._write()

    def _sample(self, weight: int) -> None:
        frames = sys._current_frames()
        del frames[_thread.get_ident()]
        for thread, timeline in list(self.timelines.items()):
            if thread in frames:
                timeline.sample_line(frames[thread], weight)
            else:
                self.timelines.pop(thread).lines.write()
        frames.pop(next(iter(self.timelines), 0), None)
        self._choose_switch_interval([(frame.f_code, frame.f_lasti) for frame in frames.values()])

    def _choose_switch_interval(self, other_threads: object) -> None:
        """Switch promptly only while the other threads are idle, since it would slow busy ones."""
        if sys.getswitchinterval() != self._own_switch_s:
            self._usual_switch_s = sys.getswitchinterval()  # The script has set its own.
        are_idle, self._other_threads = other_threads == self._other_threads, other_threads
        sys.setswitchinterval(PROMPT_SWITCH_S if are_idle else self._usual_switch_s)
        self._own_switch_s = sys.getswitchinterval()

    def _write(self) -> None:
        for timeline in list(self.timelines.values()):
            timeline.lines.write()


SAMPLER = Sampler()
