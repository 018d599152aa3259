"""`--model`, against a scripted chat endpoint on loopback."""

import json
import random
import re
import time
from itertools import count
from pathlib import Path

import pytest
from chat_server import Refusal, call, serving
from envs import players, reward_functions
from helpers import codes, free_port, message, row, value

import envmeter
from envmeter.model import Model
from envmeter.play import chat

KEY = "sk-a1B2c3D4e5F6g7H8i9J0k1L2"
RIDDLE, ONE = "envs.players:Riddle", {"trials": 2, "tasks": [0], "workers": 1}
HELLO = [{"role": "user", "content": "Hello"}]


def solves(request):
    return request["messages"][-1]["content"].removeprefix("Say ")


def in_turn(*replies):
    remaining = iter(replies)
    return lambda request: next(remaining)


def client(server, **settings):
    return chat.Chat(Model(server.url, **settings), lambda: None)


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(chat.time, "sleep", seconds.append)
    return seconds


def test_it_waits_as_long_as_a_rate_limit_says_and_backs_off_after_errors(waits):
    limits = [
        Refusal(429, headers=[header]) for header in (("Retry-After", 7), ("retry-after-ms", 20))
    ]
    with serving(in_turn(*limits, Refusal(500), Refusal(503), "Hi")) as server:
        assert client(server).complete(HELLO, [])["content"] == "Hi"
    assert waits[:2] == [7, 0.02]
    assert (1.5 <= waits[2] <= 2, 3 <= waits[3] <= 4) == (True, True)


@pytest.mark.parametrize(
    ("refusal", "requests", "problem"),
    [
        (Refusal(401, "Wrong key."), 1, "answered 401: Wrong key. Put its key into ENVMETER_API"),
        (Refusal(404, "No such model."), 1, "--model-name"),
        (Refusal(429, "Pay first.", "insufficient_quota"), 1, "insufficient_quota Pay first"),
        (Refusal(429, headers=[("Retry-After", 86_400)]), 1, "answered 429"),
        (Refusal(307, headers=[("Location", "/elsewhere")]), 1, "redirects"),
        (Refusal(500), 6, "answered 500 6 times.*The environment is not at fault"),
    ],
)
def test_an_error_that_does_not_pass_is_the_endpoints(refusal, requests, problem, waits):
    with serving(lambda request: refusal) as server:
        with pytest.raises(envmeter.UsageError, match=problem):
            client(server).complete(HELLO, [])
    assert len(server.requests) == requests


def test_the_models_name_is_asked_for_only_if_there_are_several():
    with serving(solves, models=("small", "large")) as server:
        with pytest.raises(envmeter.UsageError, match=r"--model-name\. It has: small, large"):
            client(server)
        client(server, name="large", arguments={"max_tokens": 5}).complete(HELLO, [])
    assert [(r["model"], r["max_tokens"], r["path"]) for r in server.requests] == [
        ("large", 5, "/v1/chat/completions")
    ]


@pytest.mark.parametrize(
    ("host", "variables", "is_sent"),
    [
        ("api.openai.com", {"OPENAI_API_KEY": KEY}, True),
        ("models.example", {"OPENAI_API_KEY": KEY}, False),
        ("models.example", {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "//models.example"}, True),
        ("models.example", {"ENVMETER_API_KEY": KEY}, True),
    ],
)
def test_openais_key_is_not_offered_to_other_hosts(host, variables, is_sent, monkeypatch):
    monkeypatch.setattr(chat.os, "environ", variables)
    headers = chat._authorisation(chat.urlsplit(f"https://{host}/v1"))
    assert headers == ({"Authorization": f"Bearer {KEY}"} if is_sent else {})


def test_the_key_is_sent_and_never_stored_and_no_proxy_is_used(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    with serving(in_turn("1", Refusal(401, f"{KEY} has expired."))) as server:
        with pytest.raises(envmeter.UsageError, match="has expired") as error:
            envmeter.sensitivity("tasks", RIDDLE, model=f"{server.url}?key={KEY[::-1]}", **ONE)
    assert server.requests[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    stored = "".join(path.read_text() for path in Path(".envmeter").glob("*.jsonl"))
    assert '"probe": "walk"' in stored
    assert [key for key in (KEY, KEY[::-1]) if key in stored + str(error.value)] == []


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"model": "gpt-4"}, "takes an address"),
        ({"model_name": "tiny"}, "need --model"),
        ({"model": "http://127.0.0.1:1", "policy": "a:b"}, "cannot be given together"),
    ],
)
def test_bad_options_are_refused(options, problem):
    with pytest.raises(envmeter.UsageError, match=problem):
        envmeter.check(RIDDLE, **options)


def test_an_endpoint_that_is_not_running_is_not_the_environments_fault():
    with pytest.raises(envmeter.UsageError, match="No model answers at"):
        envmeter.check(RIDDLE, model=f"http://127.0.0.1:{free_port()}")


