"""Nothing that was measured is lost, whatever happens to the streams or the disk."""

import errno
import os
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, ROOT, cli, message

import envmeter
from envmeter.engine import registry
from envmeter.model import Case, Target, folder, store
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import LocalHost
from envmeter.worker.probe import Probe

RECORD = ROOT / "tests/records/1-throughput.jsonl"


def measuring(monkeypatch, then=lambda: None):
    def run(study, context, options):
        context.add("anything", Case(Target("")), {"measured": 1})
        then()

    monkeypatch.setattr(registry, "run", run)


def test_a_closed_pipe_costs_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    words = ["diff", "envs.versions:Boat", "--episodes", "2", "-o", "out.md"]
    assert subprocess.run([*COMMAND, *words], stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert "Identical" in Path("out.md").read_text()


def test_a_full_standard_output_is_a_short_error():
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "report", RECORD, "--json"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No space left" in done.stderr


def test_an_ascii_terminal_gets_signs_spelt_out():
    shown = cli("report", RECORD, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert ("+/-" in shown, "?" in shown, "\\" in shown) == (True, False, False)


def test_a_late_usage_error_keeps_the_record(monkeypatch):
    def refuse():
        raise envmeter.UsageError("Too late.")

    measuring(monkeypatch, refuse)
    with pytest.raises(envmeter.UsageError, match="is kept: envmeter report"):
        envmeter.profile("Toy-v0")
    (path,) = folder.FOLDER.glob("*.jsonl")
    assert len(store.read(path).trials) == 1


@pytest.mark.parametrize(
    ("code", "fix"), [(errno.EROFS, "can be written"), (errno.ENOSPC, "Make room")]
)
def test_a_record_that_cannot_be_written_names_the_true_cause(code, fix, monkeypatch):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    measuring(monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", fail)
        assert fix in message(envmeter.profile("Toy-v0"), "not-saved")
    assert list(folder.FOLDER.iterdir()) == []
    (folder.FOLDER / ".gitignore").touch()
    assert envmeter.profile("Toy-v0").record
    assert (folder.FOLDER / ".gitignore").read_text() == "*\n"


def test_a_record_is_saved_at_the_end_if_there_is_room_by_then(monkeypatch):
    folder.FOLDER.touch()
    measuring(monkeypatch, folder.FOLDER.unlink)
    assert len(store.read(envmeter.profile("Toy-v0").record).trials) == 1


def test_a_worker_that_has_ended_keeps_its_id_until_nothing_will_signal_it(monkeypatch):
    with LocalHost(60) as host:
        worker = host.launch(Case(Target("")))
        worker.call(Probe.close)
        worker.request_exit(30)
        assert psutil.Process(worker.pid).status() == psutil.STATUS_ZOMBIE
        host.stop(worker)
        monkeypatch.setattr(os, "killpg", lambda *_: pytest.fail("a stale id was signalled"))
        worker.resume()
        worker.kill()


def test_a_launch_that_fails_leaks_no_descriptor():
    with LocalHost(60) as host:
        before = psutil.Process().num_fds()
        with pytest.raises(WorkerFailed):
            host.launch(Case(Target("", python="/no/such/python")))
        assert psutil.Process().num_fds() == before


def test_windows_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    with pytest.raises(envmeter.UsageError, match="WSL"):
        envmeter.throughput("CartPole-v1")


def golden():
    envmeter.diff("envs.versions:Boat", episodes=2, output="golden.jsonl").assert_ok()
    return Path("golden.jsonl").read_bytes()


def test_a_failed_run_replaces_no_golden_file_but_does_replace_its_report():
    good = golden()
    Path("broken.py").write_text("def make(): raise ValueError('half done')")
    Path("r.md").write_text("All is well.")
    report = envmeter.diff("broken.py:make", output=["golden.jsonl", "r.md", "new.jsonl"])
    assert (report.exit_status, Path("golden.jsonl").read_bytes()) == (3, good)
    assert report.record.name in message(report, "not-saved")
    assert "half done" in Path("r.md").read_text()
    envmeter.report("new.jsonl", output="golden.jsonl")
    assert Path("golden.jsonl").read_bytes() == good
    envmeter.diff("envs.versions:Boat", episodes=2, output="new.jsonl")
    assert envmeter.report("new.jsonl").exit_status == 0


def test_an_interrupted_run_replaces_no_record(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    Path("good.jsonl").write_bytes(RECORD.read_bytes())
    measuring(monkeypatch, interrupt)
    with pytest.raises(envmeter.Interrupted) as raised:
        envmeter.profile("Toy-v0", output="good.jsonl")
    assert "did not finish" in message(raised.value.report, "not-saved")
    assert Path("good.jsonl").read_bytes() == RECORD.read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "is_replaced"),
    [
        ("1-check", "1-check-faults", True),
        ("1-audit-cut", "1-audit", True),
        ("1-audit", "1-audit-cut", False),
    ],
)
def test_a_fault_that_was_found_is_a_result_and_a_cut_record_is_not(old, new, is_replaced):
    Path("out.jsonl").write_bytes(before := RECORD.with_stem(old).read_bytes())
    envmeter.report(RECORD.with_stem(new), output="out.jsonl")
    assert (Path("out.jsonl").read_bytes() != before) == is_replaced


def test_an_input_is_no_output():
    good = golden()
    with pytest.raises(envmeter.UsageError, match="also being read"):
        envmeter.diff("golden.jsonl", "envs.versions:Boat", output="./golden.jsonl")
    assert Path("golden.jsonl").read_bytes() == good
