"""Starts the target in one fresh process after another, and last in one under a profiler."""

import random
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from envmeter.engine.context import Run
from envmeter.model.case import Case
from envmeter.model.codec import encode
from envmeter.model.trial import Failure, Trial
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies import options
from envmeter.studies.startup import whitelist
from envmeter.studies.startup.probe import StartupDetails, StartupProbe
from envmeter.studies.throughput.plan import MOST_ENVS
from envmeter.worker.profiled_functions import Function

TIMED, PROFILED = "start", "start-functions"
PHASES = (
    "python_imports",
    "task_config",
    "app_launch",
    "env_creation",
    "first_reset",
    "first_step",
    "close",
)


@dataclass(frozen=True, kw_only=True)
class Settings(options.Common):
    rounds: int = 5
    envs: tuple[int, ...] | None = None
    top_n: int | None = None
    whitelist: str | None = None
    patterns: dict[str, list[str]] = field(
        default_factory=dict, metadata={options.READ_FROM: "whitelist"}
    )
    package: tuple[str, ...] = ()
    config: str | None = None
    launch: str | None = None

    @property
    def most_functions(self) -> int:
        return self.top_n or (5 if self.patterns else 30)


CHECKS: dict[str, options.Check] = {
    "rounds": options.up_to(10_000),
    "envs": lambda name, value: options.wholes(name, value, MOST_ENVS),
    "top_n": options.whole,
    "whitelist": options.text,
    "patterns": lambda name, value: whitelist.read(Path(str(value))),
    "package": lambda name, value: tuple(map(str, options.items(name, value))),
}


@dataclass
class Start:
    """What one process gave. A failure leaves the phases before it."""

    seconds: dict[str, float] = field(default_factory=dict)
    memory_mb: dict[str, float] = field(default_factory=dict)
    hidden_s: float = 0.0
    """The imports inside `env_creation`, which count as `python_imports`."""
    resources: dict[str, float] = field(default_factory=dict)
    aftermath: StartupDetails | None = None
    functions: dict[str, list[Function]] = field(default_factory=dict)


def conduct(run: Run, settings: Settings) -> None:
    hooks = {"config": settings.config, "launch": settings.launch, "sized": bool(settings.envs)}
    cases = [Case(settings.subject, envs=size, options=hooks) for size in settings.envs or [1]]
    # A phase that failed once is not tried again, but those before it still get their rounds.
    broken: dict[int, str | None] = {}
    rng = random.Random(settings.seed)
    run.progress.expect(settings.rounds + 2)
    for number in range(settings.rounds + 1):
        run.progress.stage(f"round {number} of {settings.rounds}" if number else "first run")
        for case in rng.sample(cases, len(cases)) if number else cases:
            start, failure = _start(run, case, settings, broken.get(case.envs), profiled=False)
            if failure and (better := _better_adapter(run, case, failure)):
                conduct(run, replace(settings, adapter=better))
                return
            if failure:
                broken[case.envs] = failure.phase
            run.recorder.add(Trial(TIMED, case, number, settings.seed, encode(start), failure))
        run.progress.advance()

    run.progress.stage("profiling")
    start, failure = _start(run, cases[-1], settings, broken.get(cases[-1].envs), profiled=True)
    run.add(PROFILED, cases[-1], failure or Start(functions=start.functions), seed=settings.seed)


def _better_adapter(run: Run, case: Case, failure: Failure) -> str | None:
    """Detection must not touch an environment that is being timed, so it can mistake the API."""
    if (
        case.target.adapter
        or failure.cause != "raised"
        or not str(failure.phase).startswith("first_")
    ):
        return None
    with suppress(WorkerFailed), run.host.worker(case) as worker:
        worker.call(StartupProbe.begin, 0, False)
        phase: str | None = "python_imports"
        while phase not in (None, "first_reset"):
            phase = worker.call(StartupProbe.perform, str(phase)).following
        return worker.call(StartupProbe.better_adapter)
    return None


def _start(
    run: Run, case: Case, settings: Settings, stop_at: str | None, *, profiled: bool
) -> tuple[Start, Failure | None]:
    start = Start()
    try:
        with run.host.worker(case) as worker:
            up, loaded = worker.call(StartupProbe.begin, settings.seed, profiled)
            start.seconds = {"interpreter": up - worker.launched, "standard_library": loaded - up}
            start.memory_mb["interpreter"] = usage.memory_mb([worker])
            phase: str | None = "python_imports"
            while phase not in (None, stop_at, "close"):
                phase = _perform(worker, str(phase), start)
            start.resources = usage.resources(worker, gpu=bool(run.machine.gpus))
            with suppress(WorkerFailed):
                start.aftermath = worker.call(StartupProbe.aftermath)
            if phase == "close" and stop_at != "close":
                _perform(worker, phase, start)
            if profiled and "python_imports" in start.seconds:
                found = worker.call(StartupProbe.hot_functions, settings.package)
                start.functions = {
                    name: _chosen(name, each, settings) for name, each in found.items()
                }
    except WorkerFailed as error:
        return start, error.unless_usage()
    return start, None


def _perform(worker: LocalWorker, phase: str, start: Start) -> str | None:
    before = usage.memory_mb([worker])
    step = worker.call(StartupProbe.perform, phase)
    start.memory_mb[phase] = usage.memory_mb([worker]) - before
    start.seconds[phase] = step.seconds
    if phase == "env_creation":
        start.hidden_s = step.importing_s
        start.seconds[phase] -= start.hidden_s
        start.seconds["python_imports"] += start.hidden_s
    return step.following


def _chosen(phase: str, found: list[Function], settings: Settings) -> list[Function]:
    # Isaac Lab's `env_creation` includes the first reset, so its patterns have to reach there too.
    if (
        phase == "first_reset"
        and phase not in settings.patterns
        and "env_creation" in settings.patterns
    ):
        return [
            each
            for each in whitelist.select(found, settings.patterns["env_creation"])
            if each.calls
        ]
    if phase in settings.patterns:
        return whitelist.select(found, settings.patterns[phase])
    return found[: settings.most_functions]
