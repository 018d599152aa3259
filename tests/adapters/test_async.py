"""Async environments, policies and scripts, and OpenEnv's async steps, tools and error replies."""

import contract
import pytest
from envs import asynchronous
from helpers import codes, message, quick, row, timings, value

import envmeter


@pytest.mark.parametrize(
    ("target", "play"),
    [
        (asynchronous.Connected, {"policy": asynchronous.policy}),
        (asynchronous.made_later, {"episode": asynchronous.script}),
        (asynchronous.Connected, {"episode": asynchronous.runs_its_own_loop}),
    ],
    ids=["policy", "script", "own-loop"],
)
def test_all_calls_run_on_one_living_loop(target, play):
    report = quick(target, episodes=4, **play)
    assert [(each["steps"], each["episodes"]) for each in timings(report, "loop")] == [(20, 4)]


def test_the_studies_of_data_replay_an_async_script():
    report = envmeter.check(asynchronous.Connected, episode=asynchronous.script, only="determinism")
    assert row(report, check="determinism").labels == ("passed",)
    assert value(report, "paid_steps", "coverage") > 0


@pytest.mark.parametrize(
    ("script", "name"),
    [(asynchronous.forgets_the_step, "env.reset()"), (asynchronous.forgets_the_model, "policy()")],
)
def test_a_call_that_was_never_awaited_is_an_error(script, name):
    report = quick(asynchronous.Connected, episode=script)
    assert f"{name} was called and never awaited" in row(report).error
    assert codes(report, "error") == ["failed"]


def test_in_process_the_async_step_is_chosen_as_the_server_does():
    adapter = contract.build("envs.agents:Waits")
    (player := adapter.player()).reset(0)
    assert player.step("hello").observation.by == "hello"


def random_steps(target, calls):
    """Return the count of good steps, and the messages of the others."""
    adapter = contract.build(target)
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    counts = adapter.advance(calls)
    adapter.close()
    return counts.steps, list(counts.errors)


@pytest.mark.parametrize("target", ["envs.agents:Tools", "{}/Tools", "{}/PlainTools"])
def test_tools_are_listed_and_called_from_their_schemas(target, agents):
    assert random_steps(target.format(agents), 5) == (5, [])


@pytest.mark.parametrize("target", ["envs.agents:OwnToolName", "{}/OwnToolName"])
def test_an_action_of_its_own_may_have_a_tool_name(target, agents):
    assert random_steps(target.format(agents), 5) == (5, [])


@pytest.mark.parametrize("target", ["envs.agents:ObjectsInMetadata", "{}/ObjectsInMetadata"])
def test_an_error_in_the_metadata_is_an_error_reply(target, agents):
    assert random_steps(target.format(agents), 4) == (2, ["no such move"] * 2)


def test_an_async_script_plays_sessions_side_by_side(agents):
    script = "envs.agents:awaits_its_calls"
    report = quick(f"{agents}/Waits", "sessions", workers=3, episode=script, episodes=6)
    assert [each["steps"] for each in timings(report, "sessions")] == [6, 6]


def test_replies_that_carry_an_error_are_counted_apart(agents):
    report = quick(f"{agents}/Objects", "sessions", workers=1, steps=100)
    assert [(t["steps"], t["error_replies"]) for t in timings(report, "sessions")] == [(50, 50)]
    assert "50% of the replies" in message(report, "error-replies")
    assert "no such move" in message(report, "error-replies")


def test_calls_of_a_missing_tool_are_no_speed(agents):
    script = "envs.agents:calls_a_missing_tool"
    report = quick(f"{agents}/Tools", "sessions", workers=1, episode=script)
    assert "replies carried an error" in row(report).error
    assert "subtract" in row(report).error


@pytest.mark.parametrize(("name", "words"), [("Unbuilt", "FACTORY_ERROR"), ("Raises", "is down")])
def test_the_servers_own_message_reaches_the_user(name, words, agents):
    assert words in row(quick(f"{agents}/{name}", "sessions", workers=1)).error
