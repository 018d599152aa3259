"""A worker that goes wrong becomes a row, and nothing that a run started outlives it."""

import os
import signal
import subprocess
import time
from pathlib import Path

import gymnasium
import psutil
import pytest
from envs import faulty, known
from helpers import COMMAND, cli, codes, message, quick, row, statuses, strict_json

import envmeter
from envmeter.engine.timing.probe import Assignment, TimingProbe
from envmeter.model.case import Case, Target
from envmeter.runner.local_host import LocalHost
from envmeter.runner.log import LARGEST, Log

EVIDENCE = {
    "raise": ["RuntimeError: boom", "in misbehave"],
    "sys.exit": ["SystemExit: 7"],
    "exit": ["exited with status 7"],
    "segfault": ["SIGSEGV", "in misbehave"],
    "kill": ["SIGKILL"],
    "hang": ["no sign of life for 3 s", "in misbehave"],
}


@pytest.mark.parametrize("how", EVIDENCE)
def test_a_case_that_breaks_at_step_500_keeps_its_evidence_and_the_others(how):
    options = {"env_arg": {"how": how, "company": 3}, "timeout": 3, "seed": 41, "steps": 3000}
    report = quick(faulty.Breaks, "sync", envs=3, rounds=2, **options)
    assert statuses(report) == {"loop": "ok", "sync": "timeout" if how == "hang" else "failed"}
    error = row(report, backend="sync").error
    assert all(each in error for each in [*EVIDENCE[how], "seed 41", "last words"]), error
    assert "src/envmeter" not in error
    assert report.exit_status == 1


@pytest.mark.parametrize(("phase", "name"), [("init", "env_creation"), ("reset", "first_")])
def test_the_phase_is_named_when_nothing_can_be_measured(phase, name):
    report = quick(faulty.Breaks, env_arg={"how": "segfault", "phase": phase})
    assert f"in {name}" in row(report).error
    assert report.exit_status == 3


def test_a_dead_child_of_a_vector_is_more_than_a_broken_pipe():
    how = {"how": "segfault"}
    report = quick(faulty.BreaksInFirstChild, "async", envs=2, steps=3000, env_arg=how)
    error = row(report, backend="async").error
    assert "was killed by SIGSEGV" in error
    assert "in misbehave" in error


@pytest.mark.parametrize(("how", "words"), [("segfault", "signal 11"), ("raise", "boom")])
def test_a_failure_in_a_child_of_the_shared_vector_keeps_its_evidence(how, words):
    report = quick(
        faulty.BreaksInChild, "shared", workers=2, envs=2, steps=3000, env_arg={"how": how}
    )
    error = row(report, backend="shared").error
    assert words in error
    assert "in misbehave" in error
    assert "src/envmeter" not in error


def test_a_close_that_never_returns_costs_no_result():
    report = quick(faulty.Breaks, rounds=2, timeout=3, env_arg={"how": "hang", "phase": "close"})
    assert statuses(report) == {"loop": "ok"}
    assert "in misbehave" in message(report, "close-failed")
    assert not [each for each in psutil.Process().children() if "boot.py" in str(each.cmdline())]


def test_a_paused_worker_uses_no_cpu_and_its_deadline_waits():
    with LocalHost(timeout=3) as host:
        worker = host.launch(Case(Target("envs.known:Walk")))
        worker.call(TimingProbe.build, Assignment(0, 1, 0, 0), False)
        worker.pause()
        worker.timeout = 1
        time.sleep(1.2)
        assert psutil.Process(worker.pid).status() == psutil.STATUS_STOPPED
        worker.resume()
        assert worker.call(TimingProbe.warm_up).seconds > 0


def test_output_neither_reaches_the_report_nor_fills_the_disk(tmp_path):
    done = cli("throughput", "envs.faulty:Chatty", "--backend=loop", "--rounds=1", "--json")
    assert strict_json(done.stdout)["tables"]["rates"][0]["status"] == "ok"
    assert "xxx" not in done.stderr
    log = Log(tmp_path / "log")
    os.write(log.descriptor, b"old\n" * LARGEST + b"newest\n")
    log.cap()
    assert log.size() < LARGEST
    assert log.evidence()[1].endswith("old\nnewest")


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.extended
@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.usefixtures("writable")
def test_nothing_survives_however_the_run_ends(ending, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    words = ["envs.faulty:ForgetsHelper", "--backend=async,processes", "--envs=2", "--duration=0.3"]
    process = subprocess.Popen(
        [*COMMAND, "throughput", *words, f"--rounds={1000 if ending else 1}", "--json"],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    if ending:
        own = psutil.Process(process.pid)
        until(lambda: any('"timing"' in each.read_text() for each in Path().glob(".envmeter/*l")))
        until(lambda: any(is_paused(each) for each in own.children(recursive=True)))
        process.send_signal(ending)
    output = process.communicate()[0]

    started = [line.split() for line in Path("started").read_text().splitlines()]
    until(lambda: not any(alive(int(pid)) for line in started for pid in line[:2]))
    until(lambda: not any(temporary.iterdir()))
    assert not [line for line in started if Path("/dev/shm", line[2]).exists()]
    kept = envmeter.report(next(Path().glob(".envmeter/*.jsonl")))
    assert row(kept, backend="loop").status == "ok"
    assert kept.complete == (ending is None)
    if ending in (signal.SIGINT, signal.SIGTERM):
        assert process.returncode == 130
        assert strict_json(output)["tables"] == kept.to_dict()["tables"]


def is_paused(process):
    try:
        return process.status() == psutil.STATUS_STOPPED
    except psutil.NoSuchProcess:
        return False


def test_a_record_that_cannot_be_saved_still_gives_the_results():
    Path(".envmeter").touch()
    Path("full.json").symlink_to("/dev/full")
    report = quick(known.Walk, output="full.json")
    assert statuses(report) == {"loop": "ok"}
    assert codes(report, "error") == ["not-saved", "not-saved"]
    assert "No space left" in repr(report).replace("\n  ", " ")


def test_an_error_with_no_frame_of_the_target_is_not_laid_at_its_door():
    class ThreeValues(gymnasium.Env):
        action_space = observation_space = gymnasium.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return 0, 1.0, False

    report = envmeter.check(ThreeValues, only="finite")
    assert "raised at envmeter's adapters/gymnasium/env.py:" in message(report, "failed")
    assert "the fault may be envmeter's" in message(report, "verdict")
    broken = envmeter.check(faulty.Breaks, only="finite", env_arg={"how": "raise"})
    assert "envmeter's" not in message(broken, "failed")
    assert "The environment broke" in message(broken, "verdict")
