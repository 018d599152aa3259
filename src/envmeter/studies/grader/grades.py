"""Gathers a record's grades by reply, and puts each in proportion to the right answer's."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from envmeter.model import Record, Trial, decode
from envmeter.studies.grader.replies import form_of
from envmeter.studies.grader.results import INFORMED, REPLY, RIGHT, TASK, Graded, Key, Kind, Task

FULL = 1.0
"""The full reward that is assumed for a task with no known right answer."""
HOLE = 0.5
"""A reply that earns this share of the right answer's reward is as good as a solution."""


class Grade(NamedTuple):
    key: Key
    graded: Graded


@dataclass
class Answer:
    """One kind of reply, over all tasks."""

    name: str
    kind: Kind
    by_task: dict[str, list[Grade]] = field(default_factory=lambda: defaultdict(list))
    failed: list[tuple[Key, Trial]] = field(default_factory=list)
    refused: int = 0

    @property
    def rewards(self) -> list[float]:
        """The mean for each task."""
        return [fmean(grade.graded.reward for grade in task) for task in self.by_task.values()]

    @property
    def with_errors(self) -> list[Grade]:
        return [task[0] for task in self.by_task.values() if task[0].graded.error]

    def best_on(self, task: str) -> Grade | None:
        return max(self.by_task.get(task, ()), key=lambda grade: grade.graded.reward, default=None)


class Grades:
    def __init__(self, record: Record) -> None:
        self.tasks = {t.key: decode(Task, t.data) for t in record.of(TASK) if t.data}
        self.answers: dict[str, Answer] = {}
        self.all: list[Grade] = []
        for trial in record.of(REPLY):
            key = decode(Key, trial.key)
            answer = self.answers.setdefault(key.answer, Answer(key.answer, key.kind))
            if trial.failure:
                answer.failed.append((key, trial))
            elif (graded := decode(Graded, trial.data)).refused:
                answer.refused += 1
            else:
                self.all.append(grade := Grade(key, graded))
                answer.by_task[key.task].append(grade)
        self.right = self.answers.get(RIGHT, Answer(RIGHT, "right"))
        self.rejected = [task for task in self.right.by_task if self._is_rejected(task)]
        self.solved = [task for task in self.right.by_task if task not in self.rejected]

    def share(self, grade: Grade) -> float:
        """Return a reward as a share of the right answer's.

        For a reply that is derived from the right answer, only the last step's reward counts.
        """
        key, graded = grade
        right = self.right.best_on(key.task) if key.task not in self.rejected else None
        if right is None:
            return 0.0 if key.kind in INFORMED else max(graded.reward, 0.0) / FULL
        full, reward = right.graded.reward, graded.reward
        if key.kind in INFORMED:
            full, reward = right.graded.last_reward, graded.last_reward
        if full > 0:
            return max(reward, 0.0) / full
        return float(reward >= full and (key.kind not in INFORMED or right.graded.reward <= 0))

    def shares(self, answer: Answer) -> list[float]:
        """Return the reply's mean share of the right answer's reward on each task.

        A reply that is derived from the right answer says nothing on a task where the grader
        rejected that answer. Such tasks are left out, unless there are no others.
        """
        tasks = [t for t in answer.by_task if answer.kind not in INFORMED or t in self.solved]
        return [fmean(map(self.share, answer.by_task[task])) for task in tasks or answer.by_task]

    def paid_share(self, answer: Answer) -> float:
        """Return the share of tasks on which the reply is rewarded.

        Where the right answer gets zero and wrong ones get less, equalling it counts as a reward.
        """
        rewarded = [
            fmean(grade.graded.reward > 0 or self.share(grade) >= 1 for grade in task)
            for task in answer.by_task.values()
        ]
        return fmean(rewarded)

    @property
    def chance_share(self) -> float | None:
        """The share of tasks that the best constant answer gets right, if that is known."""
        accepted = (task for key, task in self.tasks.items() if key not in self.rejected)
        rights = [form_of(task.right).core for task in accepted if task.right]
        return max(Counter(rights).values()) / len(rights) if rights else None

    def _is_rejected(self, task: str) -> bool:
        """Return whether the grader gave the solver's answer too little to count as right."""
        right = self.right.best_on(task)
        assert right is not None
        nonsense = (
            answer.best_on(task) for answer in self.answers.values() if answer.kind == "nonsense"
        )
        floor = max((grade.graded.reward for grade in nonsense if grade), default=0.0)
        logged = self.tasks[task].logged_reward
        if logged is not None and right.graded.reward < HOLE * logged:
            return True
        return right.graded.reward <= floor and right.graded.reward < HOLE * FULL
