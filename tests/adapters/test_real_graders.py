"""One real grader of each library. `make field` has many more."""

import subprocess
import sys

import pytest
from helpers import ROOT, venv

NAMES = ["verl_math_dapo", "trl_accuracy_and_format", "skyrl_aime", "inspect_humaneval"]


@pytest.mark.extended
@pytest.mark.parametrize("name", NAMES)
def test_its_findings_are_those_that_a_plain_call_confirms(name):
    venv("graders")
    done = subprocess.run([sys.executable, ROOT / "field/graders.py", name], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
