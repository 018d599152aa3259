"""What `--python` may name, besides a plain interpreter."""

import sys
import venv
from pathlib import Path

import pytest
from helpers import codes, quick, row, statuses, value

import envmeter

SOURCE = """
import subprocess
from types import SimpleNamespace

class Env:
    action_space = SimpleNamespace(n=2)
    def __init__(self, program="true", megabytes=0, leaves=False):
        subprocess.run([program], check=True)
        self.held = b"x" * (megabytes * 2**20)
        if leaves:
            subprocess.run("sleep 60 &", shell=True)
    def reset(self, seed=None):
        return 0, {}
    def step(self, action):
        return 0, 1.0, True, False, {}
"""


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(autouse=True)
def env_file():
    Path("plain.py").write_text(SOURCE)


@pytest.fixture
def wrapper(tmp_path):
    """Like xvfb-run, it starts a helper, and stays alive beside the interpreter."""
    return script(tmp_path / "python", f'tail -f $0 >/dev/null &\n"{sys.executable}" "$@"\nkill $!')


def test_behind_a_wrapper_the_interpreter_is_measured(wrapper):
    report = envmeter.startup("plain.py:Env", python=wrapper, env_arg={"megabytes": 80}, rounds=1)
    assert value(report, "memory_mb", phase="total") > 80
    assert value(report, "rss_mb", "resources") > 80


def test_behind_a_wrapper_the_environments_error_arrives(wrapper):
    report = quick("plain.py:Env", python=wrapper, env_arg={"program": "false"})
    assert "CalledProcessError" in row(report).error


@pytest.mark.extended
@pytest.mark.parametrize("leaves", [False, True])
def test_a_wrappers_processes_are_no_orphans(wrapper, leaves):
    report = envmeter.check(
        "plain.py:Env", python=wrapper, env_arg={"leaves": leaves}, only="close"
    )
    assert ("orphans" in codes(report)) == leaves


def test_a_venvs_programs_are_found(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("venv"), symlinks=True)
    script(folder / "bin/simulator", "exit 0")
    report = quick("plain.py:Env", python=folder, env_arg={"program": "simulator"})
    assert statuses(report) == {"loop": "ok"}
