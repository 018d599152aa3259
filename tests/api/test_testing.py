"""The assertions for users' tests."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

from envmeter import UsageError
from envmeter.testing import assert_reward_sound, assert_sound, assert_unchanged

ROVER = (ROOT / "docs/examples/rover.py").read_text()
TARGET = "rover.py:Rover"
WITH_SCALE = "\n    def __init__(self, scale=1):\n        self.scale = scale\n"


def write_rover(old="", new=""):
    Path("rover.py").write_text(ROVER.replace(old, new) + WITH_SCALE)


def test_a_golden_file_is_recorded_once_and_never_written_again():
    write_rover("-distance", "-distance * self.scale")
    options = {"episodes": 5, "env_arg": {"scale": 2}}
    with pytest.raises(AssertionError, match="has now been recorded"):
        assert_unchanged(TARGET, "golden.jsonl", **options)
    recorded = Path("golden.jsonl").read_bytes()
    assert assert_unchanged(TARGET, "golden.jsonl", **options).findings[0].code == "identical"
    write_rover()
    with pytest.raises(AssertionError, match=r"(?s)reward.*delete golden\.jsonl"):
        assert_unchanged(TARGET, "golden.jsonl", **options)
    assert Path("golden.jsonl").read_bytes() == recorded


def test_a_broken_environment_leaves_no_golden_file():
    write_rover("-distance", "1 / 0")
    with pytest.raises(AssertionError, match=r"(?s)ZeroDivisionError.*was not recorded"):
        assert_unchanged(TARGET, "golden.jsonl")
    assert not Path("golden.jsonl").exists()


def test_a_farmable_reward_fails():
    write_rover("-distance", "2 - distance")
    with pytest.raises(AssertionError, match="farmable-reward"):
        assert_reward_sound(TARGET, steps=30_000)


def test_a_sound_environment_passes():
    write_rover()
    assert assert_sound(TARGET, only="finite").study == "check"


def test_a_failure_in_pytest_shows_the_report_and_no_frame_of_ours():
    write_rover("-distance", "float('nan')")
    Path("test_rover.py").write_text(
        "from envmeter.testing import assert_sound\n"
        "from rover import Rover\n"
        "def test_data(): assert_sound(Rover, only='finite')\n"
        "def test_typo(): assert_sound(Rover, only='finit')\n"
    )
    printed = subprocess.run(
        [sys.executable, "-m", "pytest"], capture_output=True, text=True
    ).stdout
    assert "2 failed" in printed
    assert "error non-finite" in printed
    assert "src/envmeter" not in printed


def test_a_golden_file_gets_its_folder_and_needs_its_suffix():
    write_rover()
    with pytest.raises(UsageError, match=r"ends in \.jsonl"):
        assert_unchanged(TARGET, "golden.json")
    with pytest.raises(AssertionError, match="has now been recorded"):
        assert_unchanged(TARGET, "golden/rover.jsonl", episodes=2)
