"""Each condition is found where it is, and nothing else with it."""

import pytest
from envs import faulty, known
from envs.planted import FAULTS, Planted
from helpers import cli, codes, message, row, statuses, strict_json, value, venv

import envmeter
from envmeter.demos import geography
from envmeter.model.codes import WRONG_DATA
from envmeter.studies.check import growth
from envmeter.studies.check.catalog import CHECK_NAMES

SEEDS = "determinism,seeding,reset,isolation"


def found(report):
    faults = (each for each in report.findings if each.severity != "info")
    return {each.code: each.severity for each in faults if each.code != "partial"}


@pytest.mark.skilled
def test_a_sound_environment_passes_every_check_in_one_line():
    report = envmeter.check("CartPole-v1", strict=True)
    report.assert_ok()
    needless = dict.fromkeys(["statistics", "agents", "masks"], "unsupported")
    assert statuses(report, "check") == dict.fromkeys(["build", *CHECK_NAMES], "ok") | needless
    assert "truncated under a searched policy" in message(report, "verdict")
    assert "infinity" in message(report, "advice")
    steps, episodes = (value(report, name, "coverage") for name in ("steps", "episodes"))
    assert steps > 9 * episodes > 9
    assert f"in {steps:,} steps" in message(report, "verdict")
    assert "partial" not in codes(report)


COMMON_FAULTS = [
    (faulty.NoisyAction, SEEDS, "nondeterministic", "the unstable action 2."),
    (
        faulty.IgnoresSeed,
        SEEDS,
        "seed-ignored",
        "One seed gives different starts: observation[0] is",
    ),
    (faulty.Stale, SEEDS, "stale-reset", "reward is 3.0 against"),
    (faulty.SharedPosition, SEEDS, "interference", "in the same process: observation[0] is"),
    (faulty.NotANumber, "finite,spaces", "non-finite", "reward is nan at step 37 (action"),
    (faulty.Escapes, "finite,spaces", "out-of-space", "observation[1] is 4, outside [-100, 3]"),
    (faulty.Truncated, "vectors", "vector-mismatch", "sync backend"),
    (faulty.Aliased, "aliasing,determinism,vectors", "aliased-observation", "at step 1"),
    (faulty.KeepsFiles, "memory,descriptors", "descriptor-leak", "by 1.0 per reset"),
    (faulty.CopiesBadly, "copy", "lossy-copy", "deep copy"),
    (faulty.ForgetsHelper, "close", "orphans", "sleep (pid"),
]
FURTHER_FAULTS = [
    (faulty.FixedSeed, SEEDS, "seed-ignored", "whatever the seed"),
    (faulty.OwnGenerator, SEEDS, "seed-ignored", "whatever the seed"),
    (faulty.SharedDeck, SEEDS, "interference", "in the same process"),
    (faulty.Hoards, "memory,descriptors", "memory-leak", "runs out in"),
    (faulty.SlowsDown, "speed", "slowdown", "at first"),
    (faulty.Lonely, "instances,fork,vectors", "single-instance", "only one simulator"),
    (faulty.TakesLock, "instances,isolation", "single-instance", "even in another process"),
    (faulty.DiesInFork, "fork,vectors", "fork-unsafe", "SIGABRT"),
    (faulty.MerelyRandom, "determinism", "nondeterministic", "global generator of random is"),
    (faulty.NewGeneratorEachReset, "determinism", "nondeterministic", "dice is made anew"),
    (faulty.SetOrder, "determinism", "nondeterministic", "under one PYTHONHASHSEED"),
    (faulty.ReadsTheClock, "determinism", "nondeterministic", "It reads the clock at"),
    (faulty.OneEpisode, "episodes", "repeated-episode", "without a seed"),
    (faulty.TakesTurnsWithBuffers, "aliasing", "aliased-observation", "observation['lidar']"),
    (faulty.HoardsEachStep, "memory", "memory-leak", "KB per step"),
    (faulty.FixedSeed, "gymnasium", "gymnasium-checker", "super().reset"),
]


