"""Agent loops that know nothing of envmeter: `python agents.py LOOP MODEL_MS ENV_MS GRADER_MS`."""

import asyncio
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gymnasium

MODEL_S, ENV_S, GRADER_S = (float(text) / 1000 for text in sys.argv[2:5])
ACTORS, TURNS = 4, 4


class Shell(gymnasium.Env):
    def reset(self):
        return "", {}

    def step(self, action):
        time.sleep(ENV_S)


class AsyncShell(Shell):
    async def step(self, action):
        await asyncio.sleep(ENV_S)


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        time.sleep(MODEL_S)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


def judge(completion, strict=True):
    time.sleep(GRADER_S)
    return strict


GRADERS = [judge]


def in_threads():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def episode(_):
        (env := Shell()).reset()
        for _ in range(TURNS):
            address = f"http://127.0.0.1:{server.server_port}/v1/chat/completions"
            urllib.request.urlopen(address, b"").close()
            env.step("ls")
        assert GRADERS[0]("done") is True

    with ThreadPoolExecutor(ACTORS) as threads:
        for _ in range(2):
            list(threads.map(episode, range(ACTORS)))


async def in_tasks(step):
    async def episode():
        (env := AsyncShell() if step is awaited else Shell()).reset()
        for _ in range(TURNS):
            await asyncio.sleep(MODEL_S)
            await step(env)

    await asyncio.gather(*(episode() for _ in range(ACTORS)))


async def awaited(env):
    await asyncio.wait_for(env.step("ls"), 60)


async def handed_to_threads(env):
    await asyncio.to_thread(env.step, "ls")


async def blocking(env):
    env.step("ls")


if sys.argv[1] == "threads":
    in_threads()
else:
    asyncio.run(in_tasks(globals()[sys.argv[1]]))
