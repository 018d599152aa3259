"""The worker side of `grader`: learns where replies go, and grades them task by task."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from envmeter.adapters.rewards.columns import cell
from envmeter.adapters.rewards.tasks import Tasks
from envmeter.adapters.text.answers import Form, form_of, wrong_for
from envmeter.engine.tasks import offered
from envmeter.engine.tasks.offered import task_name
from envmeter.errors import UsageError, suggest
from envmeter.model import Json
from envmeter.play.batches import plays_batches
from envmeter.studies.grader import replies
from envmeter.studies.grader.replies import Reply, Subject
from envmeter.studies.grader.results import (
    INFORMED,
    LONGEST_KEPT,
    RIGHT,
    DatasetInfo,
    Design,
    Graded,
    GradedTask,
    Key,
    Sent,
    Setup,
    Task,
    is_slow,
)
from envmeter.studies.grader.sender import Sender
from envmeter.studies.grader.tally import Tally
from envmeter.targets import Instance
from envmeter.worker import memory_cap
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.failures import describe
from envmeter.worker.packages import imported_versions

REPEATS = 5
"""How often the right answer is graded on each task. Any other rewarded reply is graded twice."""
REPLY_PHASE = "reply "
"""With a reply's name, the phase by which the runner learns which reply killed the worker."""


@dataclass(frozen=True)
class Offer:
    setup: Setup
    tasks: list[Json]
    task_arg: str | None
    task_count: int | None
    """How many tasks the seeds from 0 on bring up, if the environment says so."""


@dataclass(frozen=True)
class Look:
    answer: str | None
    """The right answer, without its markup."""
    identity: str
    """A digest of the first observation."""


