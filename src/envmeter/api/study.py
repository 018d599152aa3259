"""Runs a study for its public function: from the arguments to the report and its files."""

from typing import Any

from envmeter.api import saving
from envmeter.api.result import Interrupted, Report
from envmeter.engine import registry, reports
from envmeter.engine.context import Context, new_header
from envmeter.errors import UsageError
from envmeter.model.recorder import Recorder
from envmeter.options.callables import AddressBook
from envmeter.options.shared import TIMEOUT_S
from envmeter.runner.local_host import LocalHost
from envmeter.runner.progress import watcher
from envmeter.views import files


def run_study(study: str, /, **given: Any) -> Report:
    """Run a study with its public function's arguments, among which None means the default."""
    interrupted = False
    with LocalHost(TIMEOUT_S) as host:
        foreign = any(name.endswith("python") and value for name, value in given.items())
        book = AddressBook(host.folder, foreign_python=foreign)
        options = registry.options_model(study).parse(given, book.address)
        outputs, destination = files.check(options.output), saving.checked(options.destination)
        host.timeout = getattr(options, "timeout", host.timeout)
        recorder = Recorder(new_header(study, options))
        try:
            if given.get("resume"):
                free = [name for name, each in options.declared().items() if each.free_on_resume]
                recorder.find_earlier(ignoring=free)
            registry.run(study, Context(host, recorder, watcher.get()), options)
            recorder.finish()
        except UsageError as error:
            recorder.discard()
            raise UsageError(recorder.scrub(str(error))) from None
        except KeyboardInterrupt:
            interrupted = True

    record, view = recorder.record, registry.view(study)
    report = reports.build(record, reports.analyse(record))
    exports = list(saving.exports(report, record, destination)) if destination else []
    if view and view.attachment and record.path:
        exports += filter(None, [view.attachment(report, record.path)])
    findings = list(map(saving.write, exports))
    if recorder.write_error:
        message = f"The record could not be saved in {recorder.write_error}. Make room, or use -o."
        findings.append(saving.not_saved(message))
    saved = saving.save(reports.with_findings(report, findings), record, outputs)
    if interrupted:
        raise Interrupted(saved)
    return saved
