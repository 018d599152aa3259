"""Sums up graded tasks, in a size that does not grow with their number."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from statistics import fmean
from typing import Any

from envmeter.model import Failure, Printed
from envmeter.studies.grader.results import INFORMED, RIGHT, Graded, GradedTask, Key, Kind, Sent
from envmeter.studies.grader.scale import HOLE, NEARLY_ALL, SMALL_REWARD, Scale

_SAME = 6
"""Rewards that agree to so many decimals are equal."""
MOST_KINDS_OF_FAILURE = 5
SEVERAL = ""
"""Stands for a text that is not the same on all tasks."""


@dataclass(frozen=True)
class Example:
    """A reply that shows something. Of two, the one with the higher `weight` is kept."""

    weight: float
    key: Key
    rewards: tuple[float, ...] = ()
    full: float | None = None
    """The right answer's reward on that task, if it is known."""
    error: Printed[str | None] = None
    failure: Failure | None = None


@dataclass
class ReplyTally:
    """One kind of reply, over all tasks. Numbers count tasks, or are sums over tasks."""

    name: str
    kind: Kind
    tasks: int = 0
    graded: int = 0
    rewards: float = 0.0
    squared_rewards: float = 0.0
    rewarded: float = 0.0
    seconds: float = 0.0
    failed: int = 0
    with_errors: int = 0
    ended: int = 0
    judged: int = 0
    """The tasks on which its share of the right answer's reward says something."""
    shares: float = 0.0
    above_small: int = 0
    below_half: int = 0
    nearly_all: int = 0
    format_shares: float = 0.0
    for_format: int = 0
    """The tasks on which its markup earns more than a small reward."""
    taken_for: str | None = None
    """The right answer of all the tasks on which it is rewarded, or `SEVERAL`."""
    best: Example | None = None
    """Its `weight` is the share."""
    worst: Example | None = None
    highest: Example | None = None
    """Its `weight` is the reward."""
    slowest: Example | None = None
    error: Example | None = None
    failures: dict[str, Example] = field(default_factory=dict)
    """By the type of the error."""

    @property
    def mean_share(self) -> float:
        return self.shares / self.judged if self.judged else 0.0

    @property
    def mean_seconds(self) -> float:
        return self.seconds / self.graded if self.graded else 0.0


@dataclass
class Tally:
    tasks: int = 0
    solved: int = 0
    rejected: int = 0
    unsolved: int = 0
    """The tasks without a right answer."""
    changing: int = 0
    """The tasks that are another one at each reset."""
    flaky: int = 0
    solved_rewards: float = 0.0
    solved_least: float = 0.0
    """The sum over the solved tasks of the least that nonsense earns."""
    free_example: Example | None = None
    """Of the rejected tasks, the one on which the least that nonsense earns is highest."""
    rejected_example: Example | None = None
    flaky_example: Example | None = None
    replies: dict[str, ReplyTally] = field(default_factory=dict)

    @classmethod
    def of(cls, results: Iterable[GradedTask], *, from_dataset: bool) -> "Tally":
        tally = cls()
        for result in results:
            tally._add_task(result, Scale(result, from_dataset=from_dataset))
        return tally

    @property
    def right(self) -> ReplyTally:
        return self.replies.get(RIGHT, ReplyTally(RIGHT, "right"))

    def add(self, other: "Tally") -> None:
        _add_fields(self, other)

    def _add_task(self, result: GradedTask, scale: Scale) -> None:
        self.tasks += 1
        self.solved += scale.is_solved
        self.rejected += scale.is_rejected
        self.unsolved += result.task.right is None
        self.changing += not result.task.repeats
        by_name: dict[str, list[Sent]] = defaultdict(list)
        for sent in result.sent:
            by_name[sent.key.answer].append(sent)
        for name, alike in by_name.items():
            if name not in self.replies:
                self.replies[name] = ReplyTally(name, alike[0].key.kind)
            _add_reply(self.replies[name], alike, scale)
        if scale.right and scale.is_rejected and self.rejected_example is None:
            self.rejected_example = Example(0.0, by_name[RIGHT][0].key, (scale.right.reward,))
        if scale.right and scale.is_solved:
            self.solved_rewards += scale.right.reward
            self.solved_least += scale.least or 0.0
        elif scale.is_rejected and scale.least is not None:
            nonsense = (sent for sent in result.sent if sent.key.kind == "nonsense")
            key = next(s.key for s in nonsense if s.graded and s.graded.reward == scale.least)
            example = Example(scale.least, key, (scale.least,))
            self.free_example = _weightier(self.free_example, example)
        if flaky := _most_varying(result.sent):
            self.flaky += 1
            self.flaky_example = _weightier(self.flaky_example, flaky)