def test_tasks_that_the_model_always_or_never_solves_give_no_signal():
    turns = count()

    def answers(request):
        a, b = map(int, re.findall(r"\d+", request["messages"][-1]["content"]))
        return str(a + b + {11: 0, 12: 1, 13: next(turns) % 2}[a])

    given = {"dataset": reward_functions.written(reward_functions.SUMS[:3]), "workers": 1}
    with serving(answers) as server:
        report = envmeter.sensitivity(
            "tasks", reward_functions.lenient, model=server.url, tasks="all", trials=8, **given
        )
    said = message(report, "flat-groups")
    assert "Flat at the top reward: 0. Flat at a lower reward: 1." in said
    assert value(report, "flat_groups", task="2") == 0


def test_groups_of_different_prompts_are_said_to_be_that(games):
    given = {"policy": "envs.games:answer_in_text", "tasks": [0], "trials": 24, "workers": 1}
    report = envmeter.sensitivity("tasks", f"{games}/IgnoresSeeds", **given)
    assert "in 3 groups, the starts differ" in message(report, "partial")
    assert ("flat-groups" in codes(report), report.exit_status) == (False, 3)


def test_throughput_and_load_split_the_time(games):
    def slowly(request):
        time.sleep(0.03)
        return solves(request)

    with serving(slowly) as server:
        timed = envmeter.throughput(RIDDLE, model=server.url, workers=2, rounds=1, duration=0.1)
        loaded = envmeter.load(f"{games}/Riddle", model=server.url, sessions=2, duration=0.5)
    assert [rate["backend"] for rate in timed.rows()] == ["loop", "threads", "processes"]
    assert "policy-bound" in codes(timed)
    assert 0.5 < value(loaded, "policy_share") < 1


def test_a_slow_model_is_not_taken_for_a_stuck_environment():
    with serving(lambda request: time.sleep(1.5) or solves(request)) as server:
        report = envmeter.sensitivity("tasks", RIDDLE, model=server.url, timeout=1, **ONE)
    assert value(report, "reward") == 1


@pytest.mark.parametrize("is_served", [True, pytest.param(False, marks=pytest.mark.extended)])
def test_each_tool_call_is_a_step_whose_result_goes_back_to_the_model(is_served, agents):
    target = f"{agents}/Tools" if is_served else "envs.agents:Tools"
    calls = [call("add", 1, a=20, b=22), call("subtract", 2), call("add", 3, a=1, b=1)]
    with serving(in_turn("No tool.", calls, [call("add", 4, a=0, b=0)], *[calls] * 2)) as server:
        envmeter.sensitivity("tasks", target, model=server.url, min_steps=3, max_steps=3, **ONE)
    (tool,) = server.requests[0]["tools"]
    assert (tool["function"]["name"], tool["function"]["description"]) == (
        "add",
        "Add two numbers.",
    )
    _, _, nudge, _, first, second, third = server.requests[2]["messages"]
    assert "call one of the tools" in nudge["content"]
    assert ("42" in first["content"], "the tools are add" in second["content"]) == (True, True)
    assert (third["tool_call_id"], len(server.requests[3]["messages"])) == ("call_3", 1)


def test_a_destructive_tool_is_neither_offered_nor_called(agents, tmp_path_factory):
    log = tmp_path_factory.mktemp("outside") / "calls"
    with serving(lambda request: [call("submit_and_erase", answer="42")]) as server:
        given = {"model": server.url, "env_arg": {"log": str(log)}}
        report = envmeter.sensitivity("tasks", f"{agents}/Dangerous", **given, **ONE)
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["count"]
    assert ("no valid action in 3 tries" in row(report).error, log.exists()) == (True, False)


def test_an_action_of_several_fields_is_a_tool(games):
    def drops(request):
        free = re.findall(r"\d\d", request["messages"][-1]["content"])
        return [call("act", len(request["messages"]), column=int(free[0]))]

    with serving(drops) as server:
        report = envmeter.sensitivity("tasks", f"{games}/Columns", model=server.url, **ONE)
    assert value(report, "reward") == 5


def test_an_action_of_a_space_is_asked_for_as_json():
    with serving(lambda r: "1" if "no valid" in r["messages"][-1]["content"] else "7") as server:
        report = envmeter.sensitivity("tasks", players.Drift, model=server.url, **ONE)
    assert "Discrete(2)" in server.requests[0]["messages"][0]["content"]
    assert value(report, "reward") == players.LENGTH


COMMANDS = {
    "check": lambda **who: envmeter.check(RIDDLE, only="finite,determinism", **who),
    "diff": lambda **who: envmeter.diff(RIDDLE, RIDDLE, episodes=6, **who),
    "grader": lambda **who: envmeter.grader(RIDDLE, tasks=range(8), **who),
    "compare": lambda **who: envmeter.compare(RIDDLE, RIDDLE, rounds=2, duration=0.05, **who),
    "profile": lambda **who: envmeter.profile(RIDDLE, rounds=1, duration=0.05, **who),
    "startup": lambda **who: envmeter.startup(RIDDLE, rounds=1, **who),
    "audit": lambda **who: envmeter.audit(RIDDLE, **who),
}


@pytest.mark.extended
@pytest.mark.parametrize("command", COMMANDS)
def test_a_model_that_samples_is_not_blamed_on_the_environment(command):
    with serving(lambda request: random.choice([solves(request), "no idea"])) as server:
        report = COMMANDS[command](model=server.url)
    assert (report.exit_status, bool(server.requests)) == (0, True), json.dumps(report.to_dict())
