"""Searches a history for the commits that changed something. It measures nothing itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from envmeter.studies.bisect.results import Change, Commit, Pair, Range


class History(Protocol):
    def line(self, good: Commit, bad: Commit) -> list[Commit]:
        """One chain of commits from `good` to `bad`, both included, by first parents if it can."""

    def branches(self, parent: Commit, merge: Commit) -> list[tuple[Commit, Commit]]:
        """For each other parent of a merge: the commit where its branch began, and that parent."""


class Measurer(Protocol):
    def runs(self, commit: Commit) -> bool: ...

    def compare(self, base: Commit, new: Commit) -> Pair | None:
        """Measure anew. None means that one of them turned out not to run."""

    def narrowed(self, to: Range) -> None: ...

    def conclude(self, change: Change) -> None: ...


@dataclass(frozen=True)
class Search:
    history: History
    measurer: Measurer
    threshold: float

    def run(self, line: Sequence[Commit]) -> None:
        """Follow each change between the ends of the line, which must both run."""
        self.measurer.narrowed(_range(line))
        if (ends := self.measurer.compare(line[0], line[-1])) and ends.answer == "different":
            self._follow(line, ends.ratio)

    def _follow(self, line: Sequence[Commit], ratio: float | None) -> None:
        """Bisect a line whose ends are thought to differ: by about `ratio`, if in speed."""
        self.measurer.narrowed(_range(line))
        if len(line) == 2:
            self._confirm(line)
            return
        if (split := self._split(line)) is None:
            self.measurer.conclude(Change("among skipped", _range(line)))
            return
        middle, left = split
        before, after = line[: middle + 1], line[middle:]
        rest = ratio / left.ratio if ratio and left.ratio else None
        if left.answer == "same" and (rest is None or self._matters(rest)):
            self._follow(after, rest)  # The confirmation catches it if this was wrong.
            return
        if left.answer == "different":
            self._follow(before, left.ratio)
            if rest is not None and not self._matters(rest):
                return
        right = self.measurer.compare(after[0], after[-1])
        if right and right.answer == "different":
            self._follow(after, right.ratio)
        elif left.answer != "different" and right and right.answer == left.answer == "same":
            self.measurer.conclude(Change("spread", _range(line)))
            return
        for half, pair in ((before, left), (after, right)):
            if pair is None or pair.answer == "unknown":
                self.measurer.conclude(Change("unknown", _range(half), pair))

    def _split(self, line: Sequence[Commit]) -> tuple[int, Pair] | None:
        """Compare the first commit with the one nearest to the middle that runs."""
        centre = (len(line) - 1) / 2
        for middle in sorted(range(1, len(line) - 1), key=lambda at: abs(at - centre)):
            if self.measurer.runs(line[middle]) and (
                pair := self.measurer.compare(line[0], line[middle])
            ):
                return middle, pair
        return None

    def _confirm(self, line: Sequence[Commit]) -> None:
        """Measure a suspect against its parent anew: the rounds that chose it are biased."""
        parent, suspect = line
        pair = self.measurer.compare(parent, suspect)
        if pair is None or pair.answer != "different":
            is_same = pair is not None and pair.answer == "same"
            self.measurer.conclude(Change("spread" if is_same else "unknown", _range(line), pair))
            return
        branches = self.history.branches(parent, suspect)
        if not [branch for branch in branches if self._follow_branch(*branch)]:
            self.measurer.conclude(Change("culprit", _range(line), pair, is_merge=bool(branches)))

    def _follow_branch(self, start: Commit, tip: Commit) -> bool:
        """Search a merged branch. Return whether the change is in it, and not in the merge."""
        line = self.history.line(start, tip)
        while len(line) > 1 and not self.measurer.runs(line[0]):
            del line[0]
        while len(line) > 1 and not self.measurer.runs(line[-1]):
            del line[-1]
        ends = self.measurer.compare(line[0], line[-1]) if len(line) > 1 else None
        if ends is None or ends.answer != "different":
            return False
        self._follow(line, ends.ratio)
        return True

    def _matters(self, ratio: float) -> bool:
        return abs(math.log(ratio)) > math.log1p(self.threshold)


def _range(line: Sequence[Commit]) -> Range:
    return Range(line[0], line[-1], len(line) - 1)
