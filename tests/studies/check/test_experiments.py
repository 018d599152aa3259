"""Faults that take an experiment, and sound environments that must not be taken for them."""

import shlex

import pytest
from envs import docking, faulty, subtle
from helpers import cli, codes, message, saved, statuses, value

import envmeter

SEEDS = "determinism,seeding,reset,episodes"
slow = pytest.mark.extended


def found(report):
    faults = (f for f in report.findings if f.severity != "info" and f.code != "partial")
    return {finding.code: finding.severity for finding in faults}


def check(target, only, fault=None, **arguments):
    arguments |= {"fault": fault} if fault else {}
    return envmeter.check(f"envs.subtle:{target}", only=only, env_arg=arguments)


@pytest.mark.parametrize(
    ("target", "fault", "only", "code", "severity", "words"),
    [
        ("Ladder", "shares info", "aliasing", "aliased-observation", "warning", "info['forces']"),
        ("Ladder", "rounds", "spaces", "out-of-space", "warning", "is 6.00000095"),
        ("Ladder", "overshoots", "spaces", "out-of-space", "warning", "harms no learner"),
        ("Ladder", "exceeds", "spaces", "out-of-space", "error", "is 6.1, outside"),
        ("Ladder", "doubles", "spaces", "out-of-space", "warning", "float64"),
        ("Wrapped", "merges flags", "wrappers", "wrapper-mismatch", "error", "into a termination"),
        ("Wrapped", "steps on", "wrappers", "wrapper-mismatch", "warning", "after the episode"),
        ("Wrapped", "drops rewards", "wrappers", "wrapper-mismatch", "warning", "last reward"),
        ("MergedFlags", None, "wrappers", "wrapper-mismatch", "error", "MergedFlags turns"),
        ("Wrapped", "keeps total", "statistics", "wrong-episode-statistics", "warning", "Wrapped"),
        ("Miners", "takes all", "agents", "agent-imbalance", "warning", "miner_1 never"),
        ("Miners", "counts all", "agents", "agent-imbalance", "warning", "miner_0 were"),
        *(
            pytest.param(*case, marks=slow)
            for case in [
                ("Ladder", "lags", "lag", "lagging-observation", "error", "ended the episode"),
                ("Ladder", "draws", "render", "render-changes-play", "warning", "observation[1]"),
                ("Rooms", "early", "masks", "bad-mask", "error", "hides works"),
                ("Rooms", "generous", "masks", "bad-mask", "warning", "allows does nothing"),
                ("usual_stack", "carries", "reset", "stale-reset", "error", "reward is"),
            ]
        ),
    ],
)
def test_a_fault_is_named(target, fault, only, code, severity, words):
    report = check(target, only, fault)
    assert found(report) == {code: severity}, report
    assert words in message(report, code)


@pytest.mark.parametrize(
    ("target", "only", "arguments"),
    [
        ("Wrapped", "wrappers,statistics,aliasing,spaces", {}),
        ("Miners", "agents", {}),
        ("Miners", "finite,agents", {"fault": "old"}),
        *(
            pytest.param(*case, marks=slow)
            for case in [
                ("Ladder", "lag,render", {}),
                ("Heavy", "lag", {}),
                ("Warm", "render", {}),
                ("Sums", "determinism,reset,copy", {}),
                ("Rooms", "masks", {"slips": 0.2}),
                ("Rooms", "masks", {"when_forbidden": "raises"}),
                ("Rooms", "masks", {"when_forbidden": "moves anyway"}),
                ("usual_stack", f"{SEEDS},statistics,wrappers,isolation,vectors,copy", {}),
                ("usual_vector", f"{SEEDS},statistics,wrappers", {}),
            ]
        ),
    ],
)
def test_a_sound_environment_passes(target, only, arguments):
    report = check(target, only, **arguments)
    assert (found(report), set(statuses(report, "check").values())) == ({}, {"ok"}), report


@slow
@pytest.mark.parametrize("fault", [None, "stays open"])
def test_a_task_that_stays_solved_is_a_stale_reset(fault):
    report = envmeter.check(
        subtle.Vault, only="reset", policy=subtle.crack, env_arg={"fault": fault}
    )
    assert found(report) == ({"stale-reset": "error"} if fault else {})


