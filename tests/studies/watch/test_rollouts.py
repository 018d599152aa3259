"""Real agent loops. Each limit leads by so much that a busy machine does not change it."""

import sys
from pathlib import Path

import pytest
from helpers import codes, message, value

import envmeter

AGENTS = Path(__file__).with_name("scripts") / "agents.py"


def watch(*words):
    return envmeter.watch([sys.executable, AGENTS, *map(str, words)])


@pytest.mark.parametrize(
    ("words", "code", "subject"),
    [
        (("awaited", 10, 150, 0), "env-bound", "The environment"),
        (("handed_to_threads", 150, 2, 0), "policy-bound", "The model"),
        (("threads", 100, 2, 2), "policy-bound", "The model is"),
        (("threads", 2, 2, 500), "env-bound", "The grader"),
    ],
)
def test_the_limit_is_what_the_critical_path_waits_for(words, code, subject):
    report = watch(*words)
    assert message(report, code).startswith(subject)
    assert "up to 4 episodes at once" in message(report, code)
    assert value(report, "seconds", phase="learning") == 0
    assert "hook-failed" not in codes(report)


def test_steps_that_block_the_event_loop_get_no_verdict():
    report = watch("blocking", 10, 60, 0)
    assert (codes(report, "warning"), report.rows("gains")) == (["partial"], [])
    assert "block the event loop" in message(report, "partial")


@pytest.mark.extended
def test_openenvs_clients_and_a_chat_client_are_seen(server):
    code = f"""
import asyncio, httpx
from openenv.core import GenericEnvClient

async def answer(request):
    await asyncio.sleep(0.3)
    return httpx.Response(200)

async def episode(chat):
    async with GenericEnvClient({server!r}) as env:
        await env.reset()
        for _ in range(3):
            await chat.post("http://model/v1/chat/completions?key=hunter2hunter2")
            await env.step({{"word": "no", "times": 1}})

async def main():
    chat = httpx.AsyncClient(transport=httpx.MockTransport(answer))
    await asyncio.gather(episode(chat), episode(chat))

asyncio.run(main())
"""
    Path("agents.py").write_text(code)
    report = envmeter.watch([sys.executable, "agents.py"])
    assert [value(report, "calls", phase=phase) for phase in ("env_step", "acting")] == [6, 6]
    assert message(report, "policy-bound").startswith("The model is the limit")
    assert "hunter2" not in report.record.read_text()


def test_a_loss_that_is_named_like_a_grader_makes_no_rollouts():
    Path("train.py").write_text(
        "class Game:\n    def step(self): pass\n"
        "def reward_loss(prediction): pass\n"
        "for _ in range(50): Game().step(); reward_loss(0.5)\n"
    )
    report = envmeter.watch([sys.executable, "train.py"], target="Game")
    assert "grader" not in [row["phase"] for row in report.rows("phases")]
