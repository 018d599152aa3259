"""`sensitivity tasks` with the user's own play: the groups whose rewards are all equal."""

import json
from pathlib import Path

import pytest
from envs import graded
from helpers import codes, message, value

import envmeter


def tasks(target=graded.Coin, **options):
    return envmeter.sensitivity("tasks", target, workers=1, **options)


@pytest.mark.parametrize("play", [{"policy": graded.toss}, {"episode": graded.toss_by_script}])
def test_the_share_of_flat_groups_is_the_one_that_chance_gives(play):
    report = tasks(tasks="0,1,2", trials=300, group=2, **play)
    shares = [value(report, "flat_groups", task=each) for each in "012"]
    assert shares == [1, 1, pytest.approx(0.5, abs=0.12)]
    assert "top reward: 0. Flat at a lower reward: 1." in message(report, "flat-groups")


def test_a_log_gives_its_own_tasks_and_groups():
    lines = [{"seed": seed, "actions": [toss]} for toss in (0, 0, 0, 1) for seed in (2, 0)]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = tasks(trajectories="log.jsonl", group=2)
    assert [(r["task"], r["trials"], r["flat_groups"]) for r in report.rows()] == [
        ("2", 4, 0.5),
        ("0", 4, 1),
    ]


def test_a_policy_that_never_varies_is_named_as_the_cause():
    report = tasks(tasks="2", trials=8, policy=lambda observation: 1)
    assert "took the same actions" in message(report, "partial")


def test_with_random_text_it_asks_for_a_policy_and_drops_nothing():
    report = tasks(graded.Product, tasks="0,1", trials=3)
    assert "give --policy" in message(report, "no-signal")
    assert "drop" not in message(report, "no-signal")
    assert "flat-groups" not in codes(report)


def test_a_changed_log_is_not_resumed():
    Path("log.jsonl").write_text('{"seed": 2, "actions": [0]}')
    tasks(trajectories="log.jsonl")
    Path("log.jsonl").write_text('{"seed": 2, "actions": [1]}')
    assert value(tasks(trajectories="log.jsonl", resume=True), "reward") == 1
