"""The GitHub Action's step, on a shallow clone of a pull request's trial merge."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import ROOT
from repositories import commit, git

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
ROVER = (ROOT / "docs/examples/rover.py").read_text()
SLOWER = ROVER.replace("self.age += 1", "self.age += 1\n        sum(range(2000))")
OTHER_REWARD = ROVER.replace("-distance", "-2 * distance")


@pytest.fixture
def pull_request(tmp_path, monkeypatch):
    """Return a function that checks out a change as actions/checkout does."""

    def check_out(source):
        (origin := tmp_path / "origin").mkdir()
        monkeypatch.chdir(origin)
        commit("Add the rover", rover_py=ROVER)
        git("switch", "-qc", "change")
        commit("Change it", rover_py=source)
        git("switch", "-qc", "merge", "main")
        git("merge", "-q", "--no-ff", "-m", "Merge", "change")
        git("switch", "-q", "main")
        commit("Move on, which is no part of the comparison", rover_py="raise SystemExit")
        git("clone", "-q", "--depth=1", "--branch=merge", origin.as_uri(), str(tmp_path / "clone"))
        monkeypatch.chdir(tmp_path / "clone")
        monkeypatch.setenv("GITHUB_SHA", git("rev-parse", "HEAD").strip())
        monkeypatch.setenv("GITHUB_BASE_REF", "main")

    return check_out


def run_step(**given):
    """Run the action's last step as a runner would. Return its status and the job's summary."""
    inputs = {name: spec.get("default") for name, spec in ACTION["inputs"].items()}
    inputs |= {"target": "rover.py:Rover", **given}
    step, summary = ACTION["runs"]["steps"][-1], Path("../summary.md").absolute()
    variables = {
        name: re.sub(r"\$\{\{ inputs\.(\S+) }}", lambda match: inputs[match[1]], value)
        for name, value in step["env"].items()
    }
    variables |= {"GITHUB_ACTION_PATH": str(ROOT), "GITHUB_STEP_SUMMARY": str(summary)}
    variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]], env=os.environ | variables
    )
    return done.returncode, summary.read_text()


@pytest.mark.extended
def test_a_harmless_change_passes_all_gates(pull_request):
    pull_request(f"{ROVER}# A comment.\n")
    status, summary = run_step(threshold="50")
    assert (status, re.findall(r"### envmeter (\w+)", summary)) == (0, ["check", "diff", "compare"])
    assert git("status", "--porcelain", "--untracked-files=no") == ""


@pytest.mark.extended
@pytest.mark.parametrize(
    ("source", "gate", "code"), [(SLOWER, "compare", "slower"), (OTHER_REWARD, "diff", "different")]
)
def test_a_slowdown_and_other_data_fail(pull_request, source, gate, code):
    pull_request(source)
    status, summary = run_step(gates=gate)
    assert status == 1
    assert f"**{code}** (error)" in summary


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"gates": "check, sped"}, "no gate 'sped'"),
        ({"gates": ""}, "at least one"),
        ({"base": "nowhere"}, "could not be fetched"),
        ({"base": "origin/merge"}, "nothing would be compared"),
        ({"gates": "diff", "base": "origin/change", "diff-options": "--typo"}, "--typo"),
        ({"options": "--env-arg 'a"}, "open quote"),
        ({"gates": "check", "options": "--only '$(touch run) x'"}, "$(touch run) x"),
    ],
)
def test_a_bad_input_fails_and_the_summary_says_why(pull_request, inputs, words):
    pull_request(ROVER)
    status, summary = run_step(**inputs)
    assert (status, words in summary, Path("run").exists()) == (2, True, False)
