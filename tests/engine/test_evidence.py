"""A pass rests on its least evidence. Short of that, the status is 3."""

from pathlib import Path

import numpy as np
import pytest
from envs import players
from gymnasium.spaces import Box
from helpers import ROOT, cli, codes, message, row, value
from repositories import commit

import envmeter
from envmeter import stats
from envmeter.engine import least_evidence
from envmeter.engine.equivalence import effort, seeded_play, spaces, waves
from envmeter.model import store
from envmeter.studies.compare import verdicts

READABLE = ["image", "set", "deque", "slots", "table"]


@pytest.fixture
def as_if_slow(monkeypatch):
    """Have a cheap environment played in small batches on several workers, as a slow one is."""
    monkeypatch.setattr(effort, "FIRST_BATCH_S", 0.0)
    monkeypatch.setattr(seeded_play, "CHEAP_S", 0.0)
    monkeypatch.setattr("envmeter.engine.context.Context.cores", 3)
    monkeypatch.setattr(waves.Waves, "_is_worth_sharing", lambda *_: True)


def fields(report):
    assert (codes(report)[0], report.exit_status) == ("different", 1), report
    return [difference["field"] for difference in report.rows("differences")]


def assert_no_pass(report, *phrases):
    assert report.exit_status == 3, report
    with pytest.raises(AssertionError):
        report.assert_ok()
    said = " ".join(finding.message for finding in report.findings if finding.unanswered)
    assert [phrase for phrase in phrases if phrase not in said] == [], said
    assert envmeter.report(report.record).exit_status == 3


@pytest.mark.parametrize("holder", READABLE)
def test_a_change_inside_an_unusual_value_is_seen(holder):
    given = {"env_arg": {"holder": holder, "level": 1}, "new_arg": {"level": 2}}
    assert fields(envmeter.diff(players.Gauge, **given))[0].startswith("observation.gauge")


@pytest.mark.parametrize(
    "holder",
    [
        "set",
        *(pytest.param(name, marks=pytest.mark.extended) for name in READABLE if name != "set"),
    ],
)
def test_chance_inside_an_unusual_value_is_seen(holder):
    report = envmeter.check(players.Gauge, env_arg={"holder": holder}, only="determinism")
    assert "nondeterministic" in codes(report, "error")


def test_a_value_that_cannot_be_read_forbids_a_pass():
    given = {"env_arg": {"holder": "lock", "level": 1}}
    unread = "cannot read observation.gauge (a lock)"
    assert_no_pass(envmeter.diff(players.Gauge, players.Gauge, **given), unread)
    assert_no_pass(envmeter.diff(players.Gauge, **given), unread)
    assert_no_pass(envmeter.check(players.Gauge, only="determinism", **given), unread)


def test_an_older_golden_file_is_played_as_it_was_made_and_vouches_only_for_what_it_read():
    folder = ROOT / "tests/records"
    given = {"new_arg": {"strict": False}}
    assert codes(envmeter.diff(folder / "2-diff-golden-legal.jsonl", players.Columns, **given)) == [
        "identical"
    ]
    given = {"new_arg": {"holder": "set", "level": 1}}
    report = envmeter.diff(folder / "2-diff-golden-set.jsonl", players.Gauge, **given)
    assert_no_pass(report, "does not hold observation.gauge (a set)", "Make the golden file again")


def test_a_small_golden_file_shows_rescaled_observations_and_not_mirrored_ones():
    envmeter.diff(players.Drift, episodes=20, output="golden.jsonl").assert_ok()
    assert fields(envmeter.diff("golden.jsonl", players.Scaled)) == ["observation"]
    assert_no_pass(envmeter.diff("golden.jsonl", players.Mirrored))


def test_a_golden_file_is_replayed_whole_or_gives_no_pass():
    envmeter.diff(players.Drift, output="golden.jsonl")
    assert value(envmeter.diff("golden.jsonl", players.Drift), "episodes", "coverage") >= 60
    slow = envmeter.diff("golden.jsonl", players.Drift, new_arg={"step_s": 0.05}, budget=5)
    assert_no_pass(slow, "--budget")


