"""An OpenEnv `MCPEnvironment` whose `step` is plain, in threads, in processes and on a server."""

import pytest
from helpers import codes, message, quick, statuses, timings, value

import envmeter

pytestmark = pytest.mark.extended
TREASURE = "envs.treasure:Treasure"


@pytest.mark.parametrize(("script", "length"), [("looks_and_digs", 3), ("calls_a_tool", 1)])
def test_one_command_compares_threads_with_processes(script, length):
    episode = f"envs.treasure:{script}"
    report = quick(TREASURE, "threads,processes", workers=2, episode=episode)
    assert statuses(report) == {"loop": "ok", "threads": "ok", "processes": "ok"}
    for backend in ("threads", "processes"):
        (timing,) = timings(report, backend)
        assert timing["steps"] == length * timing["episodes"] > 0


def test_random_play_takes_its_own_action_and_it_plays_beside_another():
    report = envmeter.check(TREASURE, only="isolation")
    assert (statuses(report, "check")["isolation"], report.exit_status) == ("ok", 0)
    assert value(report, "episodes", "coverage") >= 20


def test_async_code_is_not_said_to_break_beside_another():
    report = envmeter.check("envs.agents:Waits", only="isolation")
    assert statuses(report, "check")["isolation"] == "ok"


def test_a_server_that_refuses_a_value_out_of_range_has_not_broken(serve):
    with serve("envs.treasure", "{port}") as url:
        report = envmeter.check(url, only="finite,determinism")
    assert (codes(report, "error"), report.exit_status) == ([], 0)
    assert "the depth in [0.5, 5]" in message(report, "error-replies")
