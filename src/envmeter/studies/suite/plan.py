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
    chosen = [(e, models[e.study].from_settings(e.settings)) for e in options.runs]
    _check_addresses(context, options.suite, [(e.name, c) for e, own in chosen for c in own.cases])
    for entry, own in chosen:
        begun = _resumable(context, entry, own) if earlier else None
        if begun is None or not begun.complete:
            run_part(context, entry.name, entry.study, own, earlier=begun, resumable=True)
        elif verdicts.judge(entry, parts.analysed(begun)).errors:
            run_part(context, entry.name, entry.study, own, resumable=True)
        else:
            context.recorder.copy(begun)


def _resumable(context: Context, entry: Entry, options: TargetOptions) -> Record | None:
    """Return the entry's part of the earlier run, unless its options or its code have changed."""
    earlier, key = context.recorder.earlier, (entry.name, entry.study)
    named = (
        p for p in (earlier.parts if earlier else ()) if (p.header.name, p.header.study) == key
    )
    if (begun := next(named, None)) is None:
        return None
    header = Recorder(new_header(entry.study, options)).record.header
    if changes := settings.changes(begun.header, header) or code.changes(begun, options):
        resuming.note_changes(context.recorder, changes, entry.name)
        return None
    return begun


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

    # Reversed, so that each distinct target keeps the name of its first run.
    distinct = {(c.target.address, c.target.python, c.play): (n, c) for n, c in reversed(named)}
    errors = context.host.each(usage_error, distinct.values(), context.cores)
    if first := next(filter(None, errors), None):
        raise UsageError(first)
