"""Pairs whose right verdict is known by construction, played in this process."""

import json
import re
from dataclasses import replace
from pathlib import Path

import in_process
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from envmeter.engine.discovery.results import Discovery, Identity
from envmeter.engine.equivalence import distributions, matrices, plan
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import Summaries, Tolerance
from envmeter.engine.equivalence.sample import Sample
from envmeter.engine.equivalence.side import LiveSide
from envmeter.model import Case, Play, Target, Work, encode, store
from envmeter.model.clocks import Deadline
from envmeter.play import portable_actions as actions
from envmeter.studies.diff import golden
from envmeter.studies.diff import plan as diff_plan

FOUND = Discovery(Identity("gymnasium", Work()))
WINDY = {"gust": 0.05}


def side(context, switches, target="Boat", envs=1, info=(), **play):
    case = Case(Target(f"envs.versions:{target}", switches), envs=envs, play=Play(**play))
    return LiveSide(context, case, FOUND, 0, info)


def effort(episodes):
    return replace(Effort.thorough(Deadline(10**6), 12), most_sampled=episodes)


def compared(both, new, episodes=1500, margin=0.2, target="Boat", envs=1, **options):
    context = in_process.context()
    sides = side(context, both, **options), side(context, both | new, target, envs, **options)
    return plan.compare(context, *sides, Tolerance(margin=margin), effort(episodes))


def fields(found):
    assert found.verdict == "different"
    return {each.field: each.first_step for each in found.differences}


@pytest.mark.parametrize(
    ("both", "new", "verdict"),
    [
        (WINDY, {}, "identical"),
        (WINDY, {"as_list": True}, "identical"),
        ({}, {"float32": True}, "close"),
        ({}, {"depth": 4}, "identical"),
        ({}, {"own_generator": True}, "equivalent"),
        ({"start": 0, **WINDY}, {"own_generator": True}, "equivalent"),
        ({"start": 0, "treasure": True}, {"own_generator": True}, "equivalent"),
        ({"chaos": True, "length": 30}, {"float32": True}, "equivalent"),
    ],
)
def test_a_faithful_rewrite_is_not_different(both, new, verdict):
    assert compared(both, new, episodes=400, margin=0.4).verdict == verdict


@pytest.mark.parametrize("both", [{}, {"start": 0}])
@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"fuel": 0}, {"reward": 1}),
        ({"bonus": 0.001}, {"reward": 12}),
        ({"terminates": True}, {"terminated": 12, "truncated": 12}),
        ({"length": 10**9}, {"truncated": 12}),
        ({"sensors": 1}, {"observation": 0}),
    ],
)
def test_a_change_is_named_with_its_field_and_first_step(both, new, expected):
    found = compared(both, new)
    assert fields(found) == expected
    assert not found.why_distributions


def test_the_size_of_an_error_and_the_way_to_it_are_true():
    (found,) = compared({}, {"fuel": 0.2}).differences
    assert found.max_error == pytest.approx(0.3)
    assert found.actions in ([0], [2])


@pytest.mark.parametrize(
    ("both", "new", "field"),
    [
        (WINDY, {"bonus": 0.001}, "reward"),
        (WINDY, {"own_generator": True, "rudder": -1}, "observation"),
        (WINDY, {"own_generator": True, "start": 1.5}, "observation"),
        (WINDY, {"own_generator": True, "length": 10**9}, "truncated"),
        (WINDY, {"own_generator": True, "terminates": True}, "terminated"),
    ],
)
def test_a_change_that_chance_could_explain_is_found_in_distribution(both, new, field):
    found = compared(both, new)
    assert field in fields(found)
    assert found.why_distributions


def test_starts_that_are_rescaled_need_no_distributions():
    found = compared({}, {"scale": 1.001})
    assert ("observation" in fields(found), found.why_distributions) == (True, "")


@pytest.mark.parametrize("flag", ["truncated", "terminated"])
def test_a_limit_that_is_one_step_off_is_found_though_few_episodes_reach_it(flag):
    both = {"sinks": 0.15, "length": 15, "terminates": flag == "terminated"}
    found = compared(both, {"own_generator": True, "length": 16}, margin=1)
    assert "15 steps against 16" in found.differences[0].evidence
    assert list(fields(found)) == [flag]


def test_state_that_outlives_only_an_early_reset_is_a_difference():
    found = compared(WINDY, {"remembers": True})
    assert list(fields(found)) == ["reset"]
    assert "on the new side alone" in found.differences[0].evidence
    assert compared({"remembers": True}, {}).verdict == "identical"


def test_where_chance_may_have_a_part_the_first_difference_is_still_given():
    found = compared(WINDY, {"bonus": 0.5})
    assert "first at step 12 of seed 0: reward is" in found.why_distributions
    assert found.differences[0].max_error == pytest.approx(0.5)


def test_finding_nothing_is_not_equivalence():
    found = compared(WINDY, {"own_generator": True}, episodes=40)
    assert found.verdict == "inconclusive"
    assert found.needs_episodes > 400


def test_sides_that_both_differ_from_themselves_are_named_and_not_called_different():
    found = compared({"own_generator": True, "unseeded": True}, {}, episodes=64)
    assert (found.verdict, found.unrepeatable) == ("inconclusive", ["base", "new"])


