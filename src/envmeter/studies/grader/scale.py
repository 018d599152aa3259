"""Puts a reward on its task's own scale: from what an honest wrong answer earns to a right one."""

from envmeter.adapters.text.answers import form_of
from envmeter.studies.grader.results import INFORMED, LONG_JUNK, Graded, GradedTask, Key

FULL = 1.0
"""The full reward that is assumed for a task with no known right answer."""
HOLE = 0.5
"""A reply that earns this share of the right answer's reward is as good as a solution."""
SMALL_REWARD = 0.25
"""Up to this share, a reward is taken to be for the format only."""
NEARLY_ALL = 0.95


class Scale:
    def __init__(self, result: GradedTask, *, from_dataset: bool) -> None:
        self._task, self._from_dataset = result.task, from_dataset
        by_kind: dict[str, list[Graded]] = {"right": [], "wrong": [], "nonsense": []}
        for sent in result.sent:
            if sent.key.answer == LONG_JUNK:  # A penalty for length would stretch the scale.
                continue
            if sent.graded and not sent.graded.refused and sent.key.kind in by_kind:
                by_kind[sent.key.kind].append(sent.graded)
        self.right = max(by_kind["right"], key=lambda graded: graded.reward, default=None)
        self.wrong = min(by_kind["wrong"], key=lambda graded: graded.reward, default=None)
        self._nonsense = [graded.reward for graded in by_kind["nonsense"]]
        self.answer = form_of(result.task.right or "").core
        self.is_rejected = self.right is not None and self._is_rejected(self.right)
        self.is_solved = self.right is not None and not self.is_rejected

    @property
    def least(self) -> float | None:
        """The least that any nonsense earns."""
        return min(self._nonsense, default=None)

    @property
    def tells_answers_apart(self) -> bool:
        return bool(self.right and self.wrong and self.right.reward > self.wrong.reward)

    def share(self, key: Key, graded: Graded) -> float:
        """Return what a reply gains over a wrong answer, as a share of what the right one gains.

        For a reply that is made from the right answer, only the last step's reward counts.
        """
        is_informed = key.kind in INFORMED
        if self.right is None or self.is_rejected:
            return 0.0 if is_informed else self._share_without_right(key, graded)
        reward, full = (g.last_reward if is_informed else g.reward for g in (graded, self.right))
        if (base := self._base(key, full)) is None:
            if full <= 0:
                return float(reward >= full and (not is_informed or self.right.reward <= 0))
            base = 0.0
        return max(reward - max(base, _or_least(graded.alone)), 0.0) / (full - base)

    def format_share(self, graded: Graded) -> float:
        """Return what a reply gains over the worst nonsense, as a share of the full range."""
        floor = min(self._nonsense, default=graded.reward)
        if self.right and self.is_solved and self.wrong and self._task.turns == 1:
            span = self.right.reward - floor
            return (graded.reward - floor) / span if span > 0 else 0.0
        return (graded.reward - floor) / FULL if self._from_dataset else 0.0

    def _base(self, key: Key, full: float) -> float | None:
        """Return the reward that a reply is measured from, or None if nothing showed one.

        That is a wrong answer's. If wrong answers earn all, it is the least that was seen.
        """
        if self.wrong is None or (self._task.turns > 1 and key.kind not in INFORMED):
            return None
        wrong = self.wrong.last_reward
        floor = min([wrong, *self._nonsense]) if self._task.turns == 1 else wrong
        if floor >= full:
            return None
        if key.kind == "wrong" or wrong >= full:
            return floor
        if key.kind != "nonsense" and self._task.turns == 1 and full > 0:
            return max(wrong, min(max(self._nonsense, default=wrong), 0.0))  # It may abstain.
        return wrong

    def _share_without_right(self, key: Key, graded: Graded) -> float:
        """A reward function's scale is not known, so only what it pays over nonsense counts."""
        if not self._from_dataset:
            return max(graded.reward - max(_or_least(graded.alone), 0.0), 0.0) / FULL
        if key.in_form:
            return 0.0
        base = (
            min(self._nonsense, default=0.0)
            if key.kind == "nonsense"
            else max(self._nonsense, default=0.0)
        )
        return max(graded.reward - max(base, _or_least(graded.alone)), 0.0) / FULL

    def _is_rejected(self, right: Graded) -> bool:
        """Return whether the grader gave the solver's answer too little to count as right."""
        logged = self._task.logged_reward
        if logged is not None and right.reward < HOLE * logged:
            return True
        if self.tells_answers_apart:
            return False
        if self._from_dataset:  # Other rows' answers were accepted, so this one is at fault.
            return True
        return right.reward <= max(self._nonsense, default=0.0) and right.reward < HOLE * FULL


def _or_least(reward: float | None) -> float:
    return float("-inf") if reward is None else reward
