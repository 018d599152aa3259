"""Times several runs of a script in short turns, so that the machine's drift affects all alike."""

import math
import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from envmeter.model import Machine
from envmeter.runner import reaper
from envmeter.studies.watch import pressure
from envmeter.studies.watch.command import Process
from envmeter.studies.watch.hook import trial as hook
from envmeter.studies.watch.hook_files import text_lines
from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import Run
from envmeter.studies.watch.trials.changes import STRETCH_S

SHORTEST_TURN_S, STEPS_PER_TURN = 0.1, 20
"""A wait for a timer goes on during a pause, so a turn has to be far longer than a step."""
POLL_S, RARE_POLL_S = 0.05, 0.5
LEAST_TIMED_S = STRETCH_S / 2
"""A run that is far faster than the watched one plays more stretches, or its warm-up would count
for too much."""


class TimedRun:
    """A running script, whose hook marks the start and the end of each stretch that is timed."""

    def __init__(self, process: Process, folder: Path, mark: str, patience_s: float) -> None:
        self.process, self.folder, self._mark = process, folder, mark
        self._patience_s, self._members = patience_s, list[psutil.Process]()
        self._began = self._resumed = time.perf_counter()
        self._turns: list[tuple[float, float]] = []

    @property
    def marks(self) -> list[float]:
        """The moments at which each stretch began, in the first process to begin one."""
        entries = [line.split() for line in text_lines(self.folder / hook.MARKS)]
        return [float(entry[1]) for entry in entries if entry[1:] and entry[0] == entries[0][0]]

    @property
    def is_overdue(self) -> bool:
        return self.running_s(self._began, math.inf) > self._patience_s

    @property
    def is_over(self) -> bool:
        return self.timed_s >= LEAST_TIMED_S or self.process.poll() is not None or self.is_overdue

    @property
    def timed_s(self) -> float:
        """The time of the whole stretches so far."""
        return self.running_s(marks[0], marks[-1]) if (marks := self.marks) else 0.0

    @property
    def stretch_s(self) -> float:
        """The mean time of a stretch. Of three or more, the first only warms the run up."""
        marks = self.marks
        marks = marks[1:] if len(marks) > 3 else marks
        return self.running_s(marks[0], marks[-1]) / (len(marks) - 1)

    @property
    def lead_s(self) -> float:
        return self.marks[0] - self._began

    def running_s(self, start: float, end: float) -> float:
        """Return the time between two moments, without the pauses."""
        return sum(max(min(end, stop) - max(start, go), 0.0) for go, stop in self._turns)

    def run_alone(self) -> None:
        """Run to the end in one turn. Even frequent looks at it would help its threads along."""
        while not self.is_over:
            time.sleep(RARE_POLL_S)
            self._count_time()
        self._pause()

    def run_to_stretch(self) -> None:
        while not (self.marks or self.is_over):
            time.sleep(POLL_S)
            self._count_time()
        self._members = reaper.marked(self._mark)  # Some may have left its process group.
        self._pause()

    def take_turn(self, seconds: float) -> None:
        self._signal(signal.SIGCONT)
        self._resumed = time.perf_counter()
        end = self._resumed + seconds
        while (left_s := end - time.perf_counter()) > 0 and not self.is_over:
            time.sleep(min(left_s, 2 * POLL_S))
            self._count_time()
        self._pause()

    def _pause(self) -> None:
        self._signal(signal.SIGSTOP)
        self._count_time()

    def _count_time(self) -> None:
        self._turns.append((self._resumed, now := time.perf_counter()))
        self._resumed = now

    def _signal(self, number: int) -> None:
        if self.process.returncode is None:  # Until it is reaped, the id is its own.
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)
        for member in self._members:
            with suppress(psutil.Error):
                member.send_signal(number)


def take_turns(runs: Sequence[TimedRun], turn_s: float) -> None:
    while runs := [run for run in runs if not run.is_over]:
        for run in runs:
            run.take_turn(turn_s)


def turn_seconds(watched: Run, runs: int, machine: Machine) -> float | None:
    """Return the length of a turn, or None if the runs have to follow one another.

    Work that is queued on a GPU goes on during a pause, and Ray takes a long one for a death.
    Threads that wait for each other do better after a pause, since the kernel places them anew.
    """
    resident_mb = max((reading.resident_mb for reading in watched.readings), default=0.0)
    is_pausable = not watched.timeline[-1].uses_gpu and "ray" not in watched.libraries
    is_pausable = is_pausable and not pressure.oversubscribed(watched, machine, advice="")
    if not is_pausable or (runs - 1) * resident_mb > machine.available_mb / 2:
        return None
    spent = Split.of(watched).spent
    return max(SHORTEST_TURN_S, STEPS_PER_TURN * (spent.env + spent.acting) / spent.calls)
