"""Reads what the hook wrote, and tells the trainer from its workers."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envmeter.model import Json, decode
from envmeter.studies.watch.command import Outcome
from envmeter.studies.watch.results import Run, Totals, Workers

MOST_TOTALS = 150


def read(folder: Path, outcome: Outcome) -> Run:
    """Each thread has a file of its totals. What came after the outcome's end is left out."""
    unseen = list(_entries(folder / "unseen"))
    run = Run(
        *outcome,
        hook_loaded=(folder / "loaded").exists(),
        libraries=sorted({name for each in unseen for name in each["libraries"]}),
        candidates=sorted({name for each in unseen for name in each["candidates"]}),
        faults=list(dict.fromkeys(_lines(folder / "faults")))[:5],
    )
    streams = {}
    for file in sorted(folder.glob("*.jsonl")):
        if entries := [each for each in _entries(file) if each["now"] <= outcome.end]:
            streams[file] = decode(Totals, entries[-1])
    libraries = {*run.libraries, *(name for each in streams.values() for name in each.libraries)}
    run = replace(run, libraries=sorted(libraries))
    if not (stepping := {file: each for file, each in streams.items() if each.sites}):
        return run
    file = max(stepping, key=lambda each: _claim(stepping[each], list(stepping.values())))
    trainer = stepping.pop(file)
    below = [each for each in stepping.values() if trainer.pid in each.ancestors]
    # Only a vector has workers. Beside a single environment, they are actors in their own right.
    workers = below if any(not each.is_single for each in trainer.sites) else []
    timeline = [each for each in _entries(file) if each["now"] <= outcome.end and each["sites"]]
    return replace(
        run,
        timeline=[decode(Totals, each) for each in _thinned(timeline)],
        workers=_added_up(workers, trainer),
        other_steppers=sum(
            e.calls > trainer.calls / 10 for e in stepping.values() if e not in workers
        ),
        learns_elsewhere=not trainer.updates and any(each.updates for each in streams.values()),
    )


def _claim(one: Totals, everyone: list[Totals]) -> tuple[bool, bool, bool, int]:
    """The trainer runs an optimiser. Failing that, it steps a vector, or is the busiest."""
    busy = one.calls >= max(each.calls for each in everyone) / 20
    steps_vector = any(not each.is_single for each in one.sites)
    return busy and one.updates > 0, busy and steps_vector, busy and one.is_main, one.calls


def _added_up(workers: list[Totals], trainer: Totals) -> Workers:
    sites = [site for each in workers for site in each.sites]
    cpu_s = {each.pid: each.process_cpu_s for each in workers if each.pid != trainer.pid}
    return Workers(
        count=len(cpu_s),
        process_cpu_s=sum(cpu_s.values()),
        calls=sum(each.calls for each in sites),
        env_s=sum(each.step_s + each.reset_s for each in sites),
        reset_s=sum(each.reset_s for each in sites),
        samples=sum(each.samples for each in workers),
        cpu_s=sum(each.cpu_s for each in workers),
        waiting_s=sum(each.waiting_s for each in workers),
        observed_bytes=max((each.observed_bytes for each in workers), default=0),
    )


def _thinned(timeline: list[Json]) -> list[Json]:
    """Keep the first and the last, and others evenly in time."""
    least_s, kept = (timeline[-1]["now"] - timeline[0]["now"]) / MOST_TOTALS, timeline[:1]
    for each in timeline[1:]:
        if each is timeline[-1] or each["now"] - kept[-1]["now"] >= least_s:
            kept.append(each)
    return kept


def _entries(file: Path) -> Iterator[Json]:
    for line in _lines(file):
        with suppress(json.JSONDecodeError):  # A process may be killed as it writes.
            yield json.loads(line)


def _lines(file: Path) -> list[str]:
    return file.read_text(errors="replace").splitlines() if file.exists() else []
