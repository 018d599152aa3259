"""Determines the tasks, the actions and the restore method, once, before the trials."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from envmeter.engine.analysis import listed
from envmeter.engine.tasks.options import ALL, chosen_tasks
from envmeter.errors import UsageError, suggest
from envmeter.model import Failure, Json, trajectories
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.sensitivity.options import Options
from envmeter.studies.sensitivity.probe import SensitivityProbe, TargetInfo
from envmeter.studies.sensitivity.results import Setup
from envmeter.studies.sensitivity.state_restore import RestoreMethod
from envmeter.studies.sensitivity.trials import Design
from envmeter.studies.sensitivity.worker import SensitivityWorker

SEEDS = 10
MOST_SCREENED = 500
CONFIRMATIONS = 3


def prepare_setup(worker: SensitivityWorker, options: Options) -> Setup:
    worker.open()
    for_actions = options.mode == "actions"
    task_arg, tasks = tasks_of(options, worker.target)
    design = Design(options.seed, options.max_warmup_steps, options.horizon, task_arg)
    setup = Setup(worker.target, design, tasks)
    if options.trajectories and not for_actions:
        setup.logged = list(_logged_counts(options).values())
    if options.has_player:
        worker.configure(design, None)
        worker.call(SensitivityProbe.find_signal, tasks[0])
        return setup
    # One bad task among many must not stop the others, so `tasks` screens on the default one.
    task = tasks[0] if for_actions else None
    setup.names = worker.configure(design, task)
    chosen = tuple(dict.fromkeys(_action_index(name, setup.names) for name in options.action or ()))
    for action in range(len(setup.names)) if len(setup.names) <= MOST_SCREENED else chosen:
        if failure := _always_fails(worker, action, task):
            setup.broken[str(action)] = failure
    setup.design = replace(design, chosen=chosen or None, broken=tuple(map(int, setup.broken)))
    if len(setup.broken) == len(setup.names) > 0:
        raise WorkerFailed(setup.broken["0"])
    worker.configure(setup.design, task)
    worker.call(SensitivityProbe.find_signal, task)
    if for_actions:
        _screen_random_play(worker, setup, task)
        _choose_restore_method(worker, setup, task, options.replay)
        worker.configure(setup.design, task)
    return setup


def tasks_of(options: Options, target: TargetInfo) -> tuple[str | None, list[Json]]:
    if options.mode == "actions":
        requested: Sequence[Json] = [options.task]
    elif options.trajectories:
        return None, list(_logged_counts(options))
    else:
        has_few_seeds = not target.task_arg and 0 < len(target.tasks) < SEEDS
        takes_all = options.task_arg or target.all_by_default or has_few_seeds
        requested = options.tasks or ([ALL] if takes_all else range(SEEDS))
    task_arg, tasks = chosen_tasks(requested, options.task_arg, target.tasks, target.task_arg)
    if task_arg and options.episode and options.mode == "tasks":
        raise UsageError("A script picks its task by its index, so list indices in --tasks.")
    return task_arg, tasks


def _logged_counts(options: Options) -> Counter[str]:
    assert options.play.trajectories is not None
    return Counter(episode.task for episode in trajectories.read(Path(options.play.trajectories)))


def _action_index(name: str, names: list[str]) -> int:
    """Find an action by name (in any letter case, if that is unambiguous) or by position."""
    matches = [at for at, known in enumerate(names) if known.casefold() == name.casefold()]
    if name in names or len(matches) == 1:
        return names.index(name) if name in names else matches[0]
    if name.isdecimal() and len(name) < 9 and int(name) < len(names):
        return int(name)
    hint = suggest(name, names)
    raise UsageError(f"There is no action {name!r}.{hint} There are: {listed(names)}.")


def _always_fails(worker: SensitivityWorker, action: int, task: Json) -> Failure | None:
    for number in (None, *range(1, CONFIRMATIONS + 1)):
        try:
            worker.call(SensitivityProbe.screen, action, task, number)
        except WorkerFailed as error:
            failure = error.failure
            if failure.cause in ("usage", "unsupported") or failure.phase != "step":
                raise
            worker.discard()
        else:
            return None
    return failure


def _screen_random_play(worker: SensitivityWorker, setup: Setup, task: Json) -> None:
    """Drop a warm-up that would use the episode up, and keep failing actions out of the horizon."""
    try:
        if setup.design.max_warmup_steps and worker.call(SensitivityProbe.has_one_turn, task):
            setup.design = replace(setup.design, max_warmup_steps=0)
        elif setup.design.horizon:
            setup.avoided = worker.call(SensitivityProbe.failing_actions, task)
            setup.design = replace(setup.design, avoided=tuple(map(int, setup.avoided)))
    except WorkerFailed:  # The trials will show that failure, with its state.
        worker.discard()
    worker.configure(setup.design, task)


def _choose_restore_method(
    worker: SensitivityWorker, setup: Setup, task: Json, only_replay: bool
) -> None:
    """Pick the fastest method that passes its proof. A copy or fork misses a server's state."""
    timeout = worker.timeout
    try:
        replay_s = worker.call(SensitivityProbe.prove, "replay", task)
    except WorkerFailed:
        return  # Some state crashes. The replay needs no proof, and the trials will show the crash.
    if replay_s is None:
        setup.design = replace(setup.design, paired=False)
        return
    seconds: dict[RestoreMethod, float] = {"replay": replay_s}
    can_copy = not (only_replay or setup.target.exclusive or setup.target.is_vector)
    others: tuple[RestoreMethod, ...] = ("snapshot", "fork") if can_copy else ()
    for method in others:
        worker.timeout = min(timeout, 3 + 20 * replay_s)  # A fork of a threaded process may hang.
        try:
            took = worker.call(SensitivityProbe.prove, method, task)
        except WorkerFailed:
            took = None
        if took is None:
            setup.rejected.append(method)
            worker.discard()  # A bad copy may have harmed the original.
        else:
            seconds[method] = took
    worker.timeout = timeout
    setup.design = replace(setup.design, restore=min(seconds, key=lambda method: seconds[method]))
