from pathlib import Path

import pytest
from helpers import cli, codes, message, row, statuses
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import envmeter
from envmeter.engine import registry
from envmeter.model import store
from envmeter.studies.suite import suite_file

SUITE = """
[defaults]
target = "CartPole-v1"
rounds = 2
duration = 0.05
backend = "loop"
env_arg = { max_episode_steps = 50, sutton_barto_reward = false }

[[run]]
name = "pole"
study = ["throughput", "startup"]
env_arg = { max_episode_steps = 9 }
min_steps_per_s = 10
max_startup_ms = 1e6
max_memory_mb = 5000

[[run]]
study = "sensitivity tasks"
trials = 2
"""


def written(text):
    (path := Path("suite.toml")).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def test_defaults_reach_the_studies_that_have_such_an_option():
    rates, start, tasks = suite_file.read(written(SUITE))
    assert [rates.name, tasks.name] == ["pole throughput", "CartPole-v1 sensitivity tasks"]
    assert rates.settings["env_arg"] == {"max_episode_steps": 9, "sutton_barto_reward": False}
    assert (start.settings["rounds"], tasks.settings["mode"]) == (2, "tasks")
    assert list(rates.budgets) == ["min_steps_per_s", "max_memory_mb"]
    assert list(start.budgets) == ["max_startup_ms", "max_memory_mb"]


def test_each_mode_of_sensitivity_takes_only_its_own_defaults():
    text = SUITE.replace("rounds = 2", "tasks = [1, 2]\nhorizon = 3")
    both = text.replace('"sensitivity tasks"', '["sensitivity tasks", "sensitivity actions"]')
    found = [
        (e.settings["tasks"], e.settings["horizon"]) for e in suite_file.read(written(both))[2:]
    ]
    assert found == [([1, 2], 0), (None, 3)]


def test_names_stay_apart_once_their_secrets_are_hidden():
    text = '[[run]]\nstudy = "check"\ntarget = ["ws://h/?token=a", "ws://h/?token=b"]'
    assert [each.name for each in suite_file.read(written(text))] == [
        "ws://h/?token=*** check",
        "ws://h/?token=*** check (2)",
    ]


def test_an_audit_whose_checks_ran_out_of_time_does_not_pass():
    report = envmeter.run(
        written('[[run]]\nstudy = "audit"\ntarget = "CartPole-v1"\nbudget = 0.01')
    )
    assert "it has no verdict" in row(report).error
    assert "unknown" in message(report, "fix-first")


@pytest.mark.extended
def test_resume_measures_a_run_that_did_not_pass_again():
    text = '[[run]]\nstudy = "check"\ntarget = "env.py:Env"\nonly = "determinism"'
    Path("env.py").write_text("from envs.faulty import *\ndef Env(): return MerelyRandom(1)")
    assert envmeter.run(written(text)).exit_status == 1
    Path("env.py").write_text("import gymnasium\ndef Env(): return gymnasium.make('CartPole-v1')")
    assert envmeter.run("suite.toml", resume=True).exit_status == 0


def test_runs_of_one_name_are_numbered():
    entries = suite_file.read(written('[[run]]\nstudy = "check"\ntarget = ["a", "a", "b"]\n' * 2))
    assert len({each.name for each in entries}) == 6


