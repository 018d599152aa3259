"""Runs `startup`: times the target in a series of fresh processes, then profiles one more."""

import random
from contextlib import suppress
from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.model import Case, Failure, Trial
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.startup import whitelist
from envmeter.studies.startup.options import Options
from envmeter.studies.startup.probe import StartupProbe
from envmeter.studies.startup.results import PROFILED, TIMED, Start
from envmeter.worker.profiled_functions import Function


def run(context: Context, options: Options) -> None:
    cases = [Case(options.subject, envs=size, play=options.play) for size in options.envs or [1]]
    # A phase that failed once is not tried again, but those before it still get their rounds.
    broken: dict[int, str | None] = {}
    rng = random.Random(options.seed)
    context.progress.expect(options.rounds + 2)
    for number in range(options.rounds + 1):
        context.progress.stage(f"round {number} of {options.rounds}" if number else "first run")
        for case in rng.sample(cases, len(cases)) if number else cases:
            start, failure = _measure_start(context, case, options, broken.get(case.envs))
            if failure and (better := _better_adapter(context, case, options, failure)):
                run(context, replace(options, adapter=better))
                return
            if failure:
                broken[case.envs] = failure.phase
            context.recorder.add(Trial(TIMED, case, number, options.seed, start, failure))
        context.progress.advance()

    context.progress.stage("profiling")
    case = cases[-1]
    start, failure = _measure_start(context, case, options, broken.get(case.envs), profiled=True)
    start.details = start.details and replace(start.details, imports={}, packages={})
    context.add(PROFILED, case, failure or start, seed=options.seed)


def _better_adapter(context: Context, case: Case, options: Options, failure: Failure) -> str | None:
    """Detect the API again after a failure: in a timed run, detection cannot touch the target."""
    in_first_call = str(failure.phase).startswith("first_")
    if case.target.adapter or failure.cause != "raised" or not in_first_call:
        return None
    with suppress(WorkerFailed), context.host.worker(case) as worker:
        worker.call(StartupProbe.begin, 0, False, options.hooks, bool(options.envs))
        phase: str | None = "python_imports"
        while phase not in (None, "first_reset"):
            phase = worker.call(StartupProbe.perform, str(phase)).next_phase
        return worker.call(StartupProbe.better_adapter)
    return None


def _measure_start(
    context: Context, case: Case, options: Options, stop_at: str | None, *, profiled: bool = False
) -> tuple[Start, Failure | None]:
    context.stop_if_out_of_time()
    start, hooks, sized = Start(), options.hooks, bool(options.envs)
    try:
        with context.host.worker(case) as worker:
            up, loaded = worker.call(StartupProbe.begin, options.seed, profiled, hooks, sized)
            start.seconds = {"interpreter": up - worker.launched, "standard_library": loaded - up}
            start.memory_mb["interpreter"] = usage.memory_mb([worker])
            if profiled and options.follows_isaac_3:
                worker.call(StartupProbe.follow_isaac_3)
            phase: str | None = "python_imports"
            while phase not in (None, stop_at, "close"):
                phase = _perform(worker, str(phase), start)
            start.resources = usage.resources(worker, context.machine)
            with suppress(WorkerFailed):
                start.details = worker.call(StartupProbe.details)
            if phase == "close" and stop_at != "close":
                _perform(worker, phase, start)
            if profiled and "python_imports" in start.seconds:
                by_phase = worker.call(StartupProbe.hot_functions, options.package)
                for name, functions in by_phase.items():
                    start.functions[name] = _select_functions(name, functions, options)
    except WorkerFailed as error:
        return start, error.unless_usage()
    return start, None


def _perform(worker: LocalWorker, phase: str, start: Start) -> str | None:
    before = usage.memory_mb([worker])
    step = worker.call(StartupProbe.perform, phase)
    start.memory_mb[phase] = usage.memory_mb([worker]) - before
    start.seconds[phase] = step.seconds
    if phase == "env_creation":
        # The environment's own timers may hold imports, and parts must not outgrow their whole.
        start.hidden_s = min(step.importing_s, max(step.seconds - step.parts_s, 0.0))
        start.seconds[phase] -= start.hidden_s
        start.seconds["python_imports"] += start.hidden_s
    return step.next_phase


def _select_functions(phase: str, functions: list[Function], options: Options) -> list[Function]:
    if phase in options.patterns:
        return whitelist.select(functions, options.patterns[phase])
    # Isaac Lab's `env_creation` includes the first reset, so its patterns apply there too.
    if phase == "first_reset" and "env_creation" in options.patterns:
        selected = whitelist.select(functions, options.patterns["env_creation"])
        return [function for function in selected if function.calls]
    return functions[: options.most_functions]
