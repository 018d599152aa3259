import re
from pathlib import Path

import invented
import pytest
from envs import faulty, known
from helpers import cli, codes, message, row, statuses, strict_json
from invented import trials

import envmeter
from envmeter.engine import evidence, parts
from envmeter.engine.timing.results import Schedule
from envmeter.model.case import Case, Target
from envmeter.runner.calls import OutOfTime
from envmeter.runner.local_host import LocalHost
from envmeter.studies.audit import analysis, plan
from envmeter.worker.env_probe import EnvProbe

EXTENDED = pytest.mark.extended


def _search(study):
    return {"steps": 1000} if study == "reward" else {}


@pytest.fixture
def briefly(monkeypatch):
    """The least that each study can do, and all the time that it needs for it."""
    least = {"rounds": 1, "duration": 0.05, "backend": "loop", "mode": "actions", "trials": 10}
    only = {"only": "determinism,finite"}
    monkeypatch.setattr(plan, "_options_to_fit", lambda study="", *_: least | only | _search(study))
    return {"budget": 3000}


def test_six_studies_end_in_one_verdict(briefly):
    report = envmeter.audit("CartPole-v1", output="audit.jsonl", **briefly)
    assert [part.study for part in report.parts] == list(statuses(report, "study"))
    assert set(statuses(report, "study").values()) == {"ok"}
    assert len(report.parts) == 6
    assert codes(report)[:5] == ["soundness", "learning", "speed", "recommendation", "fix-first"]
    assert message(report, "soundness").startswith("Sound? Yes.")
    assert "steps/s" in message(report, "speed")
    assert "no-signal, from sensitivity" in message(report, "fix-first")
    assert row(report, "rates").part == "throughput"
    assert report.exit_status == 0
    assert len(repr(report).splitlines()) <= 40
    for again in map(envmeter.report, (report.record, "audit.jsonl")):
        assert again.to_dict() | {"record": None} == report.to_dict() | {"record": None}


@pytest.mark.extended
def test_wrong_data_is_what_to_fix_first(briefly):
    report = envmeter.audit(faulty.MerelyRandom, env_arg={"chance": 1}, **briefly)
    assert message(report, "soundness").startswith("Sound? No.")
    assert "from check" in message(report, "fix-first")
    assert "nondeterministic" not in codes(report, "warning")
    assert report.exit_status == 1


@pytest.mark.parametrize(
    ("extra", "is_shared"),
    [
        ("", True),
        pytest.param("Drift.observe = lambda _: numpy.random.rand(2)", False, marks=EXTENDED),
        pytest.param("threading.Timer(1000, print).start()", False, marks=EXTENDED),
    ],
)
def test_later_studies_share_one_import_if_forks_are_as_good(
    extra, is_shared, monkeypatch, briefly
):
    Path("env.py").write_text(f"import numpy, threading\nfrom envs.players import Drift\n{extra}")
    brief = plan._options_to_fit() | {"only": "determinism,fork"}
    monkeypatch.setattr(plan, "_options_to_fit", lambda study, *_: brief | _search(study))
    forked, launch = [], LocalHost.launch

    def noting(host, *args, **kwargs):
        worker = launch(host, *args, **kwargs)
        forked.extend([worker.forked] if host.warm_parent else [])
        return worker

    monkeypatch.setattr(LocalHost, "launch", noting)
    report = envmeter.audit("env.py:Drift", **briefly)
    assert set(statuses(report, "study").values()) == {"ok"}
    assert set(forked) == ({True} if is_shared else set())


def test_the_budget_that_would_cover_an_episode_is_not_taken_for_the_audits():
    cases = trials("loop", 1000, whole=True), trials("sync", 2000, envs=8, whole=False)
    throughput = invented.record(*cases, schedule=Schedule(20.0, adaptive=False))
    _, _, partial = analysis._speed(parts.analysed(throughput), None, throughput)
    assert "--budget" not in partial.message


@pytest.mark.extended
def test_a_study_that_does_not_apply_says_why(briefly):
    report = envmeter.audit(known.Dialogue, episode=known.converse, **briefly)
    assert statuses(report, "study")["throughput"] == "ok"
    assert row(report, study="sensitivity").status == "unsupported"
    assert "--actions" in row(report, study="sensitivity").error
    assert "As far as could be checked" in message(report, "soundness")
    assert report.exit_status == 0


def test_a_budget_that_runs_out_cuts_the_studies_and_never_passes_for_sound():
    report = envmeter.audit("CartPole-v1", budget=0.01)
    assert "Unknown" in message(report, "soundness")
    assert "--budget" in message(report, "out-of-time")
    assert report.exit_status == 3
    assert "nothing urgent" not in message(report, "fix-first")


def test_the_end_of_the_time_ends_a_wait_for_a_stuck_worker():
    Path("stuck.py").write_text("import time; time.sleep(1000)")
    with LocalHost(timeout=1000) as host:
        host.stop_waiting_after(0.5)
        with pytest.raises(OutOfTime):
            host.launch(Case(Target("stuck.py:Env"))).call(EnvProbe.load)


def test_an_unknown_target_is_bad_usage_and_a_broken_one_measures_nothing():
    assert cli("audit", "CartPol-v1").returncode == 2
    Path("broken.py").write_text("def make():\n    raise OSError('no licence')")
    done = cli("audit", "broken.py:make", "--json")
    assert done.returncode == 3
    assert "no licence" in strict_json(done.stdout)["findings"][0]["message"]


def test_the_budget_that_a_part_advises_is_larger_than_the_whole(briefly, monkeypatch):
    monkeypatch.setattr(plan, "SHARES", dict.fromkeys(plan.SHARES, 1e-9))
    report = envmeter.audit(known.Walk, **briefly)
    for shown in (report, envmeter.report(report.record)):
        text = " ".join(finding.message for finding in shown.findings)
        advised = [int(seconds) for seconds in re.findall(r"--budget (\d+)", text)]
        assert len(advised) > 2
        assert min(advised) >= 2 * briefly["budget"]
        assert "--resume" not in text


@pytest.mark.parametrize("budget_s", [0.001, 0.4, 5.2, 61.0, 1234.5])
def test_an_advised_budget_is_at_least_twice_the_last(budget_s):
    assert int(evidence.larger_budget(budget_s).split()[1]) >= 2 * budget_s


@EXTENDED
def test_of_a_server_nothing_is_said_about_our_own_client(briefly, agents):
    report = envmeter.audit(f"{agents}/Asks", **briefly)
    assert "startup" not in statuses(report, "study")
    assert not report.tables["functions"]
    assert "start with" not in message(report, "fix-first")
    assert "round trips" in message(report, "server-side")
