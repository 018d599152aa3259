"""What is read from `nvidia-smi`, on a script that answers as it does."""

import os
import sys
from pathlib import Path

import pytest
from helpers import quick, statuses

from envmeter.runner import gpus

NVIDIA_SMI = f"""#!{sys.executable}
import os, pathlib, sys
asked = " ".join(sys.argv)
if "compute-apps" in asked:
    print(os.environ["APPS"])
elif "=name" in asked:
    print("Card A\\nCard B")
elif "utilization" in asked:
    print(90 if "--id=1" in asked else 5)
else:  # A neighbour takes most of the memory after the first look.
    seen = pathlib.Path(__file__ + ".seen")
    print(1000 if seen.exists() else 151_000)
    seen.touch()
"""


@pytest.fixture(autouse=True)
def nvidia_smi(monkeypatch):
    Path("nvidia-smi").write_text(NVIDIA_SMI)
    Path("nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    monkeypatch.setenv("APPS", "999999999, 150000")


def test_a_neighbours_memory_is_not_charged_to_the_target():
    report = quick("CartPole-v1", "processes", workers=2)
    assert report.machine["gpus"] == ["Card A", "Card B"]
    assert statuses(report)["processes"] == "ok"


def test_a_process_is_charged_with_its_memory_on_every_gpu(monkeypatch):
    monkeypatch.setenv("APPS", f"{os.getpid()}, 300\n999999999, 9000\n{os.getpid()}, 200")
    assert gpus.held_mb([os.getpid()], 151_000) == 500


def test_where_the_driver_gives_no_size_the_fall_of_the_free_memory_counts(monkeypatch):
    monkeypatch.setenv("APPS", f"{os.getpid()}, [N/A]")
    assert gpus.held_mb([os.getpid()], gpus.free_mb()) == 150_000


@pytest.mark.parametrize(("visible", "percent"), [("1,0", 90), ("0", 5), ("", None)])
def test_the_load_is_that_of_the_first_visible_gpu(visible, percent, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert gpus.percent_busy() == percent
