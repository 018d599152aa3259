"""The study itself, on a trainer whose gains are known."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest
from envs.training import Arithmetic, PaysItsAction
from helpers import cli, codes, message, row, saved, strict_json, value

import envmeter
from envmeter.model import store
from envmeter.runner import machine
from envmeter.studies.boost import prices
from envmeter.studies.boost.checkpoints import reason_to_stop
from envmeter.studies.boost.options import Options
from envmeter.studies.boost.results import Baseline, RoundCost

USUAL = {"trainer": Arithmetic, "at": 0, "candidates": "1x1,2x8", "repeats": 3, "episodes": 4}


def boost(arguments=None, **options):
    return envmeter.boost(PaysItsAction, trainer_arg=arguments, **USUAL | options)


def gain(report, metric="gain_over_base", table="gains", **case):
    return value(report, metric, table, **{"workers": 2, "envs": 8} | case)


def test_gains_are_paired_by_seed_so_that_the_noise_of_evaluation_cancels():
    report = boost(at="0,1", candidates="1x1,1x2,2x8")
    assert gain(report, checkpoint=0) == pytest.approx(4)
    assert gain(report, checkpoint=1) == pytest.approx(2)
    metrics = row(report, checkpoint=1, envs=8).metrics
    assert (metrics["gain"].low, metrics["gain"].high) == pytest.approx((3, 3))
    assert metrics["reward_before"].low < 1 < metrics["reward_before"].high
    assert metrics["gain_per_sample"].value == pytest.approx(3 / 2048)
    for per, name in (("second", "seconds"), ("dollar", "cost_serverful")):
        assert metrics[f"gain_per_{per}"].value == pytest.approx(3 / metrics[name].value)
    assert message(report, "recommendation").startswith("At round 0, use 2x8: 4")
    assert report.exit_status == 0


@pytest.mark.parametrize(
    ("update", "samples", "updates"),
    [("grow", 2048, 64), ("fixed", 2048, 30), ("fixed-batch", 128, 4)],
)
def test_the_update_rule_sets_the_samples_and_the_updates(update, samples, updates):
    report = boost(update=update, repeats=1)
    assert (gain(report, "samples"), gain(report, "updates")) == (samples, updates)


def test_the_control_tells_more_updates_from_more_data():
    report = boost({"data": 1, "updates": 0.5}, control=True)
    assert gain(report) == pytest.approx(6)
    assert gain(report, "gain_from_updates", "controls") == pytest.approx(2)
    assert gain(report, "gain_from_data", "controls") == pytest.approx(4)
    assert gain(report, "updates", "controls") == gain(report, "updates")


def test_the_smallest_candidate_that_is_not_beaten_is_recommended():
    assert "use 1x16" in message(boost(candidates="1x1,2x8,1x16,1x4"), "recommendation")


def test_equal_candidates_and_a_loss_are_no_gain():
    equal = boost({"noise": 1}, candidates="2x8,2x8")
    assert [each.metrics["gain_over_base"].high for each in equal.tables["gains"]] == [0, 0]
    losing = boost({"data": -1})
    assert row(losing, envs=8).labels == ("loses",)
    for report in (equal, losing):
        assert "recommendation" not in codes(report)
        assert "--repeats" not in message(report, "no-gain")


def test_a_gain_in_the_noise_comes_with_the_repeats_that_would_tell():
    report = boost({"data": 1, "noise": 20}, repeats=4)
    assert "--repeats" in message(report, "no-gain")


def test_a_signal_that_orders_the_checkpoints_is_named():
    report = boost(at="0,1,2,3,4,5", repeats=2)
    assert value(report, "rank_correlation", "predictors", signal="curvature_ratio") == -1
    assert value(report, "p_value", "predictors") == pytest.approx(2 / 720)
    assert "where the curvature ratio was low" in message(report, "prediction")


def test_a_sampler_with_other_weights_costs_its_candidate_the_result():
    report = boost({"stale": True})
    assert "only 1 of 2 samplers" in row(report, envs=8).error
    assert row(report, envs=1).status == "ok"
    assert report.exit_status == 1


def test_a_crash_costs_only_its_candidate():
    report = boost({"dies_with": 2}, candidates="1x1,2x8,1x4")
    assert "SIGSEGV" in row(report, envs=8).error
    assert gain(report, workers=1, envs=4) == pytest.approx(2)


@pytest.mark.usefixtures("writable")
def test_serverless_samplers_are_started_and_stopped_for_each_round():
    for serverless in (False, True):
        report = boost({"log": f"{serverless}.log"}, serverless=serverless)
        parts = sum(gain(report, name) for name in ("sampling_s", "learning_s"))
        assert (gain(report, "seconds") > parts + gain(report, "cold_start_s") / 2) == serverless
    assert Path("False.log").read_text().count("stop") == 1
    assert Path("True.log").read_text().count("start\nstop") >= 6


def test_serverful_actors_are_billed_for_the_round_and_serverless_ones_while_they_run():
    price = prices.Prices(learner=1, machine=10, machine_cpus=4, serverless_actor=100)
    spent = RoundCost(0, 0, sampling_s=2, learning_s=3, cold_start_s=7)
    assert price.serverful(spent, workers=5) == 5 * (1 + 2 * 10)
    assert price.serverless(spent, workers=5) == 12 * 1 + 9 * 5 * 100


def test_a_price_file_reads_the_same_however_it_was_saved():
    text = "\nAs_Of = 2026-01-02\r\n\r\nLEARNER = 2\r\nserverless-actor = 0.5\r\n"
    for encoding in ("utf-8-sig", "utf-16"):
        Path("p.toml").write_bytes(text.encode(encoding))
        assert prices.read_prices(Path("p.toml")) == prices.Prices(
            "2026-01-02", 2, serverless_actor=0.5
        )
    report = boost(prices="p.toml")
    assert gain(report, "cost_serverful") == pytest.approx(2 * gain(report, "seconds"), rel=1e-3)


def test_the_baseline_stops_at_a_target_reward_with_a_checkpoint_there():
    report = boost({"step": 10}, at=None, target_reward=25)
    assert [each.case["checkpoint"] for each in report.tables["signals"]] == [2, 3]
    assert "reached 25" in message(report, "baseline")


def test_the_baseline_stops_at_a_budget_or_a_plateau():
    settings = Options(target="x", max_cost=1.0, plateau=2)
    assert reason_to_stop(Baseline(cost=0.9, rewards=[1, 3, 2]), settings) is None
    assert "budget" in reason_to_stop(Baseline(cost=1, rewards=[1]), settings)
    assert "2 rounds" in reason_to_stop(Baseline(rewards=[1, 3, 2, 3]), settings)


def test_own_checkpoints_are_taken_in_the_order_of_their_numbers_and_give_nitros_files():
    for number in (10, 9):
        Path(f"at{number}.json").write_text(f"[{number}, 0]")
    report = boost(at=None, checkpoint="at*.json", output_dir="out")
    assert [r.case["checkpoint"] for r in report.tables["signals"]] == ["at9.json", "at10.json"]
    with Path("out/eval_boost_efficiency_9~PaysItsAction~custom~.csv").open() as file:
        lines = list(csv.DictReader(file))
    assert [each["num_envs_per_worker"] for each in lines] == ["1"] * 12 + ["16"] * 12
    mean = sum(float(each["reward"]) for each in lines[12:]) / 12
    assert mean == pytest.approx(gain(report, "reward_after", checkpoint="at9.json"))


def test_an_episode_that_never_ends_is_cut_and_said_to_be():
    report = boost(env_arg={"ends": False}, max_episode_steps=5)
    assert gain(report) == pytest.approx(20)
    assert "5 steps" in message(report, "cut-episodes")
    assert "short-rounds" not in codes(report)


def test_a_split_batch_that_sees_only_the_start_of_episodes_is_warned_of():
    report = boost(env_arg={"ends": False}, max_episode_steps=20, update="fixed-batch")
    assert "first 8 steps of episodes that last up to 20" in message(report, "short-rounds")


@pytest.mark.usefixtures("writable")
def test_resume_does_only_what_is_left():
    whole = boost({"noise": 1, "log": "log"}, at="0,1")
    record = store.read(whole.record)
    kept = replace(record, trials=record.trials[:-4], complete=False)
    whole.record.write_text(store.dumps(kept))
    Path("log").unlink()
    resumed = boost({"noise": 1, "log": "log"}, at="0,1", resume=True)
    assert Path("log").read_text().count("start") <= 4
    assert (
        row(resumed, checkpoint=1, envs=8).metrics["gain"]
        == (row(whole, checkpoint=1, envs=8).metrics["gain"])
    )
    Path(whole.record.with_suffix(""), "round-1.json").write_text("[7, 1]")
    with pytest.raises(envmeter.UsageError, match="has changed"):
        boost({"noise": 1, "log": "log"}, at="0,1", resume=True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"candidates": "1x1,2by8"}, "'2by8' is not WORKERSxENVS"),
        ({"candidates": "1x1,0x8"}, "'0x8' is not"),
        ({"candidates": "2x8"}, "a base and at least one more"),
        ({"candidates": "1x1,2x100", "update": "fixed-batch"}, "too small to split"),
        ({"update": "fixd"}, "Did you mean fixed"),
        ({"update": "fixed", "control": True}, "leave out --control"),
        ({"trainer": "sb"}, "Did you mean sb3"),
        ({"trainer": PaysItsAction}, "not a subclass of envmeter.Trainer"),
        ({"checkpoint": "good.json"}, "--checkpoint and --at"),
        ({"at": None, "checkpoint": "god.json"}, "no checkpoint god.json. Did you mean"),
        ({"at": None, "checkpoint": "good.json,torn.json"}, "checkpoint torn.json cannot be used"),
        ({"prices": "learnr = 1"}, "unknown key 'learnr'. Did you mean learner"),
        ({"prices": "learner = -1"}, "learner must be dollars"),
        ({"prices": "learner = nan"}, "learner must be dollars"),
        ({"prices": "learner = 0,1"}, "not valid TOML.*line 1"),
        ({"prices": ""}, "has no price"),
        ({"ray_address": "nowhere"}, "HOST:PORT"),
    ],
)
def test_bad_input_is_named_before_any_training(options, words):
    Path("good.json").write_text("[0, 0]")
    Path("torn.json").write_text("[0, ")
    if "prices" in options:
        Path("p.toml").write_text(options["prices"])
        options = options | {"prices": "p.toml"}
    with pytest.raises(envmeter.UsageError, match=words):
        boost({"log": "log"}, **options)
    assert not Path("log").exists()


def test_more_samplers_than_fit_in_memory_are_refused_at_once(monkeypatch):
    small = replace(machine.describe(), available_mb=500)
    monkeypatch.setattr(machine, "describe", lambda: small)
    with pytest.raises(envmeter.UsageError, match="1000 samplers need about"):
        boost(candidates="1x1,1000x1")


def test_the_command_gives_the_contracts_json():
    trainer = "--trainer=envs.training:Arithmetic"
    done = cli("boost", "envs.training:PaysItsAction", trainer, "--at=1", "--repeats=2", "--json")
    first = strict_json(done.stdout)["tables"]["gains"][0]
    assert first["case"] == {"checkpoint": 1, "workers": 1, "envs": 1}
    assert first["metrics"]["cost_serverless"]["unit"] == "USD"


def test_a_glob_that_the_shell_expanded_is_taken_whole():
    for name in ("a.json", "b.json"):
        Path(name).write_text("[0, 0]")
    words = [
        "--trainer=envs.training:Arithmetic",
        "--repeats=1",
        "--checkpoint",
        "a.json",
        "b.json",
    ]
    assert len(saved(cli("boost", "envs.training:PaysItsAction", *words, "--json")).rows()) == 6


def test_resume_tries_a_failed_trial_again():
    Path("fault").touch()
    assert row(boost({"fails_while": "fault"}), envs=8).status == "failed"
    Path("fault").unlink()
    assert gain(boost({"fails_while": "fault"}, resume=True)) == pytest.approx(4)