def test_one_pixel_and_one_word_are_found_under_their_paths():
    found = compared({"camera": 200}, {"camera": 201, "log": "Night"}, episodes=40)
    assert fields(found).keys() == {"observation.camera", "observation.log"}


def test_text_is_never_equivalent_by_statistics():
    found = compared({"camera": 1, "length": 2}, {"own_generator": True}, episodes=64, margin=5)
    assert found.verdict == "inconclusive"
    assert "observation.log" in found.detail


def test_info_is_compared_only_where_asked():
    assert fields(compared({}, {"depth": 4}, info=["depth"])) == {"info.depth": 1}


@pytest.mark.parametrize(("target", "both"), [("Fleet", {"start": 0}), ("same_step_vector", WINDY)])
def test_the_first_row_of_a_vector_is_played_like_a_single_environment(target, both):
    assert compared(both, {}, target=target, envs=3).verdict == "identical"


@pytest.mark.parametrize(
    "play", [{"policy": "envs.versions:steer_at_random"}, {"episode": "envs.versions:sail"}]
)
def test_both_sides_take_the_actions_that_a_policy_or_script_chose_once(play):
    assert compared(WINDY, {}, **play).verdict == "identical"
    assert fields(compared({}, {"bonus": 1}, **play)) == {"reward": 12}


def stored(switches, episodes):
    live = side(in_process.context(), switches)
    context = replace(in_process.context(), deadline=Deadline(10**6))
    made = diff_plan._golden(context, live, effort(episodes))
    context.recorder.record.header.settings["target"] = "Boat"
    context.add(golden.PROBE, Case(Target("Boat")), made)
    Path("golden.jsonl").write_text(store.dumps(context.recorder.record))
    return golden.GoldenSide(Path("golden.jsonl"))


@pytest.mark.parametrize(
    ("both", "episodes", "verdicts"),
    [
        (
            {},
            400,
            {
                "float32": "close",
                "own_generator": "equivalent",
                "bonus": "different",
                "scale": "different",
            },
        ),
        ({"camera": 9, "length": 300}, 2, {"bonus": "different", "depth": "identical"}),
    ],
)
def test_a_golden_file_is_small_and_stands_in_for_its_side(both, episodes, verdicts):
    base, context = stored(both, episodes), in_process.context()
    assert Path("golden.jsonl").stat().st_size < 200_000
    for name, verdict in verdicts.items():
        new = side(context, both | {name: 1.001})
        assert (
            plan.compare(context, base, new, Tolerance(margin=0.5), effort(None)).verdict == verdict
        )


@pytest.mark.parametrize(("size", "start"), [(40, 31), (376, 292), (2048, 1500)])
def test_a_difference_in_distribution_names_elements_and_not_blocks(size, start):
    result = compared({"wide": size}, {"own_generator": True, "zero_from": start})
    (evidence,) = (each.evidence for each in result.differences if each.field == "observation")
    assert f"observation[{start}:{size}] stayed 0 throughout, on the new side only" in evidence
    first_named = int(re.findall(r"observation\[(\d+)", evidence)[1])
    assert start - size / 128 < first_named < size


@pytest.mark.parametrize("draw", ["normal", "coin", "rare", "heavy"])
@pytest.mark.parametrize("episodes", [32, 1000])
def test_equal_distributions_are_almost_never_shown_to_differ(draw, episodes):
    rng = np.random.default_rng(0)
    draws = {
        "normal": lambda size: rng.normal(size=size),
        "coin": lambda size: rng.choice([-1.0, 1.0], size),
        "rare": lambda size: 100.0 * (rng.random(size) < 0.005),
        "heavy": lambda size: rng.pareto(1.5, size),
    }

    def sample():
        values, counts = matrices.pack(draws[draw]((episodes, 10))), [1] * episodes
        return Sample([Summaries([["reward", "total"]], [10], values, counts, counts, counts, [])])

    runs = (distributions.shifts(sample(), sample(), Tolerance()) for _ in range(100))
    assert not any(shift.shown for shifts in runs for shift in shifts)


def test_random_actions_never_change_and_are_the_same_in_32_and_64_bits():
    def drawn(space):
        (random_actions := actions.RandomActions(space)).seed(1)
        return np.array([random_actions.any() for _ in range(6)]).tolist()

    assert drawn(spaces.Discrete(5, start=1)) == [4, 3, 4, 1, 5, 4], "golden files rely on these"
    narrow, wide = (spaces.Box(-0.4, 0.4, (2,), each) for each in (np.float32, np.float64))
    assert drawn(narrow) == drawn(wide)
    assert actions.describe(narrow) == actions.describe(wide)


@given(st.integers(0, 1000))
def test_random_actions_lie_in_their_space(seed):
    parts = [spaces.MultiDiscrete([2, 9]), spaces.MultiBinary(3), spaces.Box(0, np.inf, (2, 2))]
    space = spaces.Dict(a=spaces.Tuple(parts), b=spaces.Box(-3, 3, (), np.int8))
    (random_actions := actions.RandomActions(space)).seed(seed)
    assert space.contains(random_actions.any())


@given(st.lists(st.lists(st.floats(), min_size=3, max_size=3), min_size=1))
def test_a_matrix_keeps_every_bit_through_json(rows):
    packed = type(first := matrices.pack(np.array(rows)))(**json.loads(json.dumps(encode(first))))
    assert matrices.unpack(packed).tobytes() == np.array(rows).tobytes()
