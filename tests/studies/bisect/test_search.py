"""The search, on histories whose speeds are known and which take no time to measure."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envmeter.studies.bisect.results import Commit, Pair
from envmeter.studies.bisect.search import Search


class Toy:
    """A line of commits, of which `changes` multiply the speed."""

    def __init__(self, count, changes, broken=(), unknown=(), by_speed=True):
        self.commits = [Commit(str(number)) for number in range(count + 1)]
        self.changes, self.broken, self.unknown, self.by_speed = changes, broken, unknown, by_speed
        self.pairs, self.found = [], []
        Search(self, self, 0.03).run(self.commits)

    def branches(self, parent, merge):
        return []

    def runs(self, commit):
        return int(commit.id) not in self.broken

    def compare(self, base, new):
        self.pairs.append(ends := (int(base.id), int(new.id)))
        ratio = math.prod(x for at, x in self.changes.items() if ends[0] < at <= ends[1])
        answer = "different" if abs(ratio - 1) > 0.03 else "same"
        answer = "unknown" if ends in self.unknown else answer
        return Pair(base, new, answer, ratio if self.by_speed else None)

    def narrowed(self, to):
        pass

    def conclude(self, change):
        self.found.append((change.outcome, int(change.range.good.id), int(change.range.bad.id)))


@given(st.sets(st.integers(1, 64), max_size=3), st.booleans())
def test_every_culprit_is_found_and_confirmed_against_its_parent(guilty, by_speed):
    toy = Toy(64, dict.fromkeys(guilty, 0.9), by_speed=by_speed)
    assert toy.found == [("culprit", at - 1, at) for at in sorted(guilty)]
    assert all((at - 1, at) in toy.pairs for at in guilty)


@pytest.mark.parametrize("guilty", [1, 33, 64])
def test_one_culprit_among_64_takes_eight_comparisons(guilty):
    assert len(Toy(64, {guilty: 0.95}).pairs) == 8


def test_a_slowdown_that_hides_behind_a_larger_speedup_is_found_too():
    assert [each[2] for each in Toy(16, {3: 0.9, 12: 1.5}).found] == [3, 12]


def test_a_change_that_creeps_in_has_no_culprit():
    assert {each[0] for each in Toy(16, dict.fromkeys(range(17), 0.99)).found} == {"spread"}


def test_commits_that_do_not_run_are_skipped_and_never_get_the_blame():
    assert Toy(16, {12: 0.9}, broken=(7, 8, 9)).found == [("culprit", 11, 12)]
    assert Toy(16, {8: 0.9}, broken=(7, 8, 9)).found == [("among skipped", 6, 10)]


def test_a_pair_that_stays_unknown_is_reported_and_names_no_culprit():
    assert Toy(16, {3: 0.9}, unknown=[(0, 8)]).found == [("unknown", 0, 8)]
    assert Toy(1, {1: 0.9}, unknown=[(0, 1)]).found == []