@pytest.mark.parametrize(
    ("target", "only", "code", "evidence"),
    [*COMMON_FAULTS, *(pytest.param(*each, marks=pytest.mark.extended) for each in FURTHER_FAULTS)],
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
    readings = [growth.Reading(n, 0, size(n), 0, 0) for n in range(0, 1001, 50)]
    assert growth.slope(readings, "resident_mb", 0.5) == per_reset


@pytest.mark.extended
@pytest.mark.parametrize(
    ("target", "only", "blocker", "code"),
    [
        (faulty.MerelyRandom, "copy", "determinism", "nondeterministic"),
        (faulty.IgnoresSeed, "determinism", "seeding", "seed-ignored"),
        (faulty.SharedPosition, "vectors", "isolation", "interference"),
    ],
)
def test_only_never_hides_the_fault_that_stopped_a_check(target, only, blocker, code):
    report = envmeter.check(target, only=only)
    assert statuses(report, "check") == {"build": "ok", blocker: "failed", only: "unsupported"}
    assert found(report) == {code: "error"}


def test_nothing_tested_is_not_nothing_wrong():
    assert "The data was not checked" in message(
        envmeter.check(known.Walk, only="close"), "verdict"
    )


@pytest.mark.extended
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_the_end_of_a_long_episode_is_found_and_its_twin_passes(fault):
    code, only = FAULTS[fault]
    settings = {"fault": fault, "length": 600}
    report = envmeter.check(Planted, only=only, env_arg=settings)
    assert list(found(report)) == [code]
    assert "leak" not in code or "per episode, at its end" in message(report, code)
    assert found(envmeter.check(Planted, only=only, env_arg=settings | {"sound": True})) == {}


def test_seeding_a_global_generator_only_when_asked_to_is_a_hazard():
    report = envmeter.check(faulty.SeedsGlobalsWhenAsked, only="globals")
    assert found(report) == {"global-seed": "warning"}


def test_advice_is_info_even_when_strict():
    report = envmeter.check(faulty.Awkward, only="spaces,rewards", strict=True)
    assert codes(report) == ["verdict", "constant-observation", "observation-scale", "time-limit"]
    assert "steps: observation[1]." in message(report, "constant-observation")
    assert "observation[2] reaches a size of 30,000" in message(report, "observation-scale")
    assert report.exit_status == 0


def test_an_episode_that_never_ends_gives_no_verdict_and_strict_leaves_that_alone():
    report = envmeter.check(
        known.Walk, only="finite", env_arg={"length": 10**9}, budget=6, strict=True
    )
    assert "--budget" in message(report, "partial")
    assert "partial" in message(report, "verdict") or "not checked" in message(report, "verdict")
    assert report.exit_status == 3


@pytest.mark.extended
@pytest.mark.parametrize("how", [{"policy": faulty.solve}, {"episode": faulty.solve_episode}, {}])
def test_a_policy_or_a_script_reaches_the_reward_that_random_play_misses(how):
    report = envmeter.check(faulty.FlakyJudge, only="determinism", **how)
    assert found(report) == ({"nondeterministic": "error"} if how else {})
    assert how or "--policy" in message(report, "partial")


@pytest.mark.extended
def test_a_random_policy_is_not_held_against_the_environment():
    def policy(observation):
        import os

        return os.urandom(1)[0] % 3

    report = envmeter.check(known.Walk, only=f"{SEEDS},vectors,copy,episodes", policy=policy)
    assert set(statuses(report, "check").values()) == {"ok"}, report


@pytest.mark.extended
@pytest.mark.parametrize("how", ["drops", "overwrites", "nests", "denies", "keeps"])
def test_a_vector_that_loses_the_last_observation(how):
    report = envmeter.check(faulty.LosesFinals, only="vectors", env_arg={"how": how})
    assert found(report) == ({} if how == "keeps" else {"final-observation": "error"})


def test_a_vector_of_rewards_is_sound():
    report = envmeter.check(known.TwoObjectives, only="rewards,finite,determinism,vectors")
    assert found(report) == {}
    assert row(report, check="rewards").status == "ok"


@pytest.mark.parametrize(
    ("target", "status"), [(known.SeededAtBirth, "ok"), (known.never_seeded, "unsupported")]
)
def test_an_environment_is_seeded_in_its_own_way_or_not_judged(target, status):
    report = envmeter.check(target, only="determinism,seeding")
    assert statuses(report, "check") == {"build": "ok", "determinism": status, "seeding": status}
    assert report.exit_status == (0 if status == "ok" else 3)


def test_pythons_fork_server_is_no_orphan():
    assert found(envmeter.check(known.UsesForkServer, only="close")) == {}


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


@pytest.mark.extended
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
        "envs.libraries:sb3",
        "gymnax:CartPole-v1",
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


def test_rewards_that_cancel_out_over_agents_count_as_paid():
    report = envmeter.check("pettingzoo.classic.rps_v2:parallel_env", only="finite")
    assert value(report, "paid_steps", "coverage") > 0


@pytest.mark.extended
def test_typed_actions():
    report = envmeter.check(
        geography.Geography,
        actions=[geography.Look(10), geography.Guess(0, 0)],
        only="determinism,close",
    )
    assert set(statuses(report, "check").values()) == {"ok"}, report


@pytest.mark.extended
def test_no_randomness_is_no_fault():
    report = envmeter.check(known.FixedMaze, only="seeding,vectors")
    assert codes(report) == ["verdict", "partial", "advice"]


def test_the_checkers_illegal_actions_are_not_held_against_a_masked_environment():
    envmeter.check(
        known.Masked, env_arg={"where": "info"}, only="gymnasium,finite", strict=True
    ).assert_ok()


def test_a_bad_list_of_actions_is_bad_usage():
    with pytest.raises(envmeter.UsageError, match="--actions"):
        envmeter.check("CartPole-v1", actions="envs.known:nothing")


@pytest.mark.extended
@pytest.mark.parametrize(
    ("name", "faults"), [("Asks", {}), ("SharesItsGenerator", {"interference": "error"})]
)
def test_a_server_is_checked_beside_a_second_session(agents, name, faults):
    report = envmeter.check(f"{agents}/{name}", only="determinism,globals,isolation")
    assert found(report) == faults
    statuses = {each.case["check"]: each.status for each in report.tables["checks"]}
    assert (statuses["determinism"], statuses["globals"]) == ("ok", "unsupported")
    assert statuses["isolation"] == ("failed" if faults else "ok")