@slow
def test_a_field_with_a_time_is_named_blocks_nothing_and_can_be_ignored():
    report = check("Timed", "determinism,copy")
    assert found(report) == {"nondeterministic": "warning"}
    assert statuses(report, "check")["copy"] == "ok"
    for words in ("--ignore execution_time", "reads the clock at", "subtle.py:"):
        assert words in message(report, "nondeterministic")
    envmeter.check(
        subtle.Timed, only="determinism", ignore="execution_time", strict=True
    ).assert_ok()


def test_diff_ignores_only_the_field_that_it_is_told_to():
    options = {"ignore": "execution_time", "episodes": 10}
    assert codes(envmeter.diff(subtle.Timed, subtle.Timed, **options))[0] == "identical"
    changed = envmeter.diff(subtle.Timed, new_arg={"fault": "lags"}, **options)
    assert "observation.view" in message(changed, "different")


@slow
def test_a_generator_made_anew_is_named_with_its_line_and_the_other_checks_run():
    report = check("Ladder", "determinism,reset,lag", "reseeds")
    assert found(report) == {"nondeterministic": "error"}
    assert "made anew at" in message(report, "nondeterministic")
    assert "subtle.py:" in message(report, "nondeterministic")
    assert [statuses(report, "check")[name] for name in ("reset", "lag")] == ["ok", "ok"]


@slow
def test_a_finding_that_only_repeats_another_is_merged_into_it():
    report = envmeter.check(faulty.FixedSeed, only="seeding,gymnasium")
    assert found(report) == {"seed-ignored": "error"}
    assert "follows from seed-ignored" in message(report, "gymnasium-checker")


@pytest.mark.skilled
def test_by_default_a_searched_policy_meets_the_nan_that_random_play_cannot():
    report = envmeter.check(docking.FailsLate, only="finite")
    assert found(report) == {"non-finite": "error"}
    assert value(report, "truncated", "endings", player="random play") == 0
    assert value(report, "truncated", "endings", player="a searched policy") > 0
    again = saved(cli(*shlex.split(message(report, "non-finite").splitlines()[1])[1:], "--json"))
    assert found(again) == {"non-finite": "error"}


@slow
@pytest.mark.skilled
@pytest.mark.parametrize(
    ("fault", "faults"),
    [(None, {}), ("remembers", {"stale-reset": "error"}), ("crashes", {"failed": "error"})],
)
def test_what_a_win_leaves_behind_or_breaks_is_found(fault, faults):
    assert found(check("RemembersAWin", "reset", fault)) == faults


@slow
@pytest.mark.skilled
def test_diff_and_a_golden_file_see_a_change_that_only_skilled_play_reaches():
    same = envmeter.diff(subtle.RemembersAWin, subtle.RemembersAWin)
    assert "10 terminated under a searched policy" in message(same, "identical")
    changed = envmeter.diff(subtle.RemembersAWin, new_arg={"fault": "pays more"})
    assert "Only a searched policy got there" in message(changed, "different")
    envmeter.diff(subtle.RemembersAWin, budget=30, output="golden.jsonl")
    assert codes(envmeter.diff("golden.jsonl", subtle.RemembersAWin))[0] == "identical"
    changed = envmeter.diff("golden.jsonl", subtle.RemembersAWin, new_arg={"fault": "pays more"})
    assert codes(changed)[0] == "different"


@slow
@pytest.mark.parametrize("fault", [None, "keeps the action"])
def test_a_leftover_that_few_seeds_show_is_found(fault):
    assert list(found(check("Sticky", "reset", fault))) == ["stale-reset"] * bool(fault)


@slow
def test_a_coin_from_a_global_generator_is_not_blamed_on_the_hash_seed():
    report = check("TossesCoin", "determinism,seeding")
    said = " ".join(finding.message for finding in report.findings)
    assert "global generator of numpy.random" in said
    assert "PYTHONHASHSEED" not in said


@slow
def test_an_environment_without_chance_needs_no_seed_for_its_lag_to_be_found():
    assert list(found(check("Rail", "lag", "lags"))) == ["lagging-observation"]


def test_a_copy_is_not_blamed_for_sharing_a_global_generator():
    assert statuses(check("Gusts", "copy"), "check")["copy"] == "unsupported"
