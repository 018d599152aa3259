"""Whoever plays, an environment gets actions that it takes, and is not blamed for our calls."""

from pathlib import Path

import numpy as np
import pytest
from envs import players
from gymnasium.spaces import Discrete
from helpers import ROOT, codes, message, quick, row, statuses, value
from repositories import commit

import envmeter
from envmeter.adapters.base import masks
from envmeter.engine import registry

BRIEF = {"rounds": 1, "duration": 0.05}


@pytest.fixture(params=["in process", "served"])
def game(request):
    """Gives the target for a class of `envs.games`."""
    if request.param == "served":
        return lambda name: f"{request.getfixturevalue('games')}/{name}"
    return lambda name: f"envs.games:{name}"


def rate_of(target, **options):
    return quick(target, "sessions" if "://" in str(target) else "loop", workers=1, **options)


def test_an_environment_does_not_differ_from_its_own_vector_under_a_list_of_actions():
    report = envmeter.diff("CartPole-v1", new_backend="sync", actions=players.ONLY_ZERO)
    assert codes(report) == ["identical"]
    assert value(report, "steps", "coverage") < 11 * value(report, "episodes", "coverage")


@pytest.mark.parametrize("who", [{"actions": players.ONLY_ZERO}, {"policy": lambda observation: 0}])
@pytest.mark.parametrize("backend", ["loop", "sync"])
def test_a_list_or_a_policy_for_one_environment_drives_a_timing(who, backend):
    report = quick("CartPole-v1", backend, envs=4, **who)
    steps, episodes = (value(report, f"{n}_per_s", backend=backend) for n in ("steps", "episodes"))
    assert 8 < steps / episodes < 11, "pushing left alone ends an episode in about 9 steps"


@pytest.mark.extended
def test_a_policy_of_plain_text_plays_in_the_search_for_a_cause():
    source = "import time\nfrom envs.games import *\nclass Slow(Riddle):\n"
    source += "    def step(self, action: Say):\n"
    source += "        time.sleep(0.01)\n        return super().step(action)"
    Path("slow.py").write_text(source)
    report = envmeter.compare(
        "envs.games:Riddle", "slow.py:Slow", policy=players.repeat_after, rounds=3, threshold=50
    )
    assert "time.sleep(0.01)" in message(report, "cause")


@pytest.mark.extended
def test_a_policy_of_plain_text_plays_in_a_bisection_of_the_start():
    good = commit("One", env_py="from envs.games import Riddle as Base\nclass Riddle(Base): ...")
    commit("Two", notes_txt="")
    given = {"good": good, "by": "startup", "threshold": 99, "policy": players.repeat_after}
    assert codes(envmeter.bisect("env.py:Riddle", **given)) == ["no-culprit"]


def test_a_reset_without_a_seed_is_profiled():
    envmeter.profile("envs.games:Seedless", **BRIEF).assert_ok()


def test_a_reset_gets_its_arguments_and_a_seed_every_time(game):
    report = rate_of(game("NeedsLevel"), env_arg={"level": "hard"})
    report.assert_ok()
    assert value(report, "episodes_per_s") > 0


def test_arguments_reach_the_reset_of_a_plain_object():
    given = {"env_arg": {"level": "hard"}, "policy": players.repeat_after}
    envmeter.check(players.Levels, only="determinism", **given).assert_ok()
    rate_of(players.Levels, **given).assert_ok()


def test_an_argument_that_nothing_takes_is_still_refused():
    with pytest.raises(envmeter.UsageError, match="Did you mean length"):
        quick(players.Drift, env_arg={"lenght": 3})


def test_a_call_of_ours_that_does_not_fit_is_reported_as_ours():
    report = envmeter.check("envs.games:NeedsLevel", only="finite")
    assert (report.exit_status, codes(report, "error")) == (3, [])
    assert "envmeter's own call" in message(report, "partial")
    assert "--env-arg level=VALUE" in message(report, "partial")


def test_a_policy_may_answer_with_a_dict(game):
    report = envmeter.check(game("Riddle"), policy="envs.games:answer_with_a_dict", only="finite")
    report.assert_ok()
    assert value(report, "paid_steps", "coverage") == value(report, "steps", "coverage")


