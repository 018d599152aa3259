"""`load`, on a real server whose delays are known. No test asserts a speed."""

from pathlib import Path

import pytest
from envs import asynchronous
from helpers import codes, message, row, value

import envmeter


def test_a_session_thinks_before_each_step_and_the_page_charts_the_latency(agents):
    report = envmeter.load(
        f"{agents}/Waits", sessions="2,8", think=0.08, duration=1, output="p.html"
    )
    assert 0 < value(report, "steps_per_s", sessions=8) < 1.1 * 8 / 0.1
    assert value(report, "step_p99_ms", sessions=8) >= value(report, "step_p50_ms", sessions=8) > 20
    assert value(report, "reset_p99_ms", sessions=8) > 0
    assert value(report, "error_share", sessions=8) == 0
    assert "Latency against load" in Path("p.html").read_text()


@pytest.mark.parametrize(
    ("name", "cause"), [("Blocks", "loop is blocked"), ("Locks", "stayed free")]
)
def test_a_blocked_loop_is_told_from_a_shared_lock(name, cause, agents):
    report = envmeter.load(f"{agents}/{name}", sessions=24, think=0.01, duration=1.5)
    assert cause in message(report, "queueing")


def test_a_group_waits_for_its_slowest_episode(agents):
    report = envmeter.load(f"{agents}/Waits", sessions=16, group=8, think="0.03,0.3", duration=2)
    assert 0.3 < value(report, "group_wait_share") < 0.9
    assert "stragglers" in codes(report, "warning")


def test_a_session_limit_is_named_and_measured_at(server):
    report = envmeter.load(server, sessions=5, duration=0.3)
    assert (row(report, sessions=2).status, row(report, sessions=5).status) == ("ok", "unsupported")
    assert "it took 2 of ours" in message(report, "capacity")


def test_errors_are_counted_apart_with_the_servers_words(agents):
    report = envmeter.load(f"{agents}/Raises", sessions=2, duration=0.5)
    assert "the judge is down" in message(report, "error-replies")
    assert (row(report).status, report.exit_status) == ("failed", 3)


def test_the_search_stops_at_its_limit_and_says_so():
    options = {"policy": asynchronous.policy, "sessions": 4, "duration": 1}
    report = envmeter.load(asynchronous.Connected, p99_ms=5000, **options)
    assert "It carries 4 sessions" in message(report, "capacity")
    assert "it may carry more" in message(report, "capacity")


def test_a_fault_of_the_script_is_its_own_and_no_error_reply(agents):
    report = envmeter.load(f"{agents}/Waits", episode=lambda env, index: 1 / 0, duration=0.2)
    assert "ZeroDivisionError" in message(report, "failed")


@pytest.mark.parametrize("think", ["-1", "2,1", "0,1", "1,2,3", "soon", "nan"])
def test_a_bad_think_is_refused(think):
    with pytest.raises(envmeter.UsageError, match="--think takes"):
        envmeter.load("ws://127.0.0.1:1", think=think)
