"""How a run's time is shared out, on a clock that the test sets."""

import math

import pytest

from envmeter.engine.timing.round_planner import Need, RoundPlanner
from envmeter.model import Case, Target
from envmeter.model.clocks import Deadline
from envmeter.studies.throughput.options import Options


def allotted(whole_s, *, spent_s=0, number=1, budget=60):
    """For each case: whether its episodes are `whole` or `cut`, or None if it sits out."""
    now = [0.0]
    budget = RoundPlanner(Options(target="Toy-v0"), Deadline(budget, clock=lambda: now[0]))
    now[0] = spent_s
    needs = [Need(Case(Target("Toy-v0"), envs=n + 1), 0.1, each) for n, each in enumerate(whole_s)]
    given = {case.envs: s for case, s in budget.allot(needs, 0.1, number, 1)}
    kinds = {envs: "whole" if s >= whole_s[envs - 1] else "cut" for envs, s in given.items()}
    return [kinds.get(need.case.envs) for need in needs]


@pytest.mark.parametrize(
    ("whole_s", "options", "expected"),
    [
        ([1, 2, 3], {}, ["whole"] * 3),
        ([2, 12, 12, 1], {}, ["whole", "whole", "cut", "whole"]),
        ([2, 12, 12, 1], {"budget": 200}, ["whole"] * 4),
        ([math.inf] * 2, {}, ["cut"] * 2),
        ([25, 25], {}, ["whole", None]),
        ([2, 1], {"spent_s": 59, "number": 5}, [None] * 2),
    ],
)
def test_the_first_cases_get_whole_episodes_and_the_budget_holds(whole_s, options, expected):
    assert allotted(whole_s, **options) == expected
