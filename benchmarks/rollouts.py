"""Agent loops that know nothing of envmeter: `python rollouts.py LOOP ENV_MS`.

Each asks a chat endpoint through OpenAI's client, and prints the seconds of its rollouts.
"""

import asyncio
import json
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gymnasium
import openai
from openenv.core.env_server import Action, Environment, Observation, State

ENV_S, MODEL_S, GRADER_S = float(sys.argv[2]) / 1000, 0.1, 0.05
QUESTION = {"model": "none", "messages": []}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        time.sleep(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["top_p"])
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"choices": []}')

    def log_message(self, *_):
        pass


class Tool(Environment):
    state = State()

    def reset(self):
        return Observation()

    def step(self, action):
        raise NotImplementedError

    async def step_async(self, action, seconds):
        await asyncio.sleep(seconds)


class Shell(gymnasium.Env):
    def reset(self):
        return "", {}

    def step(self, seconds):
        time.sleep(seconds)


def compute_score(solution_str):
    time.sleep(GRADER_S)


def turns(task):
    """Yield the seconds of the model and of the environment, for each turn of an episode."""
    draw = random.Random(task)
    for _ in range(draw.randint(1, 5)):
        yield MODEL_S * draw.uniform(0.5, 1.5), ENV_S * draw.lognormvariate(0, 0.5)


def batches(**endpoint):
    chat = openai.AsyncOpenAI(**endpoint).chat.completions

    async def episode(task):
        (env := Tool()).reset()
        for model_s, env_s in turns(task):
            await chat.create(**QUESTION, top_p=model_s)
            await env.step_async(Action(), env_s)
        await asyncio.to_thread(compute_score, "")

    async def train():
        for batch in range(5):
            await asyncio.gather(*(episode(8 * batch + task) for task in range(8)))

    return lambda: asyncio.run(train())


def pool(**endpoint):
    chat = openai.OpenAI(**endpoint).chat.completions

    def episode(task):
        (env := Shell()).reset()
        for model_s, env_s in turns(task):
            chat.create(**QUESTION, top_p=model_s)
            env.step(env_s)
        compute_score("")

    return lambda: list(ThreadPoolExecutor(8).map(episode, range(64)))


ThreadingHTTPServer.request_queue_size = 64
server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
threading.Thread(target=server.serve_forever, daemon=True).start()
play = globals()[sys.argv[1]](base_url=f"http://127.0.0.1:{server.server_port}/v1", api_key="none")
began = time.perf_counter()
play()
print(time.perf_counter() - began)
