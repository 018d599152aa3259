"""Is each adapter as fast as the best loop that one would write by hand for its library?"""

import os
import tempfile
from statistics import median

import common
from common import HERE, SUBJECTS, VENVS, beside, heading, ratio, row

from envmeter.model.telemetry import TELEMETRY_OFF

JAX, GYM, TEXT = (str(VENVS / name / "bin/python") for name in ("jax", "gym", "text"))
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


JAX_LIBRARIES = {
    f"{target}, {size:,}": (
        case(target, "native", size, python=JAX),
        f"{target.replace(':', ' ')} {size}",
        THREADED | {"rounds": 6},
    )
    for target, size in (
        ("gymnax:CartPole-v1", 1024),
        ("brax:inverted_pendulum", 256),
        ("playground:CartpoleBalance", 256),
        ("jumanji:Snake-v1", 1024),
        ("pgx:tic_tac_toe", 1024),
        ("craftax:Craftax-Classic-Symbolic-v1", 4),
    )
}
OTHER_LIBRARIES = {
    "TorchRL, CartPole": (case(f"{SUBJECTS}:torchrl_cartpole"), "torchrl 1", {"rounds": 6}),
    "TorchRL, a batch of 8": (
        case(f"{SUBJECTS}:torchrl_cartpoles", "native", 8),
        "torchrl 8",
        {"rounds": 6},
    ),
    "GEM, GuessTheNumber": (case("gem:game:GuessTheNumber-v0-easy", python=TEXT), "gem", {}),
    "reasoning-gym, chain_sum": (case("reasoning_gym:chain_sum", python=TEXT), "reasoning_gym", {}),
}


def adapters():
    """envmeter's rate over that of the loop in handwritten.py. Target: 0.95 or more."""
    _table(ADAPTERS)


def jax_libraries():
    """The same against a jitted `lax.scan` over each library's own wrappers."""
    with tempfile.TemporaryDirectory() as compiled:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = compiled
        _table(JAX_LIBRARIES)


def craftax():
    """Craftax's actions as a constant of the rival's program, and as an argument like ours."""
    own, rival, pace = list(JAX_LIBRARIES.values())[-1]
    ways = ("constant", "argument")
    heading("The rival's actions", "Hand-written, steps/s", "envmeter")
    with tempfile.TemporaryDirectory() as compiled:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = compiled
        ours, *rivals = beside(own, [[*rival.split(), way] for way in ways], **pace)
    for way, theirs in zip(ways, rivals, strict=True):
        row(way, f"{median(theirs):,.0f}", ratio(theirs, ours))


def other_libraries():
    """The same for TorchRL and the libraries of text."""
    _table(OTHER_LIBRARIES)


def _table(libraries):
    heading("Library", "Hand-written, steps/s", "envmeter")
    for name, (own, rival, pace) in libraries.items():
        ours, theirs = beside(own, [rival.split()], **pace)
        row(name, f"{median(theirs):,.0f}", ratio(theirs, ours))


def client():
    """One session's rate over that of OpenEnv's own client. Target: 1 or more."""
    heading("Server", "Official client, steps/s", "envmeter")
    demo = ["-m", "envmeter.demos.geography_server"]
    for name, program in (("echo", [HERE / "served.py", "Echo"]), ("geography", demo)):
        with common.server(program) as url:
            pace = {"rounds": 6, "pin": False, "slice_s": 0.5, "duration": 2.0}
            ours, theirs = beside(case(url, "sessions"), [["official_client", url, name]], **pace)
        row(name, f"{median(theirs):,.0f}", ratio(theirs, ours, 2))


if __name__ == "__main__":
    os.environ.update(TELEMETRY_OFF, HF_HUB_OFFLINE="1", MUJOCO_GL="disable")
    common.main(adapters, jax_libraries, craftax, other_libraries, client)
