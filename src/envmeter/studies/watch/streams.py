"""Reads what the hook wrote, and tells the trainer from its workers."""

from dataclasses import replace
from pathlib import Path

from envmeter.model import Json, decode
from envmeter.studies.watch import lines
from envmeter.studies.watch.command import CommandResult
from envmeter.studies.watch.hook_files import GrowingFile, json_lines, text_lines
from envmeter.studies.watch.phases import Splitter
from envmeter.studies.watch.results import Run, Totals, Workers
from envmeter.studies.watch.rollouts.logs import SpanLogs

MOST_TOTALS = 150


class Streams:
    """Reads the hook's files as they grow. Each thread writes its totals to a file of its own."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._threads: dict[Path, _Thread] = {}
        self._span_logs = SpanLogs(folder)

    def read(self, outcome: CommandResult, *, is_final: bool = False) -> Run:
        """Return the run up to the outcome's end. A later call may have a later end."""
        folder, unseen = self._folder, list(json_lines(self._folder / "unseen"))
        for file in sorted(folder.glob("*.jsonl")):
            self._threads.setdefault(file, _Thread(file)).read_until(outcome.end)
        threads = [thread for thread in self._threads.values() if thread.timeline]
        libraries = {name for entry in unseen for name in entry["libraries"]}
        libraries |= {name for thread in threads for name in thread.timeline[-1].libraries}
        run = Run(
            outcome.start,
            outcome.end,
            outcome.ending,
            outcome.status,
            hook_loaded=(folder / "loaded").exists(),
            libraries=sorted(libraries),
            candidates=sorted({name for entry in unseen for name in entry["candidates"]}),
            faults=list(dict.fromkeys(text_lines(folder / "faults")))[:5],
            readings=list(outcome.readings),
        )
        run = _with_trainer(run, threads)
        if rollouts := self._span_logs.rollouts(run, is_final=is_final):
            in_env = [hot for hot in run.lines if hot.phase.startswith("env_")]
            learns = any(thread.timeline[-1].updates for thread in threads)
            is_apart = learns and not rollouts.calls["learning"]
            run = replace(run, timeline=[], lines=in_env, learns_elsewhere=is_apart)
            return replace(run, rollouts=rollouts)
        return run


class _Thread:
    """The totals read so far from one thread's file."""

    def __init__(self, file: Path) -> None:
        self.timeline: list[Totals] = []
        self.samples: list[lines.Sample] = []
        self._file = GrowingFile(file)

    def read_until(self, end: float) -> None:
        for entry in self._file.new_lines():
            if not self._add(entry, end):
                break
        for latest in json_lines(self._file.path.with_suffix(".latest")):
            self._add(latest, end)
        self.samples = lines.read(self._file.path.with_suffix(".lines")) or self.samples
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


def _with_trainer(run: Run, threads: list[_Thread]) -> Run:
    """Pick the trainer among the threads, and add its timeline and its workers to the run."""
    timelines = [thread.timeline for thread in threads]
    if not (stepping := [timeline[-1] for timeline in timelines if timeline[-1].sites]):
        return run
    trainer = max(stepping, key=lambda totals: _trainer_rank(totals, stepping))
    trainer_thread = next(thread for thread in threads if thread.timeline[-1] is trainer)
    others = [totals for totals in stepping if totals is not trainer]
    below = [totals for totals in others if trainer.pid in totals.ancestors]
    # Only a vector has workers. If the trainer steps a single environment, its children are actors.
    workers = below if any(not site.is_single for site in trainer.sites) else []
    samples = trainer_thread.samples
    of_workers = [s for thread in threads if thread.timeline[-1] in workers for s in thread.samples]
    are_saving = lines.long_gaps_are_saving(samples, Splitter(trainer))
    busy = [t for t in others if t not in workers and t.calls > trainer.calls / 10]
    beside = [t for t in busy if t.first_step < trainer.mark and trainer.first_step < t.mark]
    in_turn = [t for t in busy if t not in beside and t.pid != trainer.pid]
    ends = [totals.now for totals in in_turn if totals.now < trainer.first_step]
    return replace(
        run,
        start=max([run.start, *ends]),
        timeline=_thinned([t for t in trainer_thread.timeline if t.sites], MOST_TOTALS),
        lines=lines.hottest(samples, Splitter(trainer, may_infer=not are_saving), of_workers),
        long_gaps_are_saving=are_saving,
        workers=_worker_totals(workers, trainer),
        other_steppers=len(beside),
        other_runs=len({tuple(t.ancestors[: len(trainer.ancestors)]) for t in in_turn}),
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
        reset_s=sum(site.reset_s for site in sites),
        samples=sum(worker.samples for worker in workers),
        cpu_s=sum(worker.cpu_s for worker in workers),
        waiting_s=sum(worker.waiting_s for worker in workers),
        observed_bytes=max((worker.observed_bytes for worker in workers), default=0),
        pool_threads=sum(w.busy_pool_threads for w in workers if w.pid != trainer.pid),
    )


def _thinned(timeline: list[Totals], most: int) -> list[Totals]:
    """Thin a timeline to about `most` entries, evenly spaced, keeping the first and the last."""
    least_s, kept = (timeline[-1].now - timeline[0].now) / most, timeline[:1]
    for totals in timeline[1:]:
        if totals is timeline[-1] or totals.now - kept[-1].now >= least_s:
            kept.append(totals)
    return kept
