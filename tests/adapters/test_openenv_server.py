"""The real OpenEnv server, on loopback."""

import socket
import time
from pathlib import Path

import pytest
from helpers import codes, message, quick, row, timings, value

from envmeter.adapters.openenv.server import Session


def test_sessions_past_the_capacity_are_refusals_and_every_session_is_closed(server):
    report = quick(server.replace("ws:", "http:"), None, workers="2,4", rounds=2, steps=100)
    assert [each.status for each in report.tables["rates"]] == ["ok", "ok", "unsupported"]
    assert row(report, workers=4).metrics["refusals"].value == 2
    assert "room for 2" in message(report, "capacity")
    assert "schema" in message(report, "actions")
    assert [each["steps"] for each in timings(report, "sessions")] == [100] * 4
    assert value(report, "step_p99_ms", workers=2) >= value(report, "step_p50_ms", workers=2)
    assert report.exit_status == 0


def test_a_full_server_is_a_clear_error(server):
    held = [Session(server, {}) for _ in range(2)]
    report = quick(server, None)
    for session in held:
        session.close()
    assert "the server is full" in message(report, "capacity")
    assert report.exit_status == 3


def test_a_server_that_is_down_is_a_clear_error_and_its_secrets_are_not_stored():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        report = quick(f"ws://me:hunter2@127.0.0.1:{unused.getsockname()[1]}?token=abc", None)
    assert "check that it is running" in row(report, backend="sessions").error
    assert "hunter2" not in Path(report.record).read_text() + repr(report)
    assert report.exit_status == 3


def test_a_server_that_never_answers_runs_into_the_time_out():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        report = quick(f"ws://127.0.0.1:{mute.getsockname()[1]}", None, timeout=2)
    assert row(report).status == "timeout"


def test_a_lost_session_is_a_failure(serve):
    def script(env, index):
        env.reset(trouble="fatal" if Path("surveyed").exists() else None)
        env.step({"word": "yes", "times": 1})
        if list(Path(".envmeter").glob("*.jsonl")):
            Path("surveyed").touch()

    with serve("envs.served", "{port}", "2") as url:
        report = quick(url, None, workers=1, episode=script)
    assert "the session was lost" in row(report).error
    assert codes(report, "error") == ["failed"]


@pytest.mark.extended
def test_the_geography_demo_is_served(serve):
    episode = "envmeter.demos.geography:play"
    with serve("envmeter.demos.geography_server", "--port", "{port}", "--no-pin") as url:
        scripted = quick(url, "sessions", workers=2, episode=episode, episodes=4)
        generated = quick(url, "sessions", workers=1)
    assert [each["steps"] for each in timings(scripted, "sessions")] == [16, 16]
    assert row(generated).status == "ok"


def test_an_idle_session_keeps_answering_the_servers_pings(server):
    session = Session(server, {})
    time.sleep(6)
    assert session.reset().total == 0
    session.close()
