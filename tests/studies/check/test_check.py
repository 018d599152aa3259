"""Each condition is found where it is, and nothing else with it."""

import pytest
from envs import faulty, known
from helpers import cli, codes, message, row, statuses, strict_json, venv

import envmeter
from envmeter.demos import geography
from envmeter.model.codes import WRONG_DATA
from envmeter.studies.check import leaks
from envmeter.studies.check.options import CHECK_NAMES
from envmeter.studies.check.plan import GROUPS

SEEDS = "determinism,seeding,reset,isolation"


def found(report):
    return {each.code: each.severity for each in report.findings if each.severity != "info"}


def test_a_sound_environment_passes_every_check_in_one_line():
    report = envmeter.check("CartPole-v1", strict=True)
    report.assert_ok()
    assert statuses(report, "check") == dict.fromkeys(["build", *CHECK_NAMES], "ok")
    assert "infinity" in message(report, "advice")


@pytest.mark.parametrize(
    ("target", "only", "code", "evidence"),
    [
        (faulty.MerelyRandom, SEEDS, "nondeterministic", "at step 1 (action"),
        (faulty.NoisyAction, SEEDS, "nondeterministic", "the unstable action 2."),
        (
            faulty.IgnoresSeed,
            SEEDS,
            "seed-ignored",
            "One seed gives different starts: observation[0] is",
        ),
        (faulty.FixedSeed, SEEDS, "seed-ignored", "whatever the seed"),
        (faulty.OwnGenerator, SEEDS, "seed-ignored", "whatever the seed"),
        (faulty.Stale, SEEDS, "stale-reset", "reward is 3.0 against"),
        (faulty.SharedPosition, SEEDS, "interference", "in the same process: observation[0] is"),
        (faulty.SharedDeck, SEEDS, "interference", "in the same process"),
        (faulty.NotANumber, "finite,spaces", "non-finite", "reward is nan at step 37 (action"),
        (faulty.Escapes, "finite,spaces", "out-of-space", "observation[1] is 4, outside [-100, 3]"),
        (faulty.Truncated, "vectors", "vector-mismatch", "sync backend"),
        (faulty.Aliased, "aliasing,determinism,vectors", "aliased-observation", "at step 1"),
        (faulty.Hoards, "memory,descriptors", "memory-leak", "runs out in"),
        (faulty.KeepsFiles, "memory,descriptors", "descriptor-leak", "by 1.0 per reset"),
        (faulty.SlowsDown, "speed", "slowdown", "at first"),
        (faulty.Lonely, "instances,fork,vectors", "single-instance", "only one simulator"),
        (faulty.TakesLock, "instances,isolation", "single-instance", "even in another process"),
        (faulty.DiesInFork, "fork,vectors", "fork-unsafe", "SIGABRT"),
        (faulty.CopiesBadly, "copy", "lossy-copy", "deep copy"),
        (faulty.ForgetsHelper, "close", "orphans", "sleep (pid"),
        (faulty.FixedSeed, "gymnasium", "gymnasium-checker", "super().reset"),
    ],
)
def test_a_fault_is_named_with_its_evidence(target, only, code, evidence):
    report = envmeter.check(target, only=only, seed=3)
    wrong = code in WRONG_DATA
    assert found(report) == {code: "error" if wrong else "warning"}
    assert evidence in message(report, code)
    assert "--seed 3 --only" in message(report, code)
    assert report.exit_status == wrong


def test_strict_fails_on_hazards_and_so_does_the_one_liner():
    with pytest.raises(AssertionError, match="aliased-observation"):
        envmeter.check(faulty.Aliased, only="aliasing", strict=True).assert_ok()


def test_a_cache_that_stops_growing_is_no_leak():
    assert found(envmeter.check(faulty.Hoards, only="memory", env_arg={"most": 1500})) == {}


@pytest.mark.parametrize(
    ("size", "per_reset"),
    [
        (lambda n: n / 4, 0.25),
        (lambda n: min(n, 700) / 4, None),
        (lambda n: 64 * (n > 900), None),
        (lambda n: n**0.1, None),
    ],
)
def test_only_steady_growth_is_a_leak(size, per_reset):
    readings = [leaks.Reading(n, 0, size(n), 0, 0) for n in range(0, 1001, 50)]
    assert leaks.slope(readings, "resident_mb", 0.5) == per_reset


def test_a_check_that_could_not_run_does_not_pass():
    report = envmeter.check(faulty.MerelyRandom, only="isolation,copy,vectors")
    assert list(statuses(report, "check").values()) == ["ok", *["unsupported"] * 3]
    assert "0 of 3 checks passed, and 3 could not run" in message(report, "verdict")


def test_a_crash_fails_its_checks_and_the_others_go_on():
    report = envmeter.check(faulty.Breaks, only="finite,close", env_arg={"how": "segfault"})
    assert statuses(report, "check") == {"build": "ok", "finite": "failed", "close": "ok"}
    assert "SIGSEGV" in row(report, check="finite").error
    assert report.exit_status == 1


def test_the_command_that_a_finding_gives_reproduces_it():
    first = cli("check", "envs.faulty:NotANumber", "--only", "finite,aliasing", "--json")
    (finding,) = (
        each for each in strict_json(first.stdout)["findings"] if each["severity"] == "error"
    )
    again = cli(*finding["message"].splitlines()[1].split()[1:], "--json")
    assert finding in strict_json(again.stdout)["findings"]
    assert (first.returncode, again.returncode) == (1, 1)


@pytest.mark.parametrize(
    "target",
    [
        "envpool:CartPole-v1",
        "dm_control:cartpole/balance",
        "envs.libraries:rps",
        "pettingzoo.classic.rps_v2:parallel_env",
        "envs.known:vector",
        "envs.known:OldStyle",
        "envs.libraries:ale_vector",
        "server",
        pytest.param("envs.libraries:sb3", marks=pytest.mark.extended),
        pytest.param("gymnax:CartPole-v1", marks=pytest.mark.extended),
    ],
)
def test_other_adapters(target, request):
    target = request.getfixturevalue("server") if target == "server" else target
    report = envmeter.check(
        target,
        only="determinism,seeding,reset,finite",
        python=venv("jax") if "gymnax" in target else None,
    )
    assert set(statuses(report, "check").values()) == {"ok"}, report


def test_typed_actions():
    report = envmeter.check(
        geography.Geography,
        actions=[geography.Look(10), geography.Guess(0, 0)],
        only="determinism,close",
    )
    assert set(statuses(report, "check").values()) == {"ok"}, report


def test_no_randomness_is_no_fault():
    report = envmeter.check(known.FixedMaze, only="seeding,vectors")
    assert codes(report) == ["verdict", "advice"]


def test_the_checkers_illegal_actions_are_not_held_against_a_masked_environment():
    envmeter.check(
        known.Masked, env_arg={"where": "info"}, only="gymnasium,finite", strict=True
    ).assert_ok()


def test_a_bad_list_of_actions_is_bad_usage():
    with pytest.raises(envmeter.UsageError, match="--actions"):
        envmeter.check("CartPole-v1", actions="envs.known:nothing")


def test_every_check_that_can_be_named_is_run():
    assert [name for group in GROUPS for name in group] == list(CHECK_NAMES)
