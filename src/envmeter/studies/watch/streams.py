"""Reads what the hook wrote, and tells the trainer from its workers."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from envmeter.model import Json, decode
from envmeter.studies.watch.command import CommandResult
from envmeter.studies.watch.results import Run, Totals, Workers

MOST_TOTALS = 150


class Streams:
    """Reads the hook's files as they grow. Each thread writes its totals to a file of its own."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._threads: dict[Path, _Thread] = {}

    def read(self, outcome: CommandResult) -> Run:
        """Return the run up to the outcome's end. A later call may have a later end."""
        folder, unseen = self._folder, list(_json_lines(self._folder / "unseen"))
        for file in sorted(folder.glob("*.jsonl")):
            self._threads.setdefault(file, _Thread(file)).read_until(outcome.end)
        threads = [thread for thread in self._threads.values() if thread.timeline]
        libraries = {name for entry in unseen for name in entry["libraries"]}
        libraries |= {name for thread in threads for name in thread.timeline[-1].libraries}
        run = Run(
            *outcome,
            hook_loaded=(folder / "loaded").exists(),
            libraries=sorted(libraries),
            candidates=sorted({name for entry in unseen for name in entry["candidates"]}),
            faults=list(dict.fromkeys(_lines(folder / "faults")))[:5],
        )
        return _with_trainer(run, [thread.timeline for thread in threads])


class _Thread:
    """The totals read so far from one thread's file."""

    def __init__(self, file: Path) -> None:
        self.timeline: list[Totals] = []
        self._file, self._position = file, 0

    def read_until(self, end: float) -> None:
        with self._file.open("rb") as file:
            file.seek(self._position)
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                with suppress(json.JSONDecodeError):  # A process may be killed as it writes.
                    if not self._add(json.loads(line), end):
                        break
                self._position += len(line)
        for latest in _json_lines(self._file.with_suffix(".latest")):
            self._add(latest, end)
        if len(self.timeline) > 4 * MOST_TOTALS:
            unstarted = [totals for totals in self.timeline if not totals.sites][-1:]
            stepping = [totals for totals in self.timeline if totals.sites]
            self.timeline = unstarted + (stepping and _thinned(stepping, 2 * MOST_TOTALS))

    def _add(self, entry: Json, end: float) -> bool:
        """Keep an entry, unless a later one is known. Return False if it came after the end."""
        if entry["now"] > end:
            return False
        if not self.timeline or entry["now"] > self.timeline[-1].now:
            self.timeline.append(decode(Totals, entry))
        return True


def _with_trainer(run: Run, timelines: list[list[Totals]]) -> Run:
    """Pick the trainer among the threads, and add its timeline and its workers to the run."""
    if not (stepping := [timeline[-1] for timeline in timelines if timeline[-1].sites]):
        return run
    trainer = max(stepping, key=lambda totals: _trainer_rank(totals, stepping))
    trainer_timeline = next(timeline for timeline in timelines if timeline[-1] is trainer)
    others = [totals for totals in stepping if totals is not trainer]
    below = [totals for totals in others if trainer.pid in totals.ancestors]
    # Only a vector has workers. If the trainer steps a single environment, its children are actors.
    workers = below if any(not site.is_single for site in trainer.sites) else []
    return replace(
        run,
        timeline=_thinned([totals for totals in trainer_timeline if totals.sites], MOST_TOTALS),
        workers=_worker_totals(workers, trainer),
        other_steppers=sum(t.calls > trainer.calls / 10 for t in others if t not in workers),
        learns_elsewhere=not trainer.updates
        and any(timeline[-1].updates for timeline in timelines),
    )


def _trainer_rank(thread: Totals, everyone: list[Totals]) -> tuple[bool, bool, bool, int]:
    """Return a sort key that is highest for the thread most likely to be the trainer.

    The trainer runs an optimiser. Failing that, it steps a vector, is a main thread, or is the
    busiest.
    """
    busy = thread.calls >= max(totals.calls for totals in everyone) / 20
    steps_vector = any(not site.is_single for site in thread.sites)
    return busy and thread.updates > 0, busy and steps_vector, busy and thread.is_main, thread.calls


def _worker_totals(workers: list[Totals], trainer: Totals) -> Workers:
    sites = [site for worker in workers for site in worker.sites]
    cpu_s = {worker.pid: worker.process_cpu_s for worker in workers if worker.pid != trainer.pid}
    return Workers(
        count=len(cpu_s),
        process_cpu_s=sum(cpu_s.values()),
        calls=sum(site.calls for site in sites),
        env_s=sum(site.step_s + site.reset_s for site in sites),
        reset_s=sum(site.reset_s for site in sites),
        samples=sum(worker.samples for worker in workers),
        cpu_s=sum(worker.cpu_s for worker in workers),
        waiting_s=sum(worker.waiting_s for worker in workers),
        observed_bytes=max((worker.observed_bytes for worker in workers), default=0),
    )


def _thinned(timeline: list[Totals], most: int) -> list[Totals]:
    """Thin a timeline to about `most` entries, evenly spaced, keeping the first and the last."""
    least_s, kept = (timeline[-1].now - timeline[0].now) / most, timeline[:1]
    for totals in timeline[1:]:
        if totals is timeline[-1] or totals.now - kept[-1].now >= least_s:
            kept.append(totals)
    return kept


def _json_lines(file: Path) -> Iterator[Json]:
    for line in _lines(file):
        with suppress(json.JSONDecodeError):  # A process may be killed as it writes.
            yield json.loads(line)


def _lines(file: Path) -> list[str]:
    return file.read_text(errors="replace").splitlines() if file.exists() else []