def test_more_episodes_than_a_golden_file_holds_are_refused():
    envmeter.diff(players.Drift, episodes=4, output="golden.jsonl")
    with pytest.raises(envmeter.UsageError, match="holds only 4 episodes"):
        envmeter.diff("golden.jsonl", players.Drift, episodes=100)


def test_a_golden_file_that_was_cut_short_never_gives_a_pass():
    given = {"env_arg": {"step_s": 0.05}, "budget": 8, "output": "golden.jsonl"}
    assert_no_pass(envmeter.diff(players.Drift, **given), "60 whole episodes")
    assert_no_pass(envmeter.diff("golden.jsonl", players.Drift), "when the golden file was made")


@pytest.mark.usefixtures("as_if_slow")
@pytest.mark.parametrize("seed", [0, 5])
def test_a_change_in_one_episode_of_15_is_found(seed):
    report = envmeter.diff(players.Storms, new_arg={"sinks": True}, seed=seed)
    assert "terminated" in fields(report)
    assert "distributions" not in message(report, "different")


@pytest.mark.usefixtures("as_if_slow")
def test_identical_takes_its_episodes_and_states_its_reach(monkeypatch):
    monkeypatch.setattr(seeded_play, "AMPLE_S", 0.0)
    report = envmeter.diff(players.Storms, players.Storms)
    assert value(report, "episodes", "coverage") == least_evidence.IDENTICAL_EPISODES
    assert "under 1 episode of 20 could be missed" in message(report, "identical")


@pytest.mark.usefixtures("as_if_slow", "writable")
def test_instances_that_exclude_each_other_are_played_one_at_a_time():
    source = (
        "import fcntl, time\nfrom envs.players import Drift\nclass Locked(Drift):\n"
        "    def __init__(self):\n        super().__init__(step_s=0.005)\n"
        "        self.file = open('lock', 'w')\n"
        "        fcntl.flock(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)\n"
        "    def close(self):\n        self.file.close()\n"
    )
    Path("locked.py").write_text(source)
    assert codes(envmeter.diff("locked.py:Locked", "locked.py:Locked")) == ["identical"]


def test_a_budget_that_runs_out_gives_no_identical_but_the_users_own_evidence_does():
    given = {"env_arg": {"step_s": 0.05}}
    cut = envmeter.diff(players.Drift, players.Drift, budget=8, **given)
    assert_no_pass(cut, "60 whole episodes", "--budget")
    envmeter.diff(players.Drift, players.Drift, episodes=2, **given).assert_ok()


@pytest.mark.usefixtures("as_if_slow")
def test_bisect_replays_the_episode_that_tells_the_ends_apart():
    source = "from envs.players import Storms\ndef make():\n    return Storms(sinks={})\n# {}"
    commits = [commit(f"Step {n}", env_py=source.format(n >= 2, n)) for n in range(4)]
    report = envmeter.bisect("env.py:make", good=commits[0], by="behaviour", seed=5)
    assert [finding.case["commit"] for finding in report.findings if finding.code == "culprit"] == [
        commits[2]
    ]
    pairs = [trial.data for trial in store.read(report.record).of("commit-pair")]
    assert len(pairs) > 2
    assert all(pair["replayed"] and pair["data"]["coverage"]["episodes"] <= 2 for pair in pairs[1:])


def test_bisect_has_no_answer_short_of_the_evidence():
    source = "from envs.players import Drift\ndef make():\n    return Drift(step_s=0.2)\n# {}"
    commits = [commit(f"Step {n}", env_py=source.format(n)) for n in range(2)]
    report = envmeter.bisect("env.py:make", good=commits[0], by="behaviour", budget=12)
    assert_no_pass(report, "--budget")
    assert "no-culprit" not in codes(report)


@pytest.mark.parametrize("target", [players.IgnoresItsSeed, players.SeedsItselfOnce])
def test_a_side_that_ignores_its_seed_differs_in_its_seeding(target):
    assert fields(envmeter.diff(players.Drift, target)) == ["seeding"]


