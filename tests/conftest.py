import gc
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import hypothesis
import pytest
from helpers import free_port

from envmeter.model.telemetry import TELEMETRY_OFF
from envmeter.runner import overlay

TESTS = Path(__file__).parent

os.environ.update(TELEMETRY_OFF, HF_HUB_OFFLINE="1", MUJOCO_GL="disable", SDL_VIDEODRIVER="dummy")
# The tests start thousands of interpreters, and OpenBLAS spins up its threads in each.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The tests count JAX's steps and never judge their speed, so compiling need not be thorough.
os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
os.environ["PYTHONPATH"] = str(TESTS)
hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    slowest = tuple((TESTS / "exhaustive.txt").read_text().splitlines()[1:])
    for item in items:
        if item.nodeid.startswith(slowest):
            item.add_marker("exhaustive")


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk all of PyTorch and the other libraries.


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_search_unless_asked(request, monkeypatch):
    """Hundreds of tests call `check`, `diff` or `audit`. A search would add seconds to each."""
    monkeypatch.setattr("envmeter.studies.audit.plan.SEARCH_STEPS", 2000)
    if "skilled" not in request.keywords:
        monkeypatch.setattr("envmeter.engine.search.auto.skilled_policy", lambda *_: None)


@pytest.fixture
def writable(monkeypatch):
    """Let workers write into the test's folder, to tell the test what they did."""
    monkeypatch.setenv("ENVMETER_WRITABLE", ".")


@pytest.fixture(params=[pytest.param("overlay", marks=pytest.mark.extended), "guard"])
def protection(request, monkeypatch):
    """Each of the two ways in which the user's files are protected."""
    mount = overlay.mount

    def required(*arguments):
        mounted = mount(*arguments)
        assert mounted, "these tests need a machine that allows an overlay"
        return mounted

    monkeypatch.setattr(
        overlay, "mount", required if request.param == "overlay" else lambda *_: None
    )
    return request.param


@contextmanager
def serving(*arguments):
    """Run a server on loopback; `{port}` in the arguments stands for a free port."""
    port = free_port()
    words = [each.format(port=port) for each in arguments]
    process = subprocess.Popen([sys.executable, "-m", *words], stderr=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        assert process.poll() is None, "the server did not start"
        yield f"ws://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session")
def server():
    """A real OpenEnv server with room for two sessions."""
    with serving("envs.served", "{port}", "2") as url:
        yield url


@pytest.fixture(scope="session")
def agents():
    """A real OpenEnv server, with each class of `envs.agents` under its name."""
    with serving("envs.agents", "{port}") as url:
        yield url


@pytest.fixture(scope="session")
def games():
    """A real OpenEnv server, with the classes of `envs.games` under their names."""
    with serving("envs.games", "{port}") as url:
        yield url
