"""The course that every study takes, from its options to its report and files."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from envmeter.errors import UsageError
from envmeter.model.codec import Json, encode
from envmeter.model.record import FORMAT, Header, Record
from envmeter.model.report import Finding, Report
from envmeter.model.store import Recorder
from envmeter.runner import machine
from envmeter.runner.fleet import Fleet
from envmeter.runner.progress import watcher
from envmeter.studies import addresses, catalog, options
from envmeter.studies.run import Run
from envmeter.views import files
from envmeter.views.text import nearby

# The options that name code, and so may also be given as a class or a function.
ADDRESSES = (
    "target",
    "new",
    "adapter",
    "episode",
    "policy",
    "config",
    "launch",
    "actions",
    "trainer",
)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a study. `report` holds what was measured until then."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def perform(
    study: str,
    given: Mapping[str, Any],
    export: Callable[[Report, Record], list[Finding]] | None = None,
) -> Report:
    """Run a study. `given` are the public function's arguments, where None means the default.

    `export` writes further files from the report, and says so.
    """
    plan = catalog.plan(study)
    outputs = files.check(given["output"])
    checks = options.CHECKS | plan.CHECKS
    known = {field.name for field in fields(plan.Settings)}
    values = {
        name: checks[name](name, value) if name in checks else value
        for name, value in given.items()
        if name in known and value is not None
    }
    interrupted = False
    with Fleet(values.get("timeout", options.Common.timeout)) as fleet:
        foreign = any(name.endswith("python") for name in values)
        book = addresses.AddressBook(fleet.folder, foreign_python=foreign)
        values |= {name: book.address(name, values[name]) for name in ADDRESSES if name in values}
        settings = plan.Settings(**values)
        recorder = Recorder(header(study, encode(settings)))
        try:
            if given.get("resume"):
                recorder.resume(ignoring=("workers", "timeout", "ray_address"))
            plan.conduct(Run(fleet, recorder, watcher.get()), settings)
            recorder.finish()
        except UsageError as error:
            recorder.discard()
            raise UsageError(recorder.scrub(str(error))) from None
        except KeyboardInterrupt:
            interrupted = True

    report = catalog.report(recorder.record, catalog.analyse(recorder.record))
    if recorder.write_error:
        message = f"The record could not be saved in {recorder.write_error}. Make room, or use -o."
        report = catalog.with_findings(report, [Finding("not-saved", "error", message)])
    if export and report.exit_status < 3:
        report = catalog.with_findings(report, export(report, recorder.record))
    report = save(report, recorder.record, outputs)
    if interrupted:
        raise Interrupted(report)
    return report


def save(report: Report, record: Record | None, outputs: list[Path]) -> Report:
    """Write the files. One that cannot be written costs an error finding, never the results."""
    problems = [problem for path in outputs if (problem := files.write(path, report, record))]
    return catalog.with_findings(report, [Finding("not-saved", "error", each) for each in problems])


def exported(what: str, contents: dict[Path, str], verbatim: str = "") -> list[Finding]:
    if problems := [p for path, text in contents.items() if (p := files.write_text(path, text))]:
        return [Finding("not-saved", "error", problems[0])]
    paths = "\n".join(map(nearby, contents))
    return [Finding("saved", "info", f"{what} is in:\n{paths}{verbatim}")]


def header(study: str, settings: dict[str, Json]) -> Header:
    shown = {k: addresses.display(v) if k in ADDRESSES and v else v for k, v in settings.items()}
    started = datetime.now(timezone.utc).isoformat(timespec="seconds")
    return Header(FORMAT, study, started, shown, machine.describe())