class GraderProbe(EnvProbe):
    needs_no_actions = True

    def build(self, index: int, seed: int, reward_key: str | None) -> Offer:
        self.load()
        self.add_instance(Instance(index, seed))
        adapter = self.identified()[1]
        if plays_batches(adapter):
            raise UsageError("The target is a vector. Name the single environment that it holds.")
        (loop := self.episode_loop(adapter)).open()
        adapter.actions_are_made_up = False  # A grader has to take any text.
        self._sender = Sender(loop, self.channel, seed, reward_key)
        self._dataset = adapter.env if isinstance(adapter.env, Tasks) else None
        self._is_served = self.source.backends == ("sessions",)
        work = self.source.identify(adapter.describe())
        setup = Setup(work, imported_versions(), adapter.unseen, self._about(), self._is_served)
        tasks, task_arg = offered.tasks_of(adapter, self.source.reset_args.get("split"))
        return Offer(setup, list(self._sender.best_logged) or tasks, task_arg, adapter.task_count)

    def configure(self, design: Design) -> None:
        self._sender.configure(design)

    def choose_field(self, tasks: list[Json], named: str | None) -> str | None:
        """Return the field of an action in which junk costs most, if it has several for text."""
        sender = self._sender
        fields, design = sender.fields(tasks[0]), sender.design
        if named and named not in fields:
            problem = f"Its actions have no field {named!r} for text.{suggest(named, fields)}"
            raise UsageError(f"{problem} They have: {', '.join(filter(None, fields)) or 'none'}.")
        if named or len(fields) < 2:
            return named

        def gain(field: str, task: Json) -> float:
            sender.configure(replace(design, field=field))
            try:
                if sender.look(task)[0].right is None:
                    return 0.0
                junk = sender.reply(task, replies.JUNK, informed=True)
                return sender.right(task).reward - junk.reward
            except UsageError:
                raise
            except Exception:  # The trials show such a crash, if this field is the one.
                return 0.0

        return max(fields, key=lambda field: sum(gain(field, task) for task in tasks))

    def look(self, task: Json) -> Look:
        read, identity = self._sender.look(task)
        right = self._subject(task, read).right
        return Look(right.core if right else None, identity)

    def grade_task(self, task: Json, skipped: list[str]) -> GradedTask:
        """Send a task all replies but those named, and tell the runner of each beforehand."""
        return self._grade(task, skipped, announced=True)

    def tally(self, tasks: list[Json], skipped: list[str]) -> Tally:
        results = (self._grade(task, skipped, announced=False) for task in tasks)
        return Tally.of(results, from_dataset=self._dataset is not None)

    def key_of(self, task: Json, name: str) -> Key:
        read, _ = self._sender.look(task)
        offered_replies = replies.for_task(self._subject(task, read), self._sender.design)
        right = Reply(RIGHT, "right", read.right or "")
        return _key(task, next((reply for reply in offered_replies if reply.name == name), right))

    def costly_replies(self, task: Json) -> list[Key]:
        """List the task's costly replies. Their texts are whole."""
        subject = self._subject(task, self._sender.look(task)[0])
        name = task_name(task)
        return [Key(name, reply.name, reply.kind, reply.text) for reply in replies.costly(subject)]

    def send(self, task: Json, text: str | None, in_thread: bool) -> Graded:
        """Grade one reply, or else the right answer, on the main thread or on another."""
        self._sender.step_phase = "step"
        grade = partial(self._sender.right, task)
        if text is not None:
            grade = partial(self._sender.reply, task, text, informed=True)
        with memory_cap.applied(), ThreadPoolExecutor(1) as thread:
            return thread.submit(grade).result() if in_thread else grade()

    def order_effect(self, tasks: list[Json]) -> str | None:
        """Grade one batch in two orders, and describe a reward that changes. None: no batches."""
        if (dataset := self._dataset) is None or not dataset.call.takes_batches:
            return None
        self.channel.enter("step")
        batch = [
            (task, form.holding(core))
            for task in tasks
            if (form := dataset.answer(task))
            for core in (form.core, wrong_for(form.core, self._sender.design.answers)[0])
        ]

        def rewards(order: list[tuple[int, str]]) -> dict[tuple[int, str], float | None]:
            self.channel.heartbeat()
            rows = [dataset.rows[task % len(dataset.rows)] for task, _ in order]
            graded = dataset.call.grade_batch(rows, [text for _, text in order])
            return {sent: result.reward for sent, result in zip(order, graded, strict=True)}

        if not batch:
            return None
        forward, backward = rewards(batch), rewards(batch[::-1])
        for task, text in batch:
            one, other = forward[task, text] or 0.0, backward[task, text] or 0.0
            if abs(one - other) > 1e-3 * max(abs(one), abs(other), 1.0):
                return f"{text!r:.80} earned {one:g} on task {task}, and {other:g} in reverse order"
        return ""

    def _grade(self, task: Json, skipped: list[str], *, announced: bool) -> GradedTask:
        sender = self._sender
        sender.step_phase = "step" if announced else None
        read, _ = sender.look(task)
        sent: list[Sent] = []

        def attempt(reply: Reply, grade: Callable[[], Graded]) -> Graded | None:
            sender.step_phase = REPLY_PHASE + reply.name if announced else None
            try:
                sent.append(Sent(_key(task, reply), grade()))
            except UsageError:
                raise
            except (Exception, SystemExit) as error:
                if self._is_served and isinstance(error, ConnectionError):
                    self.channel.phase = REPLY_PHASE + reply.name  # It needs a new session.
                    raise
                sent.append(Sent(_key(task, reply), failure=describe(error, self.channel.phase)))
            return sent[-1].graded

        afresh = not read.repeats and self.case.play.chooses
        right, usual_s = Reply(RIGHT, "right", read.right or ""), 0.0
        for _ in range(0 if RIGHT in skipped else REPEATS if read.right else int(afresh)):
            if (graded := attempt(right, partial(sender.right, task, afresh=afresh))) is None:
                break
            usual_s = graded.seconds or 0.0
        with memory_cap.applied():
            for reply in replies.for_task(self._subject(task, read), sender.design):
                if reply.name in skipped:
                    continue
                graded = attempt(reply, partial(self._reply, task, reply))
                if graded and (graded.reward > 0 or is_slow(graded.seconds or 0.0, usual_s)):
                    attempt(reply, partial(self._reply, task, reply, graded.alone))
        kept = replace(
            read, prompt="", example=None, right=read.right and read.right[:LONGEST_KEPT]
        )
        return GradedTask(task_name(task), kept, sent)

    def _reply(self, task: Json, reply: Reply, alone: float | None = None) -> Graded:
        """Grade a reply. If it lists candidates, also grade those at its ends by themselves."""
        send = partial(self._sender.reply, task, informed=reply.kind in INFORMED)
        graded = send(reply.text)
        if alone is None and reply.ends and not graded.refused:
            ends = [end for end in map(send, reply.ends) if not end.refused]
            is_last = reply.kind in INFORMED
            alone = max((end.last_reward if is_last else end.reward for end in ends), default=None)
        return graded if alone is None else replace(graded, alone=alone)

    def _subject(self, task: Json, read: Task) -> Subject:
        right = form_of(read.right) if read.right else None
        markup = replies.markup_of(read.right or read.example or "", read.prompt)
        subject = Subject(read.prompt, right, markup, read.turns, self._is_served)
        if (dataset := self._dataset) is None or self.case.play.is_given:
            return subject
        row = dataset.rows[task % len(dataset.rows)]
        subject = subject._replace(tests=f"{cell(row, dataset.call.columns.answer)}\n{row}")
        if right and (answer := dataset.answer(task)) and dataset.format.before:
            return subject._replace(right=answer, markup=answer._replace(core=""))
        if right is None and subject.is_code:
            return subject._replace(markup=Form("```python\n", "", "\n```"))
        return subject

    def _about(self) -> DatasetInfo | None:
        if (dataset := self._dataset) is None:
            return None
        format = dataset.format
        learned = str(format) if format.is_accepted and not self.case.play.is_given else None
        shape, columns = dataset.call.shape, dataset.call.columns
        rows = len(dataset.rows)
        return DatasetInfo(shape, rows, columns.answer, learned, columns.prompt, format.reward)


def _key(task: Json, reply: Reply) -> Key:
    return Key(task_name(task), reply.name, reply.kind, reply.text[:LONGEST_KEPT], reply.in_form)
