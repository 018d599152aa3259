"""Runs a study as one part of another, as audits and suites do."""

import math

from envmeter.engine import parts, registry
from envmeter.engine.context import Context, new_header
from envmeter.engine.identity.code import CodeLog
from envmeter.errors import UsageError
from envmeter.model import Case, Failure, Record, Target
from envmeter.options import TargetOptions
from envmeter.runner.calls import OutOfTime
from envmeter.runner.progress import PartProgress


def run_part(
    context: Context,
    name: str,
    study: str,
    options: TargetOptions,
    *,
    seconds: float = math.inf,
    earlier: Record | None = None,
    resumable: bool = False,
) -> None:
    """Run a study as a part of this one, for at most `seconds`, resuming from `earlier`."""
    recorder = context.recorder.part(new_header(study, options, name))
    recorder.earlier = earlier
    try:
        with context.host.for_part(options.timeout, seconds) as host:
            if resumable or context.host.on_imports:
                host.on_imports = CodeLog(recorder, options, host).note
            progress = PartProgress(context.progress, name)
            registry.run(study, Context(host, recorder, progress), options)
    except UsageError as error:
        stopped = Failure("usage", recorder.scrub.text(str(error)))
    except OutOfTime:
        stopped = Failure("timeout", "its share of the time ran out")
    else:
        recorder.finish()
        return
    recorder.finish(complete=False)
    context.add(parts.PROBE, Case(Target(options.target)), stopped, key=name)
