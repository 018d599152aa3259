"""Runs a suite's entries in order. One that fails does not stop the others."""

from dataclasses import dataclass, field
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model.case import Case, Target
from envmeter.model.codec import decode, encode
from envmeter.model.record import Record
from envmeter.runner.calls import WorkerFailed
from envmeter.studies import catalog, options, parts
from envmeter.studies.run import Run
from envmeter.studies.suite import file
from envmeter.studies.suite.file import Entry
from envmeter.studies.survey.probe import Surveyor


@dataclass(frozen=True, kw_only=True)
class Settings:
    suite: str
    runs: tuple[Entry, ...] = field(default=(), metadata={options.READ_FROM: "suite"})


CHECKS: dict[str, options.Check] = {
    "suite": options.text,
    "runs": lambda name, value: file.read(Path(str(value))),
}


def conduct(run: Run, settings: Settings) -> None:
    earlier = run.recorder.earlier.parts if run.recorder.earlier else []
    chosen = [(e, decode(catalog.plan(e.study).Settings, e.settings)) for e in settings.runs]
    _check_targets(run, settings.suite, [(entry.name, own.subject) for entry, own in chosen])
    for entry, own in chosen:
        same = (entry.name, entry.study, run.recorder.scrub(encode(entry.settings)))
        begun = next(
            (p for p in earlier if (p.header.name, p.header.study, p.header.settings) == same), None
        )
        if begun and begun.complete and _faultless(begun):
            run.recorder.copy(begun)
        else:
            unfinished = begun if begun and not begun.complete else None
            parts.conduct(run, entry.name, entry.study, own, earlier=unfinished)


def _faultless(record: Record) -> bool:
    own = all(each.status in ("ok", "unsupported") for each in record.trials)
    return own and all(map(_faultless, record.parts))


def _check_targets(run: Run, suite: str, named: list[tuple[str, Target]]) -> None:
    """A misspelt target should stop the suite now, and not show after an hour."""
    run.progress.stage("looking for the targets")

    def complaint(pair: tuple[str, Target]) -> str | None:
        try:
            with run.fleet.worker(Case(pair[1])) as worker:
                worker.call(Surveyor.load)
        except WorkerFailed as error:
            if error.failure.cause == "usage":
                return f"{suite}: {pair[0]}: {error.failure.message}"
        return None

    distinct = {(target.address, target.python): (name, target) for name, target in reversed(named)}
    if found := next(filter(None, run.fleet.each(complaint, distinct.values(), run.cores)), None):
        raise UsageError(found)
