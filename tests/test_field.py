"""A few rows of the scorecards on other people's code. `make field` runs them all."""

import subprocess
import sys

import pytest
from helpers import ROOT

pytestmark = pytest.mark.extended


def scorecard(script, *arguments):
    command = [sys.executable, ROOT / "field" / script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ["vector-statistics-same-step", "supersuit-terminal-observation"])
def test_a_reported_bug_is_found_in_its_release_and_not_once_it_is_fixed(name):
    printed = scorecard("reports.py", name)
    assert "1 of 1 were found" in printed
    assert "`failed`" not in printed


def test_real_environments_get_their_true_findings_and_no_others():
    printed = scorecard("environments.py", "--command=check", "flappy-bird", "cartpole-028")
    assert "true findings: 1, false errors: 0, false warnings: 0" in printed
