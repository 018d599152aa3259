import shlex
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, cli, codes, message, saved, value

import envmeter
from envmeter.engine.context import new_header
from envmeter.model import Case, Record, Target, Trial, encode
from envmeter.studies.watch.options import Options
from envmeter.studies.watch.results import TRIAL, Run, TrialTime
from envmeter.studies.watch.trials.analysis import Trials

WAITING_STEPS = """
import gymnasium, os, socket, sys
from envs.known import Walk
for file in sys.argv[2:]:
    assert open(file).read() == "precious"
    assert os.system(f"echo lost > {file}") == 0
os.mkdir("runs")
assert socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1])))
vector = gymnasium.vector.SyncVectorEnv([lambda: Walk(1000, step_ms=10)] * 4)
vector.reset(seed=0)
for _ in range(20): vector.step(vector.action_space.sample())
"""


def trials(**seconds):
    """Return the trials of changes that took these seconds, round by round."""
    record = Record(new_header("watch", Options(command=("train",))))
    for name, times in seconds.items():
        for number, stretch_s in enumerate(times):
            data = encode(TrialTime(name, 1.0, stretch_s))
            record.trials.append(Trial(TRIAL, Case(Target("")), number, data=data, key=name))
    return Trials(record, Run(0.0, 9.0, "out of time", 0, True))


def test_a_change_is_measured_until_it_is_decided():
    measured = trials(
        unchanged=[2.0, 3.0, 2.0, 2.4],
        hopeless=[4.0],
        slower=[2.4, 3.5],
        good=[1.0, 1.52, 1.01, 1.19],
        noisy=[0.5, 3.0, 0.7, 2.0],
    )
    assert measured.undecided() == ["noisy"]
    assert measured.rows()[0].metrics["speedup"].value == pytest.approx(2, rel=0.01)


def test_a_gain_within_the_noise_is_not_recommended():
    measured = trials(unchanged=[2.0] * 8, lucky=[1.2, 2.3, 1.5, 2.2, 1.6, 2.1, 1.3, 2.4])
    assert [finding.code for finding in measured.findings()] == ["no-speedup"]


@pytest.mark.extended
def test_trials_prove_a_vector_and_leave_no_mark_anywhere(tmp_path_factory):
    Path("train.py").write_text(WAITING_STEPS)
    files = [Path("model.pt"), tmp_path_factory.mktemp("elsewhere") / "log.csv"]
    for file in files:
        file.write_text("precious")
    with socket.create_server(("127.0.0.1", 0)) as tracking_service:
        words = [sys.executable, "train.py", str(tracking_service.getsockname()[1]), *files]
        done = cli("watch", "--try", "--json", "--", *map(str, words))
    report = saved(done)
    assert "will run several times" in done.stderr
    assert value(report, "training_speedup", "trials", change="async x4") > 1.5
    assert "in place of SyncVectorEnv" in message(report, "recommendation")
    assert [file.read_text() for file in files] == ["precious"] * 2
    assert sorted(path.name for path in Path().iterdir()) == [".envmeter", "model.pt", "train.py"]
    assert (codes(report, "error"), done.returncode) == ([], 0)


@pytest.mark.extended
def test_a_script_that_fails_in_the_sandbox_is_explained():
    with pytest.raises(envmeter.UsageError, match=r"(?s)has no network.*no server here"):
        envmeter.watch([sys.executable, "-c", "exit('no server here')"], try_=True)


def test_without_a_sandbox_the_script_is_not_run(monkeypatch):
    monkeypatch.setattr("envmeter.runner.sandbox.prefix", lambda *_: ["false"])
    with pytest.raises(envmeter.UsageError, match="mount namespaces"):
        envmeter.watch(["touch", "ran"], try_=True)
    assert not Path("ran").exists()


@pytest.mark.extended
def test_a_trial_inherits_no_open_file_and_leaves_no_child_behind():
    Path("train.py").write_text(
        "import os, subprocess\n"
        "subprocess.Popen(['sleep', '61.25'], env={})\n"
        "os.system('echo lost >&7')\n"
    )
    words = shlex.join([*COMMAND, "watch", "--try", sys.executable, "train.py"])
    subprocess.run(f"{words} 7>> log", shell=True, check=True)
    commands = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
    assert (Path("log").read_text(), ["sleep", "61.25"] in commands) == ("", False)


@pytest.mark.exhaustive
def test_a_script_that_sets_its_own_threads_is_not_said_to_gain_nothing_from_one():
    Path("train.py").write_text(
        "import torch\nfrom envs.known import Walk\n"
        "torch.set_num_threads(4)\n"
        "(env := Walk(1000, step_ms=5)).reset()\n"
        "for _ in range(200): env.step(0)\n"
    )
    (trial,) = envmeter.watch([sys.executable, "train.py"], try_=True).tables["trials"]
    assert trial.error == "the script sets its own number of threads"


def test_a_change_far_behind_another_gets_no_second_round():
    assert trials(unchanged=[20.0], best=[1.0], fair=[10.0]).undecided() == ["best"]