@pytest.mark.extended
def test_a_change_of_which_agent_is_rewarded_is_a_difference():
    report = envmeter.diff(players.rock_paper_scissors, players.rewards_the_loser)
    assert fields(report) == ["agent_rewards.player_0", "agent_rewards.player_1"]


@pytest.mark.extended
def test_chance_in_which_agent_is_rewarded_is_seen():
    report = envmeter.check(players.rewards_anyone, only="determinism")
    assert "reward" in message(report, "nondeterministic")


def test_a_plain_objects_truncation_is_not_its_termination():
    report = envmeter.diff(players.Timed, new_arg={"truncates": True}, actions=[0])
    assert fields(report) == ["terminated", "truncated"]


def test_large_whole_numbers_are_compared_exactly_whatever_their_type():
    envmeter.diff(players.Counter, new_arg={"in_numpy": True}, episodes=2).assert_ok()
    given = {"env_arg": {"in_numpy": True}, "new_arg": {"start": 2**60 + 1}, "episodes": 2}
    assert fields(envmeter.diff(players.Counter, **given)) == ["observation"]


def test_options_for_the_reset_hold_in_a_vector_too():
    given = {"env_arg": {"options": {"level": 7}, "start": 0}, "episodes": 2}
    assert codes(envmeter.diff(players.Counter, new_backend="sync", **given)) == ["identical"]


def test_a_rounding_error_hides_no_change_in_a_golden_files_later_episodes():
    envmeter.diff(players.Rounded, episodes=60, output="golden.jsonl")

    def against(**change):
        return envmeter.diff("golden.jsonl", players.Rounded, env_arg={"error": 1e-9, **change})

    assert "All values were held for 24 episodes only" in message(against(), "close")
    for change in ("reward", "length"):  # Rounding may have caused it, so it need not be 1.
        assert against(change=change).exit_status in (1, 3)


def test_a_random_policy_is_not_blamed_on_the_environment_of_a_golden_file():
    given = {"policy": players.toss_a_coin, "episodes": 400}
    envmeter.diff(players.Drift, output="golden.jsonl", **given)
    report = envmeter.diff("golden.jsonl", players.Drift, margin=0.5, **given)
    assert codes(report) == ["equivalent"]
    assert "the policy chooses at random" in message(report, "equivalent")


def test_equivalent_takes_its_episodes_even_if_the_base_runs_out_of_time_first():
    given = {"base_arg": {"step_s": 0.004}, "margin": 5, "budget": 8}
    assert_no_pass(envmeter.diff(players.Drift, players.Mirrored, **given), "1,000 episodes")


def test_distributions_without_a_whole_episode_give_no_pass():
    given = {"env_arg": {"length": 10**9}, "margin": 5, "budget": 12}
    assert_no_pass(envmeter.diff(players.Drift, players.Mirrored, **given), "no episode ended")


def test_bisect_blames_no_other_commit_where_only_the_shape_told_the_ends_apart():
    def source(size):
        observation = f"numpy.random.default_rng().uniform(-1, 1, {size})"
        return (
            "import numpy\nfrom envs.players import Drift\n"
            f"class Noise(Drift):\n    def observe(self): return {observation}\n"
        )

    good = commit("Start", env_py=source(2))
    commit("Comment", env_py=source(2) + "# A comment.")
    guilty = commit("Reshape", env_py=source(3))
    report = envmeter.bisect("env.py:Noise", good=good, by="behaviour")
    assert [f.case["commit"] for f in report.findings if f.code == "culprit"] == [guilty]


def test_bounds_that_differ_only_by_rounding_are_the_same():
    bounds = [spaces.of_observations(Box(0, np.float32([1, high]))) for high in (1, 1.0000001)]
    assert spaces.difference(*bounds, "observation") is None


def test_other_bounds_are_a_difference():
    report = envmeter.diff(players.Drift, players.Wider)
    assert fields(report) == ["observation_space"]
    assert "upper bound of observation[1] is 1 against 9" in message(report, "different")


