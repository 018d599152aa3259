"""Runs a suite's entries in order. One that fails does not stop the others."""

from envmeter.engine import parts, registry
from envmeter.engine.context import Context, new_header
from envmeter.engine.identity import code, resuming, settings
from envmeter.engine.part_runner import run_part
from envmeter.errors import UsageError
from envmeter.model import Case, Record
from envmeter.model.recorder import Recorder
from envmeter.options import TargetOptions
from envmeter.options.toml_file import as_keys
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.suite import verdicts
from envmeter.studies.suite.options import Options
from envmeter.studies.suite.suite_file import Entry
from envmeter.worker.env_probe import EnvProbe


def run(context: Context, options: Options) -> None:
    earlier = context.recorder.earlier
    models = registry.target_studies()
    chosen = [(entry, models[entry.study].from_settings(entry.settings)) for entry in options.runs]
    named = [(entry.name, case) for entry, run_options in chosen for case in run_options.cases]
    _check_addresses(context, options.suite, named)
    for entry, run_options in chosen:
        earlier_part = _resumable(context, entry, run_options) if earlier else None
        if earlier_part is None or not earlier_part.complete:
            run_part(
                context, entry.name, entry.study, run_options, earlier=earlier_part, resumable=True
            )
        elif verdicts.judge(entry, parts.analysed(earlier_part)).errors:
            run_part(context, entry.name, entry.study, run_options, resumable=True)
        else:
            context.recorder.copy(earlier_part)


def _resumable(context: Context, entry: Entry, options: TargetOptions) -> Record | None:
    """Return the entry's part of the earlier run, unless its options or its code have changed."""
    earlier, key = context.recorder.earlier, (entry.name, entry.study)
    named = (
        part
        for part in (earlier.parts if earlier else ())
        if (part.header.name, part.header.study) == key
    )
    if (earlier_part := next(named, None)) is None:
        return None
    header = Recorder(new_header(entry.study, options)).record.header
    changes = settings.changes(earlier_part.header, header) or code.changes(earlier_part, options)
    if changes:
        resuming.note_changes(context.recorder, changes, entry.name)
        return None
    return earlier_part


def _check_addresses(context: Context, suite: str, named: list[tuple[str, Case]]) -> None:
    """Load every target first, so that a misspelt one stops the suite now, not after an hour."""
    context.progress.stage("looking for the targets")

    def usage_error(pair: tuple[str, Case]) -> str | None:
        try:
            with context.host.worker(pair[1]) as worker:
                worker.call(EnvProbe.load)
        except WorkerFailed as error:
            if error.failure.cause == "usage":
                return f"{suite}: {pair[0]}: {as_keys(error.failure.message)}"
        return None

    # Go in reverse, so that each distinct target keeps the name of its first run.
    distinct = {
        (case.target.address, case.target.python, case.play): (name, case)
        for name, case in reversed(named)
    }
    errors = context.host.map(usage_error, distinct.values(), context.cores)
    if first := next(filter(None, errors), None):
        raise UsageError(first)