@pytest.mark.parametrize(
    "saved",
    [
        SUITE.encode("utf-8-sig"),
        SUITE.encode("utf-16"),
        SUITE.replace("\n", "\r\n\r\n"),
        SUITE.replace("[run]", "[Run]").replace("study", "STUDY").replace('"loop"', '"Loop"'),
        SUITE.replace("min_steps_per_s", "min-steps-per-s").replace('startup"', 'Startup"'),
    ],
    ids=range(5),
)
def test_a_suite_reads_the_same_however_it_was_saved(saved):
    assert suite_file.read(written(saved)) == suite_file.read(written(SUITE))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("trials", "trails", "run 2 has the unknown key 'trails'. Did you mean trials"),
        ("rounds", "round", r"\[defaults\] has the unknown key 'round'. Did you mean rounds"),
        ("[defaults]", "[default]", "unknown key 'default'. Did you mean defaults"),
        ("trials = 2", "min_steps_per_s = 2", "run 2, of sensitivity, has the unknown key 'min_st"),
        ("trials = 2", "trials = 0", "run 2: trials must be at least 1"),
        ("trials = 2", 'replay = "no"', "run 2: replay is true or false"),
        ("= 10", '= "10"', "run 1: min_steps_per_s takes a number, without quotes"),
        ('"startup"', '"startp"', "run 1: study cannot be 'startp'. Did you mean startup"),
        ('target = "CartPole-v1"', "", "run 1 has no target"),
        ("trials = 2", 'target = "CartPol-v1"', "CartPol-v1 sensitivity.*Did you mean CartPole-v1"),
        ("trials = 2", "trials = ", "not valid TOML.*line 19"),
        ("trials = 2", "a = " + "[" * 5000, "nests too deeply|not valid TOML"),
        ("trials = 2", f"target = {list(map(str, range(600)))}", "over 500 runs"),
        ("trials = 2", "horizon = 2", "run 2: horizon is an option of actions, not of tasks"),
        ("= 10", "= 1" + "0" * 400, "run 1: min_steps_per_s takes a number"),
        ("max_startup_ms = 1e6", 'policy = "no.py:act"', "pole throughput: There is no file no.py"),
        (SUITE, '[defaults]\nmax_memory_mb = 1\n[[run]]\nstudy = "check"\ntarget = "x"', "no run"),
        (SUITE, "", r"needs a \[\[run\]\] table"),
    ],
    ids=range(18),
)
def test_the_whole_file_is_checked_before_anything_runs(old, new, words):
    with pytest.raises(envmeter.UsageError, match=words):
        envmeter.run(written(SUITE.replace(old, new)))
    assert not list(Path().glob(".envmeter/*.jsonl"))


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(registry.target_studies())).flatmap(
        lambda study: st.tuples(st.just(study), st.sampled_from(suite_file._keys([study])))
    ),
    st.sampled_from(
        ["1", "-1", "1.5", "nan", "true", '""', '"x"', "[]", "[[1]]", "{}", "{a = 1}", "2026-01-01"]
    ),
)
def test_any_value_of_any_key_is_accepted_or_refused_plainly(place, value):
    lines = {"study": f'"{place[0]}"', "target": '"x"'} | {place[1]: value}
    try:
        (entry,) = suite_file.read(written("\n".join(["[[run]]", *map(" = ".join, lines.items())])))
    except envmeter.UsageError as error:
        entry = error
    assert "suite.toml" in str(entry) or entry.study == place[0]


def test_a_suite_that_keeps_its_budgets_passes_and_resumes_where_it_was_cut():
    whole = envmeter.run(written(SUITE))
    assert message(whole, "verdict") == "3 of 3 runs passed."
    assert [each.labels for each in whole.tables["budgets"]] == [("kept",)] * 4
    assert row(whole, "rates").part == "pole throughput"
    assert whole.exit_status == 0

    lines = whole.record.read_text().splitlines(keepends=True)
    whole.record.write_text("".join(lines[:-6]))
    cut = envmeter.report(whole.record)
    assert "--resume continues with the 1" in message(cut, "verdict")
    assert cut.exit_status == 1
    resumed = envmeter.run(written(SUITE), resume=True)
    assert resumed.tables["rates"] == whole.tables["rates"]
    assert message(resumed, "verdict").startswith("3 of 3 runs passed.")
    before, after = (store.read(each.record).parts[-1].trials for each in (whole, resumed))
    assert after[: len(before)] == before
    assert len(after) == len(before) + 4


def test_a_missed_budget_fails_and_a_run_that_fails_does_not_stop_the_others():
    text = SUITE.replace("per_s = 10", "per_s = 1e12").replace("1e6", "0.001")
    text = text.replace("[[run]]", '[[run]]\nstudy = "check"\nenv_arg = {nope = 1}\n[[run]]', 1)
    done = cli("run", written(text), "-o", "run.jsonl")
    report = envmeter.report("run.jsonl")
    assert done.returncode == 1
    assert list(statuses(report, "run").values()) == ["failed", "ok", "ok", "ok"]
    assert "is below min_steps_per_s = 1e+12" in message(report, "budget")
    assert codes(report, "error") == ["failed", "budget", "budget"]


def test_a_secret_among_the_arguments_is_not_stored():
    text = (
        '[[run]]\nstudy = "check"\ntarget = "CartPole-v1"\nenv_arg = {api_key = "hunter2hunter2"}'
    )
    report = envmeter.run(written(text), output=["run.html", "run.json"])
    for path in (report.record, Path("run.html"), Path("run.json")):
        assert "hunter2" not in path.read_text()


@pytest.mark.parametrize("part", ["a.", '"a b" . '])
def test_a_key_of_thousands_of_parts_is_refused_before_it_is_parsed(part):
    with pytest.raises(envmeter.UsageError, match="more than 64 dotted parts"):
        suite_file.read(written(part * 50_000 + "a = 1"))
