"""Runs `grader`: has each task solved, and then sends it every reply."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from envmeter.engine.context import Context
from envmeter.engine.tasks.options import ALL, chosen_tasks, task_name
from envmeter.errors import UsageError
from envmeter.model import Failure, Json
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.restarting_worker import RestartingWorker
from envmeter.studies.grader import replies
from envmeter.studies.grader.options import SEEDS, Options
from envmeter.studies.grader.probe import GraderProbe
from envmeter.studies.grader.replies import Reply
from envmeter.studies.grader.results import (
    INFORMED,
    LONGEST_KEPT,
    REPLY,
    RIGHT,
    SETUP,
    TASK,
    Graded,
    Key,
    Setup,
    Task,
)

REPEATS = 5
"""How often the right answer is graded on each task. Any other rewarded reply is graded twice."""
MOST_KILLS = 2
"""A reply that has hung or killed this many workers is not sent again."""


def run(context: Context, options: Options) -> None:
    context.progress.stage("looking at the environment")
    worker = _Worker(context, options)
    try:
        worker.open()
    except WorkerFailed as error:
        context.add(SETUP, options.cases[0], error.unless_usage(), seed=options.seed)
        return
    _Run(context, options, worker).all_tasks()
    worker.close()


class _Worker(RestartingWorker):
    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context.host, options.cases[0])
        self._seed = options.seed

    def prepare(self, worker: WorkerHandle) -> None:
        self.offer = worker.call(GraderProbe.build, self._seed)


class _Run:
    def __init__(self, context: Context, options: Options, worker: _Worker) -> None:
        self._context, self._options, self._worker = context, options, worker
        (self._case,), offer = options.cases, worker.offer
        self._kills = Counter[str]()
        default = [ALL] if options.task_arg else range(options.seed, options.seed + SEEDS)
        self._task_arg, self._tasks = None, offer.tasks
        if not options.trajectories:
            requested = options.tasks or default
            chosen = chosen_tasks(requested, options.task_arg, offer.tasks, offer.task_arg)
            self._task_arg, self._tasks = chosen
        if self._task_arg and options.episode:
            raise UsageError("A script picks its task by its index, so list indices in --tasks.")
        context.add(SETUP, self._case, Setup(offer.work, offer.packages, offer.unseen))

    def all_tasks(self) -> None:
        progress = self._context.progress
        progress.expect(2 * len(self._tasks))
        progress.stage("reading the tasks")
        looked = [(task, task_info) for task in self._tasks if (task_info := self._read_task(task))]
        right_answers = [task_info.right for _, task_info in looked if task_info.right]
        progress.stage("sending replies")
        for at, (task, task_info) in enumerate(looked):
            self._grade_right(task, task_info)
            others = right_answers[max(at - SEEDS, 0) : at + SEEDS]
            for reply in replies.for_task(task_info, others, self._options.replies):
                self._grade_reply(task, reply)
            progress.advance()

    def _read_task(self, task: Json) -> Task | None:
        self._context.stop_if_out_of_time()
        self._context.progress.advance()
        if self._kills[TASK] >= MOST_KILLS:
            return None
        try:
            task_info = self._worker.call(GraderProbe.look, task, self._task_arg)
        except WorkerFailed as error:
            self._context.add(
                TASK, self._case, self._note_failure(TASK, error), key=task_name(task)
            )
            return None
        if task_info.logged_reward is not None and task_info.logged_reward <= 0:
            task_info = replace(task_info, right=None)  # No episode of the log solved it.
        stored_info = replace(
            task_info,
            prompt="",
            example=None,
            right=task_info.right and task_info.right[:LONGEST_KEPT],
        )
        self._context.add(TASK, self._case, stored_info, key=task_name(task))
        return task_info

    def _grade_right(self, task: Json, task_info: Task) -> None:
        afresh = not task_info.repeats and self._options.policy is not None
        key = Key(task_name(task), RIGHT, "right", (task_info.right or "")[:LONGEST_KEPT])
        grade = partial(self._worker.call, GraderProbe.right, task, self._task_arg, afresh)
        for number in range(REPEATS if task_info.right is not None else int(afresh)):
            if self._record(key, number, grade) is None:
                break

    def _grade_reply(self, task: Json, reply: Reply) -> None:
        key = Key(task_name(task), reply.name, reply.kind, reply.text[:LONGEST_KEPT])
        arguments = task, self._task_arg, reply.text, reply.kind in INFORMED
        grade = partial(self._worker.call, GraderProbe.reply, *arguments)
        if (first := self._record(key, 0, grade)) and first.reward > 0:
            self._record(key, 1, grade)

    def _record(self, key: Key, number: int, grade: Callable[[], Graded]) -> Graded | None:
        self._context.stop_if_out_of_time()
        if self._kills[key.answer] >= MOST_KILLS:
            return None
        try:
            graded = grade()
        except WorkerFailed as error:
            self._context.add(
                REPLY, self._case, self._note_failure(key.answer, error), number, key=key
            )
            return None
        self._context.add(REPLY, self._case, graded, number, key=key)
        return graded

    def _note_failure(self, subject: str, error: WorkerFailed) -> Failure:
        """Count a crash or hang against `subject`, and discard a worker that lost its session."""
        failure = error.unless_usage()
        self._kills[subject] += failure.cause in ("died", "timeout")
        if failure.exception == "SessionLost":
            self._worker.discard()
        return failure
