"""Sends one task the replies that may stall a grader, and calls it as trainers' threads do."""

from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.engine.tasks.offered import task_name
from envmeter.model import Json
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.grader.probe import GraderProbe
from envmeter.studies.grader.replies import ENDLESS
from envmeter.studies.grader.results import (
    IN_THREAD,
    LONGEST_KEPT,
    RIGHT,
    Hazards,
    Key,
    Sent,
    is_slow,
)
from envmeter.studies.grader.worker import GraderWorker

LONGEST_S = 20.0
LONGEST_PROGRAM_S = 35.0
"""A reply is stopped after so long. The tests of a program often allow it 30 s."""
LONGEST_TIMES = 50
"""It also gets so many times as long as the right answer takes."""
BATCH_TASKS = 4


def try_all(
    context: Context, worker: GraderWorker, tasks: list[Json], answer: str | None
) -> Hazards:
    """Try the first of these tasks, whose right `answer` may be known."""
    task, is_function = tasks[0], worker.offer.setup.dataset is not None
    trials = _Trials(context, worker, task, has_right=answer is not None)
    try:
        order = worker.call(GraderProbe.order_effect, tasks[:BATCH_TASKS]) if is_function else None
    except WorkerFailed as error:
        error.unless_usage()
        order = None
    keys = worker.call(GraderProbe.costly_replies, task)
    on_main = trials.until_slow(keys, in_thread=False)
    has_hung = any(sent.failure and sent.failure.cause == "timeout" for sent in on_main)
    # A program runs in a process of its own, so a thread makes no difference to it.
    again = [key for key in keys[: len(on_main)] if key.answer != ENDLESS and not has_hung]
    right = Key(task_name(task), RIGHT + IN_THREAD, "right", (answer or "")[:LONGEST_KEPT])
    in_thread = trials.send(right, None, in_thread=True) if is_function and answer else None
    off_main = [] if in_thread and in_thread.failure else trials.until_slow(again, in_thread=True)
    # Only a time limit may fairly be expected to hold in any thread.
    off_main = [sent for sent in off_main if not sent.failure or sent.failure.cause == "timeout"]
    if in_thread or again:
        worker.discard()  # Its event loop has moved to a thread for good.
    return Hazards(on_main + off_main, in_thread if trials.right_works else None, order)


class _Trials:
    def __init__(self, context: Context, worker: GraderWorker, task: Json, has_right: bool) -> None:
        self._context, self._worker, self._task = context, worker, task
        self._usual_s, self.right_works = 0.0, False
        self._has_right = has_right
        self._warm_up()

    def until_slow(self, keys: list[Key], *, in_thread: bool) -> list[Sent]:
        """Send replies until one hangs, or is slow twice."""
        results = []
        for key in keys:
            name = key.answer + IN_THREAD if in_thread else key.answer
            kept = replace(key, answer=name, text=key.text[:LONGEST_KEPT])
            sent = self.send(kept, key.text, in_thread=in_thread)
            if self._is_slow(sent) and key.answer != ENDLESS and not in_thread:
                sent = self.send(kept, key.text, in_thread=in_thread)
            results.append(sent)
            if self._is_slow(sent) or (sent.failure and sent.failure.cause == "timeout"):
                break
        return results

    def send(self, key: Key, text: str | None, *, in_thread: bool) -> Sent:
        self._context.stop_if_out_of_time()
        worker, timeout = self._worker, self._worker.timeout
        longest_s = LONGEST_PROGRAM_S if key.answer == ENDLESS else LONGEST_S
        worker.open()
        worker.timeout = min(timeout, max(longest_s, LONGEST_TIMES * self._usual_s))
        try:
            return Sent(key, worker.call(GraderProbe.send, self._task, text, in_thread))
        except WorkerFailed as error:
            return Sent(key, failure=error.unless_usage())
        finally:
            worker.timeout = timeout

    def _is_slow(self, sent: Sent) -> bool:
        return sent.graded is not None and is_slow(sent.graded.seconds or 0.0, self._usual_s)

    def _warm_up(self) -> None:
        """Time a usual reply. The first call may still have something to load."""
        try:
            for _ in range(2):
                text = None if self._has_right else "0"
                graded = self._worker.call(GraderProbe.send, self._task, text, False)
                self._usual_s, self.right_works = graded.seconds or 0.0, True
        except WorkerFailed as error:
            error.unless_usage()
