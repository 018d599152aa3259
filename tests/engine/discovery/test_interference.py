"""Instances that disturb or exclude each other."""

import random

import pytest
from envs import faulty, known
from helpers import codes, message, quick, row, statuses

from envmeter.engine.discovery import interference

ALL = "sync,async,threads,processes"


def test_state_shared_in_a_process_costs_those_backends_their_rate():
    report = quick(faulty.SharedPosition, ALL, envs=None, workers=2)
    assert {name for name, status in statuses(report).items() if status != "ok"} == {
        "sync",
        "threads",
    }
    assert row(report, backend="sync").metrics == {}
    assert codes(report, "error") == ["interference"]
    assert report.exit_status == 1


@pytest.mark.extended
def test_state_shared_through_a_file_strikes_processes_too():
    report = quick(faulty.SharedFile, "processes", workers=2)
    assert statuses(report) == {"loop": "ok", "processes": "failed"}
    assert "in another process" in message(report, "interference")
    assert "even across processes" in message(quick(faulty.SharedFile, "sync", envs=1), "method")


@pytest.mark.parametrize("chance", [1, 0.003])
def test_a_merely_random_environment_is_not_accused(chance):
    assert quick(faulty.MerelyRandom, "sync", env_arg={"chance": chance}).exit_status == 0


@pytest.mark.parametrize("chance", [0.05, 0.2, 0.4, 0.7])
def test_chance_almost_never_passes_for_interference(chance):
    rng = random.Random(0)

    def replay():
        return [str(rng.random() * (rng.random() < chance))]

    accused = sum(
        interference.disturbed_at(replay(), replay, replay) is not None for _ in range(2000)
    )
    assert accused <= 1


def test_a_script_that_fails_only_in_company_shows_interference():
    report = quick(faulty.SharedDialogue, "threads,processes", workers=2, episode=known.converse)
    assert statuses(report) == {"loop": "ok", "threads": "failed", "processes": "ok"}
    assert "another conversation leaked" in message(report, "interference")


def test_a_script_that_also_fails_alone_is_a_plain_failure():
    def script(env, index):
        env.reset()
        env.step("hello")
        assert index < 1

    report = quick(known.Dialogue, "threads", workers=2, episode=script)
    assert "interference" not in codes(report)
    assert report.exit_status == 3


def test_one_instance_a_process_leaves_the_other_backends_measured():
    report = quick(faulty.Lonely, ALL, workers=2)
    assert {name for name, status in statuses(report).items() if status != "ok"} == {
        "sync",
        "threads",
    }
    assert "only one simulator" in message(report, "single-instance")
    assert report.exit_status == 0


def test_instances_that_take_one_lock_run_one_after_the_other():
    report = quick(faulty.TakesLock, "sync,processes", envs=1, workers="1,2")
    assert [each.status for each in report.tables["rates"]] == ["ok", "ok", "ok", "unsupported"]
    assert "worker_index" in message(report, "single-instance")
    assert "one after the other" in message(report, "method")


def test_a_factory_with_a_worker_index_gets_a_different_one_each_time():
    report = quick(faulty.with_own_lock, ALL, envs=2, workers=2)
    assert set(statuses(report).values()) == {"ok"}, report


def test_a_script_that_fails_by_chance_is_not_accused():
    def script(env, index):
        known.converse(env, index)
        assert random.random() > 0.1

    report = quick(known.Dialogue, "threads", workers=2, episode=script, duration=0.3)
    assert statuses(report)["threads"] == "failed"
    assert "interference" not in codes(report)


@pytest.mark.parametrize(
    ("target", "status"), [(faulty.SharedPosition, "failed"), (faulty.Lonely, "unsupported")]
)
def test_state_in_the_process_leaves_the_shared_vector_one_environment_in_each(target, status):
    by_default = row(quick(target, "shared", workers=2), backend="shared")
    assert (by_default.case["envs"], by_default.status) == (2, "ok")
    assert statuses(quick(target, "shared", workers=2, envs=3))["shared"] == status
