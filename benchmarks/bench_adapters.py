"""Is each adapter as fast as the best loop that one would write by hand for its library?"""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import median

import common
from common import HERE, SUBJECTS, VENVS, beside, heading, ratio, row

from envmeter.model.telemetry import TELEMETRY_OFF

JAX, GYM = str(VENVS / "jax/bin/python"), str(VENVS / "gym/bin/python")
PONG, ZOO = "ale_py:ALE/Pong-v5", "pettingzoo.classic"
THREADED = {"pin": False, "slice_s": 0.1, "duration": 1.0}


def case(address, backend="loop", envs=1, **more):
    return {"address": address, "backend": backend, "envs": envs, **more}


ADAPTERS = {
    "Gymnasium vector, 1,024 CartPoles": (
        case("CartPole-v1", "native", 1024),
        "vector CartPole-v1 1024",
        {},
    ),
    "ALE vector, 8 Pongs": (case(PONG, "native", 8), f"vector {PONG} 8", THREADED),
    "EnvPool, 8 Ants": (case("Ant-v5", "envpool", 8), "envpool Ant-v5 8 8", THREADED),
    "EnvPool async, 1,024 CartPoles": (
        case("CartPole-v1", "envpool-async", 1024, batch_size=256),
        "envpool CartPole-v1 1024 256",
        THREADED,
    ),
    "gymnax, 1,024 CartPoles": (
        case("gymnax:CartPole-v1", "native", 1024, python=JAX),
        "gymnax CartPole-v1 1024",
        THREADED,
    ),
    "Stable-Baselines3, 8 CartPoles": (case(f"{SUBJECTS}:sb3_cartpoles", "native", 8), "sb3", {}),
    "PyTorch vector of 64": (case(f"{SUBJECTS}:torch_walkers", "native", 64), "torch", {}),
    "PettingZoo AEC, tic-tac-toe": (case(f"{ZOO}.tictactoe_v3:env"), "aec", {}),
    "PettingZoo parallel, rps": (case(f"{ZOO}.rps_v2:parallel_env"), "parallel", {}),
    "dm_control, cartpole": (
        case("dm_control:cartpole/balance"),
        "dm_control cartpole balance",
        {},
    ),
    "Gym 0.23, CartPole": (case("CartPole-v1", python=GYM), "gym CartPole-v1", {}),
    "OpenEnv in process, echo": (case(f"{HERE}/served.py:Echo"), "openenv", {"rounds": 6}),
}


def adapters():
    """envmeter's rate over that of the loop in handwritten.py. Target: 0.95 or more."""
    heading("Library", "Hand-written, steps/s", "envmeter")
    for name, (own, rival, pace) in ADAPTERS.items():
        ours, theirs = beside(own, [rival.split()], **pace)
        row(name, f"{median(theirs):,.0f}", ratio(theirs, ours))


def client():
    """One session's rate over that of OpenEnv's own client. Target: 1 or more."""
    heading("Server", "Official client, steps/s", "envmeter")
    demo = ["-m", "envmeter.demos.geography_server"]
    for name, program in (("echo", [HERE / "served.py"]), ("geography", demo)):
        with _server(program) as url:
            pace = {"rounds": 6, "pin": False, "slice_s": 0.5, "duration": 2.0}
            ours, theirs = beside(case(url, "sessions"), [["official_client", url, name]], **pace)
        row(name, f"{median(theirs):,.0f}", ratio(theirs, ours, 2))


@contextmanager
def _server(program):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        [sys.executable, *program, "--port", str(port)], stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(300):
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"ws://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


if __name__ == "__main__":
    os.environ.update(TELEMETRY_OFF, HF_HUB_OFFLINE="1", MUJOCO_GL="disable")
    common.main(adapters, client)
