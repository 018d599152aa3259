"""What is settled once, before the trials: the tasks, the actions, and the way back to a state."""

from dataclasses import dataclass, field, replace

from envmeter.engine.analysis import listed
from envmeter.errors import UsageError, suggest
from envmeter.model.codec import Json
from envmeter.model.trial import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.sensitivity.bench import Bench
from envmeter.studies.sensitivity.experiment import Design
from envmeter.studies.sensitivity.options import ALL, Settings
from envmeter.studies.sensitivity.probe import SensitivityProbe, TargetInfo
from envmeter.studies.sensitivity.rewards import MOST_TASKS
from envmeter.studies.sensitivity.state_restore import RestoreMethod

SEEDS = 10
MOST_SCREENED = 500
CONFIRMATIONS = 3


@dataclass
class Setup:
    offerings: TargetInfo
    design: Design
    tasks: list[Json]
    """For `actions`, the one task, which may be None."""
    names: list[str] = field(default_factory=list)
    broken: dict[str, Failure] = field(default_factory=dict)
    """By the action's index."""
    rejected: list[str] = field(default_factory=list)
    """The ways that did not match a replay."""


def settle(bench: Bench, settings: Settings) -> Setup:
    bench.open()
    for_actions = settings.mode == "actions"
    task_arg, tasks = _tasks(settings, bench.offerings)
    design = Design(settings.seed, settings.max_warmup_steps, settings.horizon, task_arg)
    setup = Setup(bench.offerings, design, tasks)
    # One bad task among many must not stop the others, so those are screened on the default one.
    task = tasks[0] if for_actions else None
    setup.names = bench.arrange(design, task, for_actions)
    chosen = tuple(dict.fromkeys(_index(name, setup.names) for name in settings.action or ()))
    for action in range(len(setup.names)) if len(setup.names) <= MOST_SCREENED else chosen:
        if failure := _always_fails(bench, action, task):
            setup.broken[str(action)] = failure
    setup.design = replace(design, chosen=chosen or None, broken=tuple(map(int, setup.broken)))
    if len(setup.broken) == len(setup.names) > 0:
        raise WorkerFailed(setup.broken["0"])
    bench.arrange(setup.design, task, for_actions)
    bench.call(SensitivityProbe.find_signal, task)
    if for_actions:
        _choose_way(bench, setup, task, settings.replay)
        bench.arrange(setup.design, task, True)
    return setup


def _tasks(settings: Settings, offerings: TargetInfo) -> tuple[str | None, list[Json]]:
    """The argument that picks a task, and the tasks. Without an argument, they are seeds."""
    tasks = [settings.task] if settings.mode == "actions" else list(settings.tasks or ())
    if settings.mode == "tasks" and (tasks == [ALL] or (not tasks and settings.task_arg)):
        if not 0 < len(offerings.tasks) <= MOST_TASKS:
            raise UsageError(
                f"The environment does not list 1 to {MOST_TASKS:,} tasks: give --tasks."
            )
        return settings.task_arg or offerings.task_arg, offerings.tasks
    tasks = tasks or list(range(SEEDS))
    named = [each for each in tasks if each is not None]
    if not settings.task_arg and all(type(each) is int and 0 <= each < 2**31 for each in named):
        return None, tasks
    if (task_arg := settings.task_arg or offerings.task_arg) is None:
        raise UsageError(
            "A task that is no seed needs --task-arg: reset's argument or option for it."
        )
    if offerings.tasks and not settings.task_arg:  # With --task-arg, any value may be meant.
        for task in (each for each in named if each not in offerings.tasks):
            near = suggest(str(task), map(str, offerings.tasks))
            raise UsageError(f"The environment has no task {task!r}.{near}")
    return task_arg, tasks


def _index(name: str, names: list[str]) -> int:
    """By its name, in any letter case if that is unambiguous; or by its position."""
    alike = [at for at, each in enumerate(names) if each.casefold() == name.casefold()]
    if name in names or len(alike) == 1:
        return names.index(name) if name in names else alike[0]
    if name.isdecimal() and len(name) < 9 and int(name) < len(names):
        return int(name)
    raise UsageError(
        f"There is no action {name!r}.{suggest(name, names)} There are: {listed(names)}."
    )


def _always_fails(bench: Bench, action: int, task: Json) -> Failure | None:
    for number in (None, *range(1, CONFIRMATIONS + 1)):
        try:
            bench.call(SensitivityProbe.screen, action, task, number)
        except WorkerFailed as error:
            failure = error.failure
            if failure.cause in ("usage", "unsupported") or failure.phase != "step":
                raise
            bench.discard()
        else:
            return None
    return failure


def _choose_way(bench: Bench, setup: Setup, task: Json, only_replay: bool) -> None:
    """The fastest that is proven. A server's state is out of the reach of a copy or a fork."""
    usual = bench.timeout
    try:
        replay_s = bench.call(SensitivityProbe.prove, "replay", task)
    except WorkerFailed:
        return  # Some state crashes. The replay needs no proof, and the trials will show the crash.
    if replay_s is None:
        setup.design = replace(setup.design, paired=False)
        return
    seconds: dict[RestoreMethod, float] = {"replay": replay_s}
    others: tuple[RestoreMethod, ...] = (
        () if only_replay or setup.offerings.exclusive else ("snapshot", "fork")
    )
    for way in others:
        bench.timeout = min(usual, 3 + 20 * replay_s)  # A fork of a threaded process may hang.
        try:
            took = bench.call(SensitivityProbe.prove, way, task)
        except WorkerFailed:
            took = None
        if took is None:
            setup.rejected.append(way)
            bench.discard()  # A bad copy may have harmed the original.
        else:
            seconds[way] = took
    bench.timeout = usual
    setup.design = replace(setup.design, way=min(seconds, key=lambda way: seconds[way]))
