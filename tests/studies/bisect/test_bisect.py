from dataclasses import replace
from pathlib import Path

import pytest
import repositories
from helpers import ROOT, codes, message, row
from repositories import commit, git

import envmeter
from envmeter.model import store

SOURCE = """
import time
from types import SimpleNamespace
import rules
time.sleep(rules.IMPORT_S)

class Env:
    action_space = SimpleNamespace(n=2)
    def reset(self, seed=None):
        self.age = 0
        return 0, {}
    def think(self):
        time.sleep(rules.STEP_S)
    def step(self, action):
        self.age += 1
        self.think()
        return self.age, rules.PAY, self.age == 3, False, {}
"""


def rules(pay=1, step_s=0, import_s=0):
    return f"PAY, STEP_S, IMPORT_S = {pay}, {step_s}, {import_s}"


def culprits(report):
    return [each.case["commit"] for each in report.findings if each.code == "culprit"]


@pytest.mark.extended
def test_behaviour_is_followed_into_a_merged_branch_past_a_broken_commit_and_nothing_is_touched():
    good = commit("First", env_py=SOURCE, rules_py=rules())
    git("checkout", "-qb", "side")
    guilty = commit("Pay more", rules_py=rules(pay=2))
    commit("Later")
    git("checkout", "-q", "main")
    broken = commit("Break", env_py="raise ValueError('half done')")
    commit("Mend", env_py=SOURCE)
    git("merge", "-q", "--no-ff", "side", "-m", "Merge")
    Path("rules.py").write_text(rules(pay=9))
    before = repositories.state()
    report = envmeter.bisect("env.py:Env", good=good, by="behavior")
    assert culprits(report) == [guilty]
    assert "edited rules.py" in message(report, "cause")
    assert "reward is 1 against 2" in message(report, "cause")
    assert "half done" in row(report, commit=broken).error
    assert repositories.state() == before


@pytest.mark.parametrize(
    ("by", "change", "cause"),
    [("speed", {"step_s": 0.002}, "env:Env.think"), ("startup", {"import_s": 0.4}, "the imports")],
)
def test_a_slowdown_is_found_with_its_cause(by, change, cause):
    good = commit("First", env_py=SOURCE, rules_py=rules())
    guilty = commit("Slow", rules_py=rules(**change))
    report = envmeter.bisect("env.py:Env", good=good, by=by, threshold=50)
    assert culprits(report) == [guilty]
    assert row(report, commit=guilty).metrics["ratio"].value < 0.5
    assert cause in message(report, "cause")


def test_a_history_without_a_change_has_no_culprit():
    good = commit("First", env_py=SOURCE, rules_py=rules())
    commit("Second")
    report = envmeter.bisect("env.py:Env", good=good, by="behaviour")
    assert (codes(report), report.exit_status) == (["no-culprit"], 0)


def test_an_interrupted_search_keeps_its_range():
    record = store.read(ROOT / "tests/records/2-bisect.jsonl")
    Path("cut.jsonl").write_text(
        store.dumps(replace(record, trials=record.trials[:5], complete=False))
    )
    report = envmeter.report("cut.jsonl")
    assert "To go on, use --good" in message(report, "unsettled")
    assert not {"culprit", "no-culprit"} & set(codes(report))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({}, "--good REF"),
        ({"good": "HEAD"}, "both"),
        ({"good": "HEAD", "bad": "HEAD~1"}, "not an ancestor"),
        ({"good": "HEAD~1", "by": "behaviour"}, "does not run at --good"),
    ],
)
def test_a_range_that_cannot_be_searched_is_refused(options, advice):
    commit("Empty", env_py="")
    commit("First", env_py=SOURCE, rules_py=rules())
    with pytest.raises(envmeter.UsageError, match=advice):
        envmeter.bisect("env.py:Env", **options)


def test_a_shallow_clone_is_told_to_fetch_its_history(tmp_path_factory, monkeypatch):
    commit("First", env_py=SOURCE, rules_py=rules())
    git("tag", "v1")
    commit("Second")
    commit("Third")
    clone = tmp_path_factory.mktemp("shallow")
    git("clone", "-q", "--depth=1", Path.cwd().as_uri(), clone)
    monkeypatch.chdir(clone)
    git("fetch", "-q", "--depth=1", "origin", "tag", "v1")
    for good in ("v1", "HEAD~2"):
        with pytest.raises(envmeter.UsageError, match="git fetch --unshallow"):
            envmeter.bisect("env.py:Env", good=good)
