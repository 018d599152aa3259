"""The command lines of CompilerGym's two scripts, on a stand-in with its signatures and crashes."""

import csv
from pathlib import Path

import pytest
from helpers import ROOT, cli, message, row, saved


@pytest.fixture(autouse=True)
def compiler_gym(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/standin"))


def script(mode, flags):
    usual = "--env=llvm-v0 --reward=IrInstructionCountO3 --nproc=1 --output_dir=out --json"
    return saved(cli("sensitivity", mode, *usual.split(), *flags.split()))


def lines(name):
    return list(csv.reader(Path("out", name).read_text().splitlines()))


@pytest.mark.parametrize("trials", ["--num_trials", "--num_action_sensitivity_trials"])
def test_the_action_script(trials):
    script("actions", f"--benchmark=cbench-v1/crc32 {trials}=2 --action=-adce,-sroa")
    rewards = lines("actions_IrInstructionCountO3.rewards.csv")
    assert rewards == [["-adce", "0.0", "0.0"], ["-sroa", "100.0", "100.0"]]
    assert [len(each) for each in lines("actions_IrInstructionCountO3.runtimes.csv")] == [3, 3]


def test_the_benchmark_script_takes_the_first_hundred_unless_one_is_named():
    flags = "--num_benchmark_sensitivity_trials=1 --max_benchmark_attempts_multiplier=2"
    script("tasks", f"{flags} --min_steps=3 --max_steps=3")
    names = [each[0] for each in lines("benchmarks_IrInstructionCountO3.csv")]
    assert names == [f"generator://csmith-v0/{number}" for number in range(100)]
    script("tasks", f"{flags} --benchmark=cbench-v1/crc32")
    assert len(lines("benchmarks_IrInstructionCountO3_runtimes.csv")) == 1


def test_a_crash_of_the_compiler_is_a_failed_trial_and_no_reward():
    report = script("actions", "--benchmark=cbench-v1/fragile --num_trials=3")
    assert row(report, action="-gvn").status == "failed"
    assert "signal 11" in message(report, "failed")
    assert lines("actions_IrInstructionCountO3.rewards.csv")[1] == ["-gvn", ""]