def test_random_play_keeps_to_the_legal_actions_of_an_openenv_observation(game):
    checked = envmeter.check(game("Columns"), only="finite")
    assert value(checked, "steps", "coverage") // value(checked, "episodes", "coverage") == 5
    timed = rate_of(game("Columns"))
    assert value(timed, "steps_per_s") / value(timed, "episodes_per_s") == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize("key", ["legal_actions", "legal_moves"])
def test_random_play_keeps_to_the_legal_actions_in_info(key):
    given = {"env_arg": {"key": key}}
    quick(players.Columns, "sync", envs=2, **given).assert_ok()
    assert codes(envmeter.diff(players.Columns, new_backend="sync", **given)) == ["identical"]


@pytest.mark.parametrize(
    ("legal", "mask"),
    [
        ([0, 1], [True, True]),
        ((0, 1), [True, True]),
        (np.flatnonzero([1, 1]), [True, True]),
        (list(np.arange(2)), [True, True]),
        ([1], [False, True]),
        ([False, True], [False, True]),
        (np.int8([0, 1]), [False, True]),
        ([1, 0], [True, False]),
    ],
)
def test_a_list_of_two_actions_is_told_from_a_mask(legal, mask):
    adapter, info = players.DieAdapter(None), {"legal_actions": legal}
    assert masks.reader(adapter, Discrete(2), None, info)(None, info) == mask


def test_a_made_up_action_that_is_refused_is_an_error_reply(game):
    for report in (rate_of(game("Picky")), envmeter.check(game("Picky"), only="finite")):
        assert codes(report, "error") == []
        assert "late letter" in message(report, "error-replies")
        assert "--policy" in message(report, "error-replies")


def test_an_action_of_the_users_that_is_refused_is_a_failure():
    report = envmeter.check("envs.games:Picky", actions=["a reply"], only="finite")
    assert (report.exit_status, codes(report, "error")) == (1, ["failed"])


def test_a_golden_file_is_refused_under_another_policy():
    def write_policy(name):
        Path("mine.py").write_text(f"from envs.players import {name} as act")

    write_policy("follow_sign")
    envmeter.diff(players.Drift, policy="mine.py:act", episodes=6, output="golden.jsonl")
    renamed = envmeter.diff("golden.jsonl", players.Drift, policy=players.follow_sign)
    assert codes(renamed) == ["identical"]
    write_policy("oppose_sign")
    for policy in (players.oppose_sign, "mine.py:act"):
        with pytest.raises(envmeter.UsageError, match="made with another --policy"):
            envmeter.diff("golden.jsonl", players.Drift, policy=policy)


def test_a_users_own_player_serves_diff_and_check():
    own = {"adapter": players.DieAdapter}
    assert codes(envmeter.diff(players.Die, players.Die, **own)) == ["identical"]
    assert "reward" in message(
        envmeter.diff(players.Die, new_arg={"loaded": True}, **own), "different"
    )
    checked = envmeter.check(players.Die, only="finite,determinism,seeding,reset", **own)
    assert set(statuses(checked, "check").values()) == {"ok"}


def test_a_policy_leads_to_the_states_at_which_actions_are_tried():
    def trials(**who):
        report = envmeter.sensitivity(
            "actions",
            "CartPole-v1",
            trials=20,
            max_warmup_steps=200,
            max_attempts_multiplier=1,
            workers=1,
            **who,
        )
        return value(report, "trials", action="0")

    assert trials() < 15
    assert trials(policy=lambda observation: int(observation[2] + observation[3] > 0)) == 20


def test_a_bug_in_an_analysis_is_said_to_be_ours(monkeypatch):
    monkeypatch.setattr(registry, "analyse", lambda record: {}["a slip"])
    with pytest.raises(envmeter.UsageError, match="a bug in envmeter") as raised:
        envmeter.report(ROOT / "tests/records/2-check.jsonl")
    assert "damaged" not in str(raised.value)


def test_a_nan_that_a_server_sends_as_null_does_not_pass(games):
    report = envmeter.check(f"{games}/Overflows", only="finite")
    assert (row(report, check="finite").status, report.exit_status) == ("unsupported", 3)
    assert "NaN as null" in row(report, check="finite").error
