"""Every command, with every way of playing, on every kind of environment.

A cell works, or is refused with a reason that is true of that environment.
"""

import json
from pathlib import Path

import pytest
from chat_server import serving
from repositories import commit

import envmeter
from envmeter.engine import registry
from envmeter.options import PlayOptions
from envmeter.studies.audit import plan as audit_plan

P, G = "envs.players", "envs.games"
ROCKS = [{"player_0": 0, "player_1": 0}] * 5
KINDS = {  # The target, its policy, its script, its list, and a logged episode.
    "plain": (f"{P}:Drift", f"{P}:follow_sign", f"{P}:play_drift", f"{P}:DIRECTIONS", [1] * 5),
    "batched": (f"{P}:drifts", f"{P}:follow_sign", f"{P}:play_drifts", f"{P}:DIRECTIONS", [1] * 5),
    "multi-agent": (
        f"{P}:rock_paper_scissors",
        f"{P}:both_play_rock",
        f"{P}:play_rock",
        f"{P}:BOTH_AGENTS",
        ROCKS,
    ),
    "text": (f"{P}:Riddle", f"{P}:repeat_after", f"{P}:play_riddle", f"{P}:REPLIES", ["7311"]),
    "served": (None, f"{G}:answer_with_a_dict", f"{G}:play_riddle", f"{G}:REPLIES", ["7311"]),
}
WAYS = ("random", "policy", "episode", "actions", "trajectories", "model")
BRIEF = {"rounds": 1, "duration": 0.02}
CHECKS = {"only": "finite,determinism"}
COMMANDS = {
    "audit": lambda target, **who: envmeter.audit(target, **who),
    "bisect": lambda target, **who: envmeter.bisect(
        in_a_repository(target), good="HEAD~", by="behaviour", **who
    ),
    "check": lambda target, **who: envmeter.check(target, **CHECKS, **who),
    "compare": lambda target, **who: envmeter.compare(
        target, target, rounds=2, duration=0.02, threshold=99, **who
    ),
    "diff": lambda target, **who: envmeter.diff(target, target, episodes=4, **who),
    "grader": lambda target, **who: envmeter.grader(
        target, tasks=None if "trajectories" in who else [0], **who
    ),
    "load": lambda target, **who: envmeter.load(target, sessions=2, duration=0.2, **who),
    "profile": lambda target, **who: envmeter.profile(target, **BRIEF, **who),
    "reward": lambda target, **who: envmeter.reward(target, steps=1000, **who),
    "sensitivity actions": lambda target, **who: envmeter.sensitivity(
        "actions", target, trials=2, max_warmup_steps=2, workers=1, **who
    ),
    "sensitivity tasks": lambda target, **who: envmeter.sensitivity(
        "tasks", target, trials=2, workers=1, **who
    ),
    "startup": lambda target, **who: envmeter.startup(target, rounds=1, **who),
    "throughput": lambda target, **who: envmeter.throughput(
        target, backend="sessions" if "://" in target else "loop", workers=1, **BRIEF, **who
    ),
}


@pytest.fixture(scope="module")
def model():
    """A model that repeats what it is told to say, and otherwise takes the action 1."""

    def respond(request):
        _, is_asked, number = request["messages"][-1]["content"].partition("Say ")
        return number if is_asked else "1"

    with serving(respond) as server:
        yield server.url


def in_a_repository(target):
    """Give the target two commits, in which it is the same."""
    module, _, name = target.partition(":")
    commit("One", env_py="" if "://" in target else f"from {module} import {name} as make")
    commit("Two", notes_txt="")
    return target if "://" in target else "env.py:make"


def reason_to_refuse(command, kind, way):
    """Return a part of the reason for which a cell has to be refused, or None if it has to work."""
    if command == "reward" and way == "actions":
        return "leave --actions out"
    if command == "reward" and kind in ("multi-agent", "text", "served"):
        return (
            "no API that envmeter knows" if (kind, way) == ("text", "random") else "a search needs"
        )
    if kind == "batched":
        if command in ("grader", "load"):
            return "is a vector"
        if command in ("sensitivity actions", "reward"):
            return "calls a vector's own functions" if way == "episode" else None
        if way == "episode" and command in (
            "audit",
            "bisect",
            "check",
            "diff",
            "sensitivity tasks",
        ):
            return "calls a vector's own functions"
        if way in ("trajectories", "model") and command not in ("bisect", "diff"):
            return "this is a vector"
    if command == "bisect" and kind == "served":
        return "imports no code of that commit"
    if kind == "multi-agent" and way == "model" and command != "sensitivity actions":
        return "no model can play"
    if command == "grader" and kind in ("plain", "multi-agent"):
        return "actions are not text"
    if kind == "text" and way == "random" and command != "grader":
        return "actions are unknown" if command == "startup" else "no API that envmeter knows"
    if command == "sensitivity actions" and kind != "plain" and way != "actions":
        return "List the actions to try with --actions"
    return None


def cells():
    """CI runs each command on each kind in one way, which differs from command to command."""
    for across, kind in enumerate(KINDS):
        for down, command in enumerate(COMMANDS):
            for way in WAYS:
                marks = [pytest.mark.extended]
                if kind == "plain" and way == "policy" and command != "audit":
                    marks = []
                elif way != WAYS[(across + down) % len(WAYS)]:
                    marks.append(pytest.mark.exhaustive)
                yield pytest.param(command, kind, way, marks=marks)


@pytest.mark.parametrize(("command", "kind", "way"), cells())
def test_a_cell_works_or_is_refused_for_a_true_reason(command, kind, way, request, monkeypatch):
    least = BRIEF | CHECKS | {"mode": "actions", "trials": 2, "workers": 1, "backend": None}
    monkeypatch.setattr(
        audit_plan,
        "_options_to_fit",
        lambda *_: least | {"backend": "sessions" if kind == "served" else "loop"},
    )
    target, policy, episode, actions, logged = KINDS[kind]
    target = target or f"{request.getfixturevalue('games')}/Riddle"
    Path("log.jsonl").write_text(json.dumps({"seed": 0, "actions": logged}))
    who = {"policy": policy, "episode": episode, "actions": actions, "trajectories": "log.jsonl"}
    who["model"] = request.getfixturevalue("model")
    reason = reason_to_refuse(command, kind, way)
    try:
        report = COMMANDS[command](target, **({way: who[way]} if way in who else {}))
    except envmeter.UsageError as error:
        status, said = 2, str(error)
    else:
        status, said = report.exit_status, json.dumps(report.to_dict())
    if reason is None:
        assert status == 0, said if status == 2 else report
    else:
        statuses = (0,) if command == "startup" else (2, 3)  # It still times the other phases.
        assert (status in statuses, reason in said) == (True, True), said


def test_the_matrix_has_every_command_that_takes_the_options_for_who_plays():
    playing = {
        name for name in registry.STUDIES if issubclass(registry.options_model(name), PlayOptions)
    }
    assert {command.split()[0] for command in COMMANDS} == playing
    assert set(registry.STUDIES) - playing == {"boost", "watch", "run", "report"}