def test_checks_that_the_budget_did_not_reach_are_no_pass():
    done = cli("check", "CartPole-v1", "--strict", "--budget", 1)
    assert done.returncode == 3
    assert "--budget" in done.stdout


def test_a_first_play_that_is_too_short_is_no_pass():
    report = envmeter.check(players.Drift, env_arg={"step_s": 0.1}, only="finite", budget=10)
    assert_no_pass(report, "20 whole episodes")


def test_a_log_that_stops_in_mid_episode_gives_no_verdict():
    Path("log.jsonl").write_text('{"seed": 0, "actions": [0, 1, 0]}')
    given = {"trajectories": "log.jsonl"}
    gated = envmeter.compare(
        players.Drift, new_arg={"length": 6}, gate=True, threshold=90, rounds=2, **given
    )
    assert codes(gated)[0] == "no-verdict"
    assert_no_pass(gated, "whole episodes")
    assert_no_pass(envmeter.diff(players.Drift, players.Drift, **given), "reach their end")
    assert_no_pass(envmeter.check(players.Drift, only="finite", **given), "reaches its end")


def test_a_whole_log_is_enough_however_short():
    Path("log.jsonl").write_text('{"seed": 0, "actions": [0, 1, 0, 0, 1]}\n' * 3)
    report = envmeter.diff(players.Drift, players.Drift, trajectories="log.jsonl")
    assert (report.exit_status, value(report, "episodes", "coverage")) == (0, 3)
    envmeter.check(players.Drift, only="finite,determinism", trajectories="log.jsonl").assert_ok()


@pytest.mark.parametrize(("low", "unanswered"), [(0.92, False), (0.9, True), (None, True)])
def test_a_gate_passes_once_three_times_its_threshold_is_ruled_out(low, unanswered):
    speed = stats.Estimate(0.99, low, low and 1.07)
    finding = verdicts.overall(
        [verdicts.Judged("loop", speed, 9, "inconclusive", 0.05)], 0.03, True
    )
    assert finding.unanswered == unanswered


def test_a_gate_on_two_checks_fails_if_a_warning_became_an_error():
    def seeds_globals(when):
        source = (
            "import random\nfrom envs.players import Drift\nclass Env(Drift):\n"
            "    def reset(self, *, seed=None, options=None):\n"
            f"        if {when}: random.seed(1)\n        return super().reset(seed=seed)\n"
        )
        Path("env.py").write_text(source)
        return envmeter.check("env.py:Env", only="globals")

    old, new = seeds_globals("seed is not None"), seeds_globals("True")
    assert (codes(old, "warning"), codes(new, "error")) == (["global-seed"], ["global-seed"])
    assert envmeter.compare(old.record, new.record, gate=True).exit_status == 1
    assert envmeter.compare(new.record, new.record, gate=True).exit_status == 0


def test_a_reward_that_was_never_seen_gets_no_label_and_no_interval():
    report = envmeter.sensitivity("actions", players.Lottery, trials=30, workers=1)
    assert row(report, action="1").labels == ()
    for action, metric in (("1", "reward"), ("1", "effect"), ("0", "effect")):
        assert row(report, action=action).metrics[metric].low is None
    assert "never gave a reward" in message(report, "ranking")


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (("sensitivity", "tasks"), {"trials": 10**5, "workers": 1}),
        (("throughput",), {"rounds": 1000, "backend": "loop"}),
        (("startup",), {"rounds": 1000}),
        (("profile",), {"rounds": 1000}),
        (("load",), {"sessions": list(range(1, 100)), "duration": 1}),
    ],
)
def test_the_budget_caps_every_command(command, options):
    report = getattr(envmeter, command[0])(*command[1:], players.Drift, budget=4, **options)
    assert_no_pass(report, "budget of 4 s", "--budget")


def test_the_manual_states_the_same_least_evidence():
    table = (ROOT / "docs/method.md").read_text().partition("## Evidence")[2].partition("\n## ")[0]
    figures = (figure for name, figure in vars(least_evidence).items() if name.isupper())
    assert [figure for figure in figures if f" {figure:,} " not in table] == []
