from dataclasses import replace
from pathlib import Path

import invented
import pytest
import repositories
from helpers import ROOT, codes, message

import envmeter
from envmeter.model import digest_key, store

SOURCE = """
from types import SimpleNamespace
class Env:
    action_space = SimpleNamespace(n=3, shape=())
    def __init__(self, eos_token=0, api_key="0"):
        self.best = eos_token + int(api_key)
    def reset(self, seed=None, options=None):
        self.bonus = float((options or {}).get("task", "=0").rpartition("=")[2])
        return 0, {}
    def step(self, action):
        import late
        return 0, self.bonus + (action == self.best + late.SHIFT), False, False, {}
"""


@pytest.fixture(autouse=True)
def environment(own_folder, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    Path("env.py").write_text(SOURCE)
    Path("late.py").write_text("SHIFT = 0")


def best(**options):
    report = envmeter.sensitivity("actions", "env.py:Env", trials=3, workers=1, **options)
    again = [each.message for each in report.findings if each.code == "measured-again"]
    return report.rows()[0]["action"], "".join(again).rpartition("changed: ")[2]


def test_resume_measures_again_after_any_change_and_says_which():
    assert best(env_arg={"eos_token": 0}) == ("0", "")
    changed = 'env_arg ({"eos_token": 0} to {"eos_token": 2}).'
    assert best(env_arg={"eos_token": 2}, resume=True) == ("2", changed)
    Path("unrelated.py").touch()
    assert best(env_arg={"eos_token": 2}, resume=True) == ("2", "")
    Path("late.py").write_text("SHIFT = -1")
    assert best(env_arg={"eos_token": 2}, resume=True) == ("1", "late.py.")


def test_two_secrets_are_told_apart_by_a_digest_that_needs_the_users_key():
    best(env_arg={"api_key": "1"})
    assert best(env_arg={"api_key": "2"}, resume=True) == ("2", "a hidden value.")
    assert best(env_arg={"api_key": "1"}, resume=True) == ("1", "")
    digest_key.key_file().unlink()
    assert best(env_arg={"api_key": "1"}, resume=True) == ("1", "a hidden value.")


def test_an_upgraded_package_is_a_change(monkeypatch):
    (site := Path("site-packages").absolute() / "late-1.0.dist-info").mkdir(parents=True)
    (site / "METADATA").write_text("Name: late\nVersion: 1.0")
    Path("late.py").rename(site.parent / "late.py")
    monkeypatch.syspath_prepend(site.parent)
    best()
    (site / "METADATA").write_text("Name: late\nVersion: 1.1")
    assert best(resume=True) == ("0", "late (1.0 to 1.1).")


def test_tasks_with_secrets_stay_distinct_and_a_resumed_run_plays_the_true_ones():
    tasks = ["x://a?sig=1", "x://a?sig=2", "x://a?n=3"]
    options = {"tasks": tasks, "task_arg": "task", "trials": 2, "workers": 1}
    whole = envmeter.sensitivity("tasks", "env.py:Env", **options)
    record = store.read(whole.record)
    whole.record.write_text(store.dumps(replace(record, trials=record.trials[:-5], complete=False)))
    resumed = envmeter.sensitivity("tasks", "env.py:Env", resume=True, **options)
    assert [each["reward"] for each in resumed.rows()] == [each["reward"] for each in whole.rows()]
    assert {each["task"] for each in whole.rows()} == {
        "x://a?sig=***",
        "x://a?sig=*** (2)",
        tasks[2],
    }


def test_a_suite_measures_again_only_the_run_whose_code_changed():
    Path("other.py").write_text(SOURCE)
    Path("suite.toml").write_text(
        '[[run]]\nstudy = "sensitivity actions"\ntarget = ["env.py:Env", "other.py:Env"]\n'
        "trials = 2\nworkers = 1"
    )
    envmeter.run("suite.toml")
    Path("other.py").write_text(SOURCE + "\n")
    report = envmeter.run("suite.toml", resume=True)
    assert codes(report).count("measured-again") == 1
    assert message(report, "measured-again").startswith("other.py:Env")


@pytest.mark.parametrize(
    ("setting", "series"), [({"batch_size": 4}, 0), ({"policy_ms": 2.0}, 0), ({"rounds": 9}, 1)]
)
def test_a_history_keeps_other_settings_apart_but_not_other_precision(setting, series):
    for name, own in (("a", {}), ("b", setting)):
        record = invented.record(invented.trials("loop", 9), settings={"target": "Toy-v0", **own})
        Path(f"{name}.jsonl").write_text(store.dumps(record))
    assert codes(envmeter.report("a.jsonl", "b.jsonl")).count("history") == series


def test_a_gate_does_not_pass_if_the_new_record_lacks_a_check_that_the_old_one_ran():
    record = store.read(old := ROOT / "tests/records/1-check.jsonl")
    fewer = [each for each in record.trials if each.key != "determinism"]
    Path("new.jsonl").write_text(store.dumps(replace(record, trials=fewer)))
    report = envmeter.compare(old, "new.jsonl", gate=True)
    assert (report.exit_status, "lacks determinism" in message(report, "no-verdict")) == (3, True)
    assert envmeter.compare("new.jsonl", old, gate=True).exit_status == 0


@pytest.mark.parametrize(
    ("reads", "change", "named"),
    [
        ("int(open('levels/a').read())", {"levels/a": "1"}, "levels/a"),
        ("int(__import__('pkgutil').get_data('late', 'levels/a'))", {"levels/a": "1"}, "levels/a"),
        ("len(os.listdir('levels')) - 1", {"levels/b": ""}, "levels/"),
        ("int(os.path.exists('levels/hard'))", {"levels/hard": ""}, "levels/hard"),
    ],
)
def test_changed_data_is_measured_again(reads, change, named):
    repositories.write({"levels/a": "0", "late.py": f"import os\nSHIFT = {reads}"})
    best()
    Path("notes.txt").touch()
    assert best(resume=True) == ("0", "")
    repositories.write(change)
    assert best(resume=True) == ("1", f"{named}.")


def test_a_suite_does_not_pass_on_data_that_has_since_made_the_rewards_nan():
    Path("paid.py").write_text(
        "import numpy\nfrom envs.known import Walk\n"
        "class Paid(Walk):\n    def reward(self, action): return float(numpy.loadtxt('pay.txt'))"
    )
    Path("pay.txt").write_text("1")
    Path("suite.toml").write_text(
        '[[run]]\nstudy = "check"\ntarget = "paid.py:Paid"\nonly = "finite"'
    )
    envmeter.run("suite.toml").assert_ok()
    assert "measured-again" not in codes(envmeter.run("suite.toml", resume=True))
    Path("pay.txt").write_text("nan")
    report = envmeter.run("suite.toml", resume=True)
    assert (report.exit_status, "pay.txt" in message(report, "measured-again")) == (1, True)


def test_a_run_that_did_not_note_its_data_is_measured_again():
    best()
    (file,) = Path(".envmeter").glob("*.jsonl")
    record = store.read(file)
    for trial in record.of("code"):
        del trial.data["data"]
    file.write_text(store.dumps(record))
    assert best(resume=True) == ("0", "its data files, which that run did not note.")


def test_a_cache_that_the_run_made_is_no_change(protection):
    makes = "import os\nSHIFT = 0\nif not os.path.exists('cache'): open('cache', 'w').close()"
    Path("late.py").write_text(makes)
    best()
    assert best(resume=True) == ("0", "")
