from pathlib import Path

import invented
import pytest
from envs import faulty, known
from helpers import ROOT, cli, codes, message, row, statuses, strict_json, value, venv
from invented import NOISE, trials
from repositories import git

import envmeter
from envmeter.engine.fairness import PlayTotals, length_difference
from envmeter.model import store

VERDICTS = {"faster", "slower", "same", "inconclusive"}
SHORT = {"rounds": 2, "duration": 0.03}


def compared(*pairs, complete=True, **settings):
    groups = [
        trials("sync", rates, envs=number + 1, side=side, pairs=(number,))
        for number, pair in enumerate(pairs)
        for side, rates in zip(("base", "new"), pair, strict=True)
    ]
    settings = {"target": "A", "new": "B", **settings}
    return invented.report(*groups, study="compare", settings=settings, complete=complete)


def jittered(rate, by):
    return [
        rate * noise * (1 + by * luck) for noise, luck in zip(NOISE, (1, -1, 0, 1, -1), strict=True)
    ]


@pytest.mark.parametrize(
    ("new", "verdict", "gated"),
    [
        (950, "slower", 1),
        (1050, "faster", 0),
        (990, "same", 0),
        (jittered(990, 0.04), "inconclusive", 0),
    ],
)
def test_one_verdict_and_a_gate_that_fails_only_on_slower(new, verdict, gated):
    assert VERDICTS & set(codes(compared((1000, new)))) == {verdict}
    assert compared((1000, new)).exit_status == 0
    assert compared((1000, new), gate=True).exit_status == gated


def test_an_inconclusive_result_says_how_many_rounds_would_settle_it():
    assert "--rounds 19" in message(compared((1000, jittered(990, 0.04))), "inconclusive")


@pytest.mark.parametrize(
    ("new", "verdict", "change"),
    [
        ([400, 4000], "inconclusive", "+26% (-100% to unknown)"),
        ([5e6, 1e7], "faster", "7,070x (86.5x to unknown)"),
        ([1.49e6, 1.51e6], "faster", "1,500x (1,380x to 1,630x)"),
        ([1, 2], "slower", "-100% (-100% to -88%)"),
    ],
)
def test_a_verdict_never_prints_an_absurd_ratio(new, verdict, change):
    assert change in message(compared(([1000, 1000], new)), verdict)


def test_the_threshold_moves_the_verdict():
    assert "same" in codes(compared((1000, 950), threshold=10))


def test_several_cases_are_corrected_for_their_number():
    marginal = (1000, jittered(950, 0.035))
    assert "slower" in codes(compared(marginal))
    assert "inconclusive" in codes(compared(marginal, *[(1000, 1000)] * 4))
    assert "sync x2" in message(compared((1000, 1200), (1000, 900)), "slower")


def test_an_unfinished_run_has_no_verdict_and_does_not_pass_the_gate():
    report = compared((1000, 1000), complete=False, gate=True)
    assert not VERDICTS & set(codes(report))
    assert report.exit_status == 3


def test_episode_lengths_differ_only_beyond_chance_and_cut_off_episodes():
    usual = PlayTotals(20_000, 1000, 5)
    assert length_difference(usual, PlayTotals(20_000, 500, 5)) == [
        "mean episode length 20 against 40"
    ]
    assert length_difference(usual, PlayTotals(20_000, 0, 5))
    assert not length_difference(usual, PlayTotals(20_000, 930, 5))
    assert not length_difference(usual, PlayTotals(10_000, 10, 1000))


def test_cut_off_episodes_bend_the_stated_length_neither_way():
    assert str(PlayTotals(5_090, 100, 2, ended_length=50)) == "50"
    assert str(PlayTotals(50_000, 100, 2, ended_length=20)) == "500"


def test_a_live_slowdown_fails_the_gate_and_is_written_for_a_pull_request():
    sides = ("--base-arg", "step_ms=1", "--new-arg", "step_ms=20", "--rounds", 4, "--duration", 0.1)
    done = cli("compare", "envs.known:Walk", *sides, "--gate", "--json", "-o", "comment.md")
    (found,) = strict_json(done.stdout)["tables"]["comparison"]
    assert done.returncode == 1
    assert found["metrics"]["ratio"]["high"] < 1
    assert found["case"]["new"] == "envs.known:Walk (step_ms=20)"
    assert "**slower** (error)" in Path("comment.md").read_text()


def test_one_loop_is_compared_with_each_size_of_another_backend():
    report = envmeter.compare(known.Walk, new_backend="sync", envs="2,4", **SHORT)
    assert [(each.case["backend"], each.case["envs"]) for each in report.tables["comparison"]] == [
        ("loop -> sync", 2),
        ("loop -> sync", 4),
    ]
    assert len(store.read(report.record).of("timing")) == 6
    assert "unfair" not in codes(report)


