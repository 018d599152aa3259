"""A search is seeded and counts steps, so these results do not depend on the machine."""

import shlex
from pathlib import Path

import pytest
from envs import docking
from helpers import cli, codes, message, saved, value

import envmeter

DOCKING = "envs.docking:Docking"


def reward(flaw, steps, **options):
    return envmeter.reward(DOCKING, env_arg={"flaw": flaw}, steps=steps, **options)


def faults(report):
    return codes(report, "error") + codes(report, "warning")


def test_a_sound_task_is_learnable_and_its_policy_can_be_saved_and_played():
    report = reward(None, 50_000, policy=docking.steer, save_policy="best.json", output="page.html")
    assert (codes(report)[0], faults(report), report.exit_status) == ("learnable", [], 0)
    assert value(report, "success_share", strategy="given") == 1
    assert value(report, "return", "terms", strategy="random", term="reward_docking") < 0.2
    assert Path("page.html").read_text().count("<svg") >= 3
    again = envmeter.reward(DOCKING, policy="best.json", steps=1000)
    assert value(again, "return", strategy="given") == value(report, "return", strategy="searched")


@pytest.mark.extended
@pytest.mark.parametrize(
    ("flaw", "code"),
    [
        ("fuel costs", "quitting-pays"),
        ("paid for nearness", "farmable-reward"),
        ("free to go back", "farmable-reward"),
    ],
)
def test_a_reward_that_teaches_something_else_is_an_error_with_its_episode(flaw, code):
    report = reward(flaw, 150_000)
    assert (faults(report), report.exit_status) == ([code], 1), report
    replayed = saved(cli(*shlex.split(message(report, code).splitlines()[1])[1:], "--json"))
    assert value(replayed, "success_share", strategy="given") == 0
    assert replayed.rows("rewards")[-1]["return"] == pytest.approx(value(replayed, "return"))


@pytest.mark.parametrize(
    ("flaw", "code", "words"),
    [
        ("one engine", "dead-action", "Changing action[1] changed no"),
        ("no engine", "dead-action", "action[0], action[1]"),
        ("frozen", "frozen-observation", "observation['boat'][0]"),
        ("huge", "reward-scale", "Divide the reward by 1e+0"),
    ],
)
def test_a_part_without_effect_is_named(flaw, code, words):
    report = reward(flaw, 2000)
    assert (faults(report), words in message(report, code)) == ([code], True), report


def test_a_better_return_without_success_is_not_learning_and_no_error():
    report = reward("fog", 20_000)
    assert (codes(report)[0], faults(report), report.exit_status) == ("not-learned", [], 0)


def test_the_result_does_not_depend_on_the_number_of_workers(monkeypatch):
    rows = []
    for cores in (1, 3):
        monkeypatch.setattr("envmeter.engine.context.Context.cores", cores)
        rows.append(reward(None, 2000).rows())
    assert rows[0] == rows[1]


def test_a_search_that_the_budget_cuts_short_does_not_pass():
    report = reward(None, 10**9, budget=5)
    assert report.exit_status == 3


def test_a_key_of_success_that_never_comes_does_not_pass():
    report = reward(None, 1000, success="docked")
    assert (report.exit_status, "'docked'" in message(report, "partial")) == (3, True)


def test_auto_keeps_to_the_mask_and_a_second_command_does_not_search_again():
    first = envmeter.sensitivity("tasks", docking.Doors, policy="auto", tasks="0", trials=8)
    assert value(first, "reward") == 10
    second = envmeter.throughput(docking.Doors, backend="sync", policy="auto", rounds=1, steps=200)
    assert "an earlier search" in message(second, "searched-policy")
    assert {row.status for row in second.tables["rates"]} == {"ok"}


def test_a_reward_that_is_not_finite_is_an_error_with_its_episode():
    report = envmeter.reward(docking.FailsLate, steps=20_000)
    assert codes(report, "error") == ["non-finite"]
    assert "at step 181 of seed" in message(report, "non-finite")


def test_a_task_that_needs_no_observation_is_trivial_and_its_page_shows_frames():
    report = envmeter.reward(docking.Downhill, steps=5000, output="page.html")
    assert faults(report) == ["trivial-strategy"]
    assert [row["step"] for row in report.rows("frames")] == [0, 1, 2, 3, 4, 6]
    assert Path("page.html").read_text().count('<img src="data:image/png;base64,iVBOR') == 6


def test_the_rows_of_a_batch_share_the_search():
    report = envmeter.reward(docking.corridor, steps=15_000)
    assert (codes(report)[0], faults(report)) == ("learnable", [])
    replayed = saved(cli(*shlex.split(message(report, "learnable").splitlines()[1])[1:], "--json"))
    shown = [row for row in report.rows("rewards") if row["strategy"] == "searched"]
    assert value(replayed, "return") == pytest.approx(shown[-1]["return"])


@pytest.mark.extended
def test_an_audit_says_what_would_be_learned():
    report = envmeter.audit(DOCKING, env_arg={"flaw": "frozen"})
    assert message(report, "learning").startswith("Does it learn? Not what was meant: frozen")
    assert report.exit_status == 1


def test_sensitivity_does_not_rank_a_value_that_does_nothing():
    options = {"env_arg": {"flaw": "one engine"}, "horizon": 3, "trials": 20}
    rows = envmeter.sensitivity("actions", DOCKING, **options).rows()
    unranked = [(row["action"], row["labels"]) for row in rows if row["effect"] is None]
    assert unranked == [("[1]=low", "no-effect"), ("[1]=high", "no-effect")]


@pytest.mark.parametrize("text", ["", "{}", "[1]", '{"layout": 3, "weights": 4}'])
def test_a_file_that_is_no_policy_is_refused(text):
    Path("policy.json").write_text(text)
    with pytest.raises(envmeter.UsageError, match="is not a policy"):
        envmeter.reward(DOCKING, policy="policy.json", replay=0)


def test_a_change_of_the_code_gets_a_policy_of_its_own():
    for comment in ("one", "two"):
        Path("mine.py").write_text(f"from envs.docking import Doors  # {comment}")
        envmeter.reward("mine.py:Doors", steps=1000)
    assert len(list(Path(".envmeter/policies").glob("*-searched*"))) == 2
