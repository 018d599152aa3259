"""Runs a study for its public function: from the arguments to the report and its files."""

import os
from pathlib import Path
from typing import Any

from envmeter.api import saving
from envmeter.api.result import Interrupted, Report
from envmeter.engine import notices, registry, reports
from envmeter.engine.budget import run_within_budget
from envmeter.engine.context import Context, new_header
from envmeter.engine.identity import resuming
from envmeter.engine.identity.code import CodeLog
from envmeter.errors import UsageError, VerdictRefused
from envmeter.model import Record, expanded, writing
from envmeter.model.folder import FOLDER
from envmeter.model.recorder import Recorder
from envmeter.model.secret_names import leaves
from envmeter.model.secrets import Scrubber
from envmeter.options import BaseOptions, TargetOptions
from envmeter.options.callables import AddressBook
from envmeter.options.shared import TIMEOUT_S
from envmeter.runner.local_host import LocalHost
from envmeter.runner.progress import watcher
from envmeter.views import files
from envmeter.views.text import relative_path

_PRELIMINARY = ("discovery", "checkout", "code", "measured-again", "node", "schedule", "trainer")
"""The kinds of trial that come before any measurement. A record of only these is not kept."""


def run_study(study: str, /, **arguments: Any) -> Report:
    """Run a study with its public function's arguments, among which None means the default."""
    with LocalHost(TIMEOUT_S) as host:
        options = _parse(study, arguments, host)
        outputs = files.check(options.output, keep=_inputs(arguments))
        destination = saving.checked(options.destination)
        recorder = Recorder(new_header(study, options))
        finished = _run(Context(host, recorder, watcher.get()), options)
    recorder.save_again()
    record, view = recorder.record, registry.view(study)
    report, _ = reports.from_record(record)
    exports = list(saving.exports(report, record, destination)) if destination else []
    if view and view.attachment and record.path:
        exports += filter(None, [view.attachment(report, record.path)])
    findings = list(map(saving.write, exports))
    if error := recorder.write_error:
        why = writing.explained(error, "save it elsewhere with -o FILE.jsonl")
        findings.append(
            saving.not_saved(f"The record could not be saved in {FOLDER.absolute()}: {why}")
        )
    saved = saving.save(reports.with_findings(report, findings), record, outputs)
    if not finished:
        raise Interrupted(saved)
    return saved


def _parse(study: str, arguments: dict[str, Any], host: LocalHost) -> BaseOptions:
    foreign = any(name.endswith("python") and value for name, value in arguments.items())
    book = AddressBook(host.folder, foreign_python=foreign)
    try:
        return registry.options_model(study).parse(arguments, book.address)
    except UsageError as error:
        raise UsageError(Scrubber(arguments).text(str(error))) from None


def _inputs(arguments: dict[str, Any]) -> list[Path]:
    """List the input files, such as a golden file, which no output may overwrite."""
    values = [value for name, value in arguments.items() if name != "output"]
    names = (os.fspath(value) for value in values if isinstance(value, str | os.PathLike))
    paths = (expanded(name.removeprefix("@")) for name in names)
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 - A name may be too long.


def _run(context: Context, options: BaseOptions) -> bool:
    """Run the study, and record its trials. Return False if Ctrl-C interrupted it."""
    host, recorder = context.host, context.recorder
    host.timeout = getattr(options, "timeout", host.timeout)
    protection = host.protect_project()
    if isinstance(options, TargetOptions):
        protection.keep_new(leaves([case.target.args for case in options.cases]))
    try:
        if getattr(options, "resume", False):
            resuming.find_earlier(recorder, options)
        if hasattr(options, "resume") and isinstance(options, TargetOptions):
            host.on_imports = CodeLog(recorder, options, host).note
        is_complete = run_within_budget(recorder.record.header.study, context, options)
        protection.raise_if_refused()
        notices.record(context)
        recorder.finish(complete=is_complete)
    except UsageError as error:
        message = recorder.scrub.text(str(error))
        recorder.save_again()
        if isinstance(error, VerdictRefused) or not _has_measurements(recorder.record):
            recorder.discard()
        elif path := recorder.record.path:
            message += (
                f"\nWhat was measured until then is kept: envmeter report {relative_path(path)}"
            )
        raise UsageError(message) from None
    except KeyboardInterrupt:
        return False
    return True


def _has_measurements(record: Record) -> bool:
    measured = any(trial.data and trial.probe not in _PRELIMINARY for trial in record.trials)
    return measured or any(map(_has_measurements, record.parts))