@pytest.mark.extended
def test_two_interpreters():
    report = envmeter.compare("CartPole-v1", base_python=venv("gym"), **SHORT)
    assert value(report, "ratio") > 0
    assert report.machine["packages"].keys() >= {"gym", "gymnasium"}


@pytest.mark.parametrize("phase", ["init", "step"])
def test_a_side_that_fails_gives_no_verdict_and_no_passing_gate(phase):
    report = envmeter.compare(
        known.Walk, faulty.Breaks, new_arg={"how": "raise", "phase": phase}, gate=True, **SHORT
    )
    assert not VERDICTS & set(codes(report))
    assert "boom" in message(report, "failed")
    assert report.exit_status == 3


@pytest.mark.extended
@pytest.mark.parametrize(
    ("base", "new", "difference"),
    [
        ("envpool:LunarLander-v2", "LunarLander-v3", "version 2 against 3"),
        ("Ant-v4", "Ant-v5", "observation 27 float64 against 105 float64"),
        ("ale_py:ALE/Pong-v5", "envmeter.demos.matched:Pong-v5", "wrappers none against Frame"),
        ("CartPole-v0", "CartPole-v1", "episode limit 200 against 500"),
    ],
)
def test_different_work_is_unfair_beside_the_verdict(base, new, difference):
    report = envmeter.compare(base, new, **SHORT)
    assert report.findings[0].code in VERDICTS
    assert report.findings[1].code == "unfair"
    assert difference in report.findings[1].message


def test_different_episode_lengths_are_noticed_afterwards():
    report = envmeter.compare(known.Walk, new_arg={"length": 50}, **SHORT)
    assert "mean episode length 5 against 50" in message(report, "unfair")


@pytest.mark.extended
@pytest.mark.parametrize("preset", ["atari", "mujoco", "box2d", "procgen"])
def test_presets_have_matched_sides(preset):
    report = envmeter.compare(preset=preset, rounds=1, duration=0.1, envs=3)
    rows = ["loop", *["sync", "async"] * (preset != "procgen"), "envpool", "envpool-async"]
    assert statuses(report) == dict.fromkeys(rows, "ok")
    assert "unfair" not in codes(report)


def saved(name, *groups, **options):
    Path(name).write_text(store.dumps(invented.record(*groups, **options)))
    return name


def test_two_records_are_compared_unpaired_with_their_differences():
    base = saved("a.jsonl", trials("loop", [1000, 1010, 990]))
    new = saved("b.jsonl", trials("loop", [800, 810, 790]), cores=4, settings={"target": "New"})
    report = envmeter.compare(base, new, gate=True)
    assert value(report, "ratio") == pytest.approx(0.8, abs=0.001)
    assert row(report).labels == ("slower",)
    assert "machine usable_cores: 2.0 -> 4.0" in message(report, "unpaired")
    assert 'setting target: "Toy-v0" -> "New"' in message(report, "unpaired")
    assert report.exit_status == 1


@pytest.mark.parametrize(
    ("other", "advice"),
    [
        (lambda: saved("b.jsonl", trials("sync", 1)), "no measured case in common"),
        (lambda: saved("b.jsonl", trials("loop", 1), complete=False), "did not finish"),
        (lambda: ROOT / "tests/records/1-compare.jsonl", "with a compare record"),
        (lambda: "CartPole-v1", "two .jsonl files"),
        (lambda: "missing.jsonl", "Cannot read"),
    ],
)
def test_records_that_cannot_be_compared_are_refused(other, advice):
    with pytest.raises(envmeter.UsageError, match=advice):
        envmeter.compare(saved("a.jsonl", trials("loop", 1000)), other(), gate=True)


def test_one_side_is_not_a_comparison():
    with pytest.raises(envmeter.UsageError, match="only one side"):
        envmeter.compare("CartPole-v1")


def repository(package):
    """The committed environment has a frame skip of 1, and the working tree's of 3."""
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "rules.py").write_text("SKIP = 1")
    source = "from envs.known import Walk\nfrom toy import rules\n"
    (package / "env.py").write_text(source + "def make(): return Walk(frame_skip=rules.SKIP)")
    Path(".gitignore").write_text("__pycache__")
    git("init", "-q", "-b", "main")
    git("add", ".")
    git("commit", "-qm", "First")
    (package / "rules.py").write_text("SKIP = 3")


