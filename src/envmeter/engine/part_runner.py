"""Runs a study as one part of another, as audits and suites do."""

from dataclasses import replace

from envmeter.engine import parts, reports
from envmeter.engine.budget import run_within_budget
from envmeter.engine.context import Context, new_header
from envmeter.engine.identity.code import CodeLog
from envmeter.errors import UsageError
from envmeter.model import Case, Failure, Record, Target
from envmeter.options import TargetOptions
from envmeter.runner.fork_parent import ForkParent
from envmeter.runner.progress import NoProgress, PartProgress


def run_part(
    context: Context,
    name: str,
    study: str,
    options: TargetOptions,
    *,
    earlier: Record | None = None,
    resumable: bool = False,
    warm_parent: ForkParent | None = None,
) -> None:
    """Run a study as a part of this one, under its own budget, resuming from `earlier`."""
    recorder = context.recorder.part(new_header(study, options, name))
    recorder.earlier = earlier
    try:
        with context.host.for_part(options.timeout) as host:
            host.warm_parent = warm_parent
            if resumable or context.host.on_imports:
                host.on_imports = CodeLog(recorder, options, host).note
            progress = PartProgress(context.progress, name)
            inner = replace(context, host=host, recorder=recorder, progress=progress)
            is_complete = run_within_budget(study, inner, options)
    except UsageError as error:
        recorder.finish(complete=False)
        refusal = Failure("usage", recorder.scrub.text(str(error)))
        context.add(parts.PROBE, Case(Target(options.target)), refusal, key=name)
    else:
        recorder.finish(complete=is_complete)
        _show_answer(context, recorder.record)


def _show_answer(context: Context, part: Record) -> None:
    if isinstance(context.progress, NoProgress):
        return
    findings = reports.analyse(part).findings
    if answer := next((finding for finding in findings if finding.headline), None):
        context.progress.result(part.header.name, answer.first_sentence)
