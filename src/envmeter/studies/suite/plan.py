"""Runs a suite's entries in order. One that fails does not stop the others."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envmeter.engine import parts
from envmeter.engine.context import Run
from envmeter.engine.discovery.probe import DiscoveryProbe
from envmeter.errors import UsageError
from envmeter.model.case import Case
from envmeter.model.codec import Json, decode
from envmeter.model.record import Record
from envmeter.runner.calls import WorkerFailed
from envmeter.studies import catalog, options
from envmeter.studies.compare.plan import SIDES
from envmeter.studies.suite import suite_file, verdicts
from envmeter.studies.suite.suite_file import Entry


@dataclass(frozen=True, kw_only=True)
class Settings:
    suite: str
    runs: tuple[Entry, ...] = field(default=(), metadata={options.READ_FROM: "suite"})


CHECKS: dict[str, options.Check] = {
    "suite": options.text,
    "runs": lambda name, value: suite_file.read(Path(str(value))),
}


def conduct(run: Run, settings: Settings) -> None:
    earlier = run.recorder.earlier
    chosen = [(e, decode(catalog.plan(e.study).Settings, e.settings)) for e in settings.runs]
    _check_addresses(run, settings.suite, [(e.name, c) for e, own in chosen for c in _cases(own)])
    for entry, own in chosen:
        same = (entry.name, entry.study, run.recorder.scrub(entry.settings))
        begun = next((p for p in (earlier.parts if earlier else ()) if _identity(p) == same), None)
        if begun is None or not begun.complete:
            parts.conduct(run, entry.name, entry.study, own, earlier=begun)
        elif verdicts.judge(entry, parts.analysed(begun)).errors:
            parts.conduct(run, entry.name, entry.study, own)
        else:
            run.recorder.copy(begun)


def _identity(part: Record) -> tuple[str, str, Json]:
    return part.header.name, part.header.study, part.header.settings


def _cases(settings: Any) -> list[Case]:
    """Each target of a run, with the user's functions that go with it."""
    hooks = {name: getattr(settings, name, None) for name in ("episode", "policy", "actions")}
    sides = map(settings.side, SIDES) if hasattr(settings, "side") else [settings.subject]
    return [Case(each, options={k: v for k, v in hooks.items() if v}) for each in sides]


def _check_addresses(run: Run, suite: str, named: list[tuple[str, Case]]) -> None:
    """A misspelt target should stop the suite now, and not show after an hour."""
    run.progress.stage("looking for the targets")

    def complaint(pair: tuple[str, Case]) -> str | None:
        try:
            with run.host.worker(pair[1]) as worker:
                worker.call(DiscoveryProbe.load)
        except WorkerFailed as error:
            if error.failure.cause == "usage":
                return f"{suite}: {pair[0]}: {options.as_keys(error.failure.message)}"
        return None

    distinct = {
        (case.target.address, case.target.python, *case.options.values()): (name, case)
        for name, case in reversed(named)
    }
    if found := next(filter(None, run.host.each(complaint, distinct.values(), run.cores)), None):
        raise UsageError(found)