# How setuptools installs a package as editable: a finder, and nothing on the path.
FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "toy":
            return importlib.util.spec_from_file_location(name, {init!r})
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(
    ("folder", "target", "install"),
    [
        (".", "toy.env:make", None),
        (".", "toy/env.py:make", None),
        ("src", "toy.env:make", "path"),
        ("libs/python", "toy.env:make", "finder"),
        ("src", "untracked.py:make", "path"),
        (".", "untracked.py:make", None),
    ],
)
def test_against_a_commit_each_side_imports_its_own_code(
    folder, target, install, monkeypatch, tmp_path_factory
):
    repository(package := Path(folder, "toy").absolute())
    Path("untracked.py").write_text("from toy.env import make")
    if install == "path":
        monkeypatch.syspath_prepend(package.parent)
    if install == "finder":
        site = tmp_path_factory.mktemp("site")
        (site / "sitecustomize.py").write_text(FINDER.format(init=str(package / "__init__.py")))
        monkeypatch.setenv("PYTHONPATH", str(site))
    before = git("status", "--porcelain"), Path(".git/index").read_bytes(), git("worktree", "list")
    report = envmeter.compare(target, against="main", **SHORT)
    assert "frame skip 1 against 3" in message(report, "unfair")
    assert "toy/rules.py" in message(report, "own-code")
    assert Path(".git/index").read_bytes() == before[1]
    assert (git("status", "--porcelain"), git("worktree", "list")) == (before[0], before[2])


def test_against_refuses_what_it_cannot_prove():
    with pytest.raises(envmeter.UsageError, match="not in one"):
        envmeter.compare("CartPole-v1", against="main")
    repository(Path("toy"))
    for ref in ("mian", "--help"):
        with pytest.raises(envmeter.UsageError, match="knows no commit"):
            envmeter.compare("toy.env:make", against=ref)
    with pytest.raises(envmeter.UsageError, match="imports no code from"):
        envmeter.compare("CartPole-v1", against="main")
    Path("helper.py").touch()
    Path("bench.py").write_text("import helper\nfrom toy.env import make")
    with pytest.raises(envmeter.UsageError, match=r"That commit has no helper\.py"):
        envmeter.compare("bench.py:make", against="main")


def test_against_refuses_an_installed_copy_of_the_repositorys_package():
    repository(Path("libs/numpy"))
    Path("bench.py").write_text("from envs.known import Walk")
    with pytest.raises(envmeter.UsageError, match="installed copy of numpy"):
        envmeter.compare("bench.py:Walk", against="main")


@pytest.mark.parametrize("new", [[1000], None])
def test_a_record_with_too_little_in_it_never_passes_the_gate(new):
    base = saved("a.jsonl", trials("loop", 1000), trials("sync", 1000))
    fewer = saved("b.jsonl", trials("loop", 1000), trials("sync", new or []))
    report = envmeter.compare(base, fewer, gate=True)
    assert (codes(report)[0], report.exit_status) == ("no-verdict", 3)


def test_an_inconclusive_gate_warns_and_strict_fails():
    unsure = (1000, jittered(990, 0.04))
    assert codes(compared(unsure, gate=True), "warning") == ["inconclusive"]
    assert codes(compared(unsure, strict=True), "error") == ["inconclusive"]
    assert codes(compared((1000, 900), strict=True), "error") == ["slower"]
    assert compared((1000, 1000), strict=True).exit_status == 0


def test_a_cost_at_the_end_of_the_episode_fails_the_gate_and_both_sides_play_alike():
    report = envmeter.compare(known.LateCost, new_arg={"late": 50}, gate=True, budget=600)
    assert codes(report, "error") == ["slower"]
    assert "Each side played" in message(report, "slower")
    assert "whole episodes" in message(report, "slower")
    assert "envs.known:wait" in message(report, "cause")
    wait = row(report, "functions", function="envs.known:wait").metrics
    assert wait["new_us"].value > wait["base_us"].value > 1000
    assert wait["new_calls"].value == pytest.approx(wait["base_calls"].value)
    assert "identical" in codes(report)


def test_strict_fails_on_a_partial_comparison_and_the_gate_does_not():
    endless = {"env_arg": {"length": 10**9}, "new_arg": {"close_ms": 0}, "threshold": 99, **SHORT}
    report = envmeter.compare(known.Walk, strict=True, **endless)
    assert "partial" in codes(report, "error")
    assert "no whole episode" in report.findings[0].message


@pytest.mark.usefixtures("writable")
def test_paired_sides_get_the_same_seeds_and_actions():
    Path("logged.py").write_text(
        "from envs.known import Walk\n"
        "class Logged(Walk):\n"
        "    def __init__(self, name): super().__init__(); self.name = name\n"
        "    def reset(self, *, seed=None, options=None):\n"
        "        if seed is not None: self.log = []\n"
        "        return super().reset(seed=seed)\n"
        "    def reward(self, action): self.log.append(self.place); return 0.0\n"
        "    def close(self): open(self.name, 'w').write(str(getattr(self, 'log', '')))\n"
    )
    envmeter.compare("logged.py:Logged", base_arg={"name": "a"}, new_arg={"name": "b"}, **SHORT)
    assert Path("a").read_text() == Path("b").read_text()
    assert Path("a").read_text().count(",") > 20