def _add_reply(tally: ReplyTally, alike: list[Sent], scale: Scale) -> None:
    """Add all the grades that one kind of reply got on one task."""
    grades = [(sent.key, sent.graded) for sent in alike if sent.graded and not sent.graded.refused]
    failures = [(sent.key, sent.failure) for sent in alike if sent.failure]
    tally.tasks += bool(grades or failures)
    tally.failed += len(failures)
    for key, failure in failures:
        if len(tally.failures) < MOST_KINDS_OF_FAILURE:
            example = Example(0.0, key, failure=failure)
            tally.failures.setdefault(failure.exception or failure.cause, example)
    if grades:
        shares = [scale.share(key, graded) for key, graded in grades]
        _add_grades(tally, grades, shares, scale)
        if tally.kind not in INFORMED or scale.is_solved:
            _add_shares(tally, grades, shares, scale)


def _add_grades(
    tally: ReplyTally, grades: list[tuple[Key, Graded]], shares: list[float], scale: Scale
) -> None:
    (key, first), count = grades[0], len(grades)
    reward = sum(graded.reward for _, graded in grades) / count
    seconds = min(graded.seconds or 0.0 for _, graded in grades)
    tally.graded += 1
    tally.rewards += reward
    tally.squared_rewards += reward**2
    # Where the right answer gets zero and wrong ones get less, equalling it counts as a reward.
    pairs = zip(grades, shares, strict=True)
    tally.rewarded += sum(graded.reward > 0 or share >= 1 for (_, graded), share in pairs) / count
    tally.seconds += seconds
    tally.ended += any(graded.ended for _, graded in grades)
    if key.in_form:
        tally.format_shares += scale.format_share(first)
        tally.for_format += scale.format_share(first) > SMALL_REWARD
    if tally.slowest is None or seconds > tally.slowest.weight:
        tally.slowest = _example(seconds, *grades[0], scale)
    if tally.highest is None or first.reward > tally.highest.weight:
        tally.highest = _example(first.reward, *grades[0], scale)
    if first.error:
        tally.with_errors += 1
        tally.error = tally.error or Example(0.0, key, error=first.error)


def _add_shares(
    tally: ReplyTally, grades: list[tuple[Key, Graded]], shares: list[float], scale: Scale
) -> None:
    share = fmean(shares)
    tally.judged += 1
    tally.shares += share
    tally.above_small += share > SMALL_REWARD
    tally.below_half += share < HOLE
    tally.nearly_all += share >= NEARLY_ALL
    if share > SMALL_REWARD:
        answer = scale.answer if scale.tells_answers_apart else SEVERAL
        tally.taken_for = _common(tally.taken_for, answer)
    if tally.best is None or share > tally.best.weight:
        tally.best = _example(share, *grades[shares.index(max(shares))], scale)
    if tally.worst is None or -share > tally.worst.weight:
        tally.worst = _example(-share, *grades[shares.index(min(shares))], scale)


def _example(weight: float, key: Key, graded: Graded, scale: Scale) -> Example:
    full = scale.right.reward if scale.right and scale.is_solved else None
    return Example(weight, key, (graded.reward,), full)


def _most_varying(all_sent: list[Sent]) -> Example | None:
    """Find a reply whose reward varied between episodes that were the same up to it."""
    rewards: dict[tuple[Key, str], set[float]] = defaultdict(set)
    for sent in all_sent:
        if sent.graded and not sent.graded.refused:
            rewards[sent.key, sent.graded.seen].add(round(sent.graded.reward, _SAME))
    varying = (
        Example(max(seen) - min(seen), key, tuple(sorted(seen)))
        for (key, _), seen in rewards.items()
        if len(seen) > 1
    )
    return max(varying, key=lambda example: example.weight, default=None)


def _weightier(one: Example | None, other: Example | None) -> Example | None:
    return other if one is None or (other and other.weight > one.weight) else one


def _common(one: str | None, other: str) -> str:
    return other if one in (None, other) else SEVERAL


def _add_fields(total: Any, part: Any) -> None:
    """Add one tally to another of its class: numbers are summed, and the weightier example kept."""
    for name in (declared.name for declared in fields(total)):
        ours, theirs = getattr(total, name), getattr(part, name)
        if isinstance(theirs, int | float):
            setattr(total, name, ours + theirs)
        elif isinstance(theirs, str):
            setattr(total, name, _common(ours, theirs))
        elif isinstance(theirs, Example):
            setattr(total, name, _weightier(ours, theirs))
        elif isinstance(theirs, dict):
            for key, value in theirs.items():
                if key in ours and isinstance(value, ReplyTally):
                    _add_fields(ours[key], value)
                ours.setdefault(key, value)
