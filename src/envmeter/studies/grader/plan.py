"""Runs `grader`: learns from the first tasks in one worker, and then spreads all over many."""

from collections.abc import Sequence
from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.engine.tasks.offered import task_name
from envmeter.model import Json, Trial
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.grader import hazards, task_order
from envmeter.studies.grader.jobs import GraderQueue
from envmeter.studies.grader.options import SEEDS, Options
from envmeter.studies.grader.probe import GraderProbe, Look
from envmeter.studies.grader.results import HAZARDS, REPLY, SETUP, TASK, Design
from envmeter.studies.grader.worker import MOST_KILLS, GraderWorker

FIELD_TASKS = 3
"""The field of an action is chosen on so many tasks."""


def run(context: Context, options: Options) -> None:
    _take_over_finished_tasks(context)
    (case,) = options.cases
    context.progress.stage("looking at the environment")
    with context.cluster(options.ray_address, case) as cluster:
        first = GraderWorker(context.host, case, 0, options)
        try:
            tasks = _set_up(context, first, options)
            sources = first.call(GraderProbe.sources) if cluster else {}
        except WorkerFailed as error:
            context.add(SETUP, case, error.unless_usage(), seed=options.seed)
            return
        queue = GraderQueue(context, case, options, first.design, tasks)
        context.progress.stage("sending replies")
        if cluster:
            first.close()
            cluster.open(context.cores, sources)
            failure = queue.run_on_cluster(cluster, exactly=options.workers, most=len(tasks))
        else:
            # Unlike an environment, a function has no ports or sessions that others might need.
            count = options.workers or (min(context.cores, len(tasks)) if options.dataset else 1)
            failure = queue.run_locally(first, count)
    if failure:
        context.add(SETUP, case, failure, seed=options.seed)


def _take_over_finished_tasks(context: Context) -> None:
    earlier = context.recorder.earlier
    finished = {trial.key for trial in earlier.of(TASK)} if earlier else set()

    def is_finished(trial: Trial) -> bool:
        if trial.probe == REPLY:
            return trial.key["task"] in finished
        return trial.probe != SETUP or trial.failure is None

    context.recorder.resume(keep=is_finished)


def _set_up(context: Context, worker: GraderWorker, options: Options) -> Sequence[Json]:
    """Choose the tasks and the field, collect some answers, and try the hazards."""
    worker.open()
    (case,), record = options.cases, context.recorder.record
    task_arg, tasks = task_order.choose(options, worker.offer)
    worker.configure(design := Design(task_arg, user_replies=options.replies))
    try:
        field = worker.call(GraderProbe.choose_field, list(tasks[:FIELD_TASKS]), options.field)
    except WorkerFailed as error:  # The tasks' own trials will show it.
        field, _ = options.field, error.unless_usage()
    worker.configure(design := replace(design, field=field))
    context.progress.stage("reading the tasks")
    looks = _looks(context, worker, tasks[:SEEDS])
    answers = (look.answer for _, look in looks if look.answer is not None)
    worker.configure(replace(design, answers=tuple(dict.fromkeys(answers))))
    repeated = [] if options.tasks or options.dataset else _repeated(looks)
    if not record.of(SETUP):
        context.add(SETUP, case, replace(worker.offer.setup, repeated_tasks=len(repeated)))
    if looks and not record.of(HAZARDS):
        context.progress.stage("sending costly replies")
        solved_first = sorted(looks, key=lambda pair: pair[1].answer is None)
        tried = [task for task, _ in solved_first]
        context.add(
            HAZARDS, case, hazards.try_all(context, worker, tried, solved_first[0][1].answer)
        )
    return [task for task in tasks if task_name(task) not in repeated] if repeated else tasks


def _looks(
    context: Context, worker: GraderWorker, tasks: Sequence[Json]
) -> list[tuple[Json, Look]]:
    """Read each task. One that fails is left to its own trial, which reports that."""
    looks, kills = [], 0
    for task in tasks:
        context.stop_if_out_of_time()
        try:
            looks.append((task, worker.call(GraderProbe.look, task)))
        except WorkerFailed as error:
            kills += error.unless_usage().cause in ("died", "timeout")
            if kills >= MOST_KILLS:
                break
    return looks


def _repeated(looks: list[tuple[Json, Look]]) -> list[str]:
    """Name the seeds that bring up an earlier one's task.

    If all start alike and no answer is known, the tasks may differ in what is hidden.
    """
    firsts = {look: task for task, look in reversed(looks)}
    if len(firsts) == 1 and looks[0][1].answer is None:
        return []
    return [task_name(task) for task, look in looks if firsts[look] != task]
