"""The course that every study takes, from its options to its report and files."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from envmeter.engine.context import Run
from envmeter.errors import UsageError
from envmeter.model.codec import encode
from envmeter.model.record import Record
from envmeter.model.recorder import Recorder
from envmeter.model.report import Finding, Report
from envmeter.runner.local_host import LocalHost
from envmeter.runner.progress import watcher
from envmeter.studies import addresses, catalog, options
from envmeter.views import files
from envmeter.views.text import nearby

_FREE_ON_RESUME = ("workers", "timeout", "ray_address", "runs")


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
    outputs, interrupted = files.check(given["output"]), False
    with LocalHost(options.Common.timeout) as host:
        foreign = any(name.endswith("python") and value for name, value in given.items())
        book = addresses.AddressBook(host.folder, foreign_python=foreign)
        settings = catalog.settings(study, given, book.address)
        host.timeout = getattr(settings, "timeout", host.timeout)
        recorder = Recorder(catalog.header(study, encode(settings)))
        try:
            if given.get("resume"):
                recorder.find_earlier(ignoring=_FREE_ON_RESUME)
            catalog.plan(study).conduct(Run(host, recorder, watcher.get()), settings)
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
