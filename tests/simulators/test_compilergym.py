"""The real CompilerGym, with its LLVM service. Every benchmark here is a copy of `crc32`."""

import csv
import json
import subprocess
from pathlib import Path

import pytest
from helpers import LOOPBACK_ONLY, cli, codes, message, row, saved, value, venv
from simulators import offline

pytestmark = [pytest.mark.extended, pytest.mark.timeout(900)]
CRC32 = "--benchmark=cbench-v1/crc32"
REWARD = "IrInstructionCountO3"


def command(*words):
    return cli(*words, "--python", venv("compilergym"), "--json", under=LOOPBACK_ONLY)


def script(mode, flags):
    usual = f"--env=llvm-v0 --reward={REWARD} --nproc=1 --output_dir=out"
    return saved(command("sensitivity", mode, *usual.split(), *flags.split()))


def lines(name):
    return list(csv.reader(Path("out", name).read_text().splitlines()))


@pytest.fixture
def without_the_default_benchmark(monkeypatch):
    offline.lay_out_compiler_gym(Path("site"), ["crc32"])
    monkeypatch.setenv("COMPILER_GYM_SITE_DATA", str(Path("site").resolve()))
    monkeypatch.setenv("ENVMETER_WRITABLE", "site")


def test_an_audit_gives_a_full_verdict():
    report = saved(command("audit", "llvm-v0", "--budget=800"))
    assert message(report, "soundness").startswith("Sound? Yes."), report
    assert (codes(report, "error"), report.exit_status) == ([], 0)


@pytest.mark.usefixtures("without_the_default_benchmark")
def test_the_action_script_writes_the_rewards_that_the_compiler_gives():
    script(
        "actions",
        f"{CRC32} --num_action_sensitivity_trials=2 --max_warmup_steps=0 --action=-mem2reg,-gvn",
    )
    code = f"""import compiler_gym
with compiler_gym.make("llvm-v0", benchmark="cbench-v1/crc32", reward_space="{REWARD}") as env:
    env.reset()
    print(env.step(env.action_space.flags.index("-mem2reg"))[1])"""
    direct = subprocess.check_output([*LOOPBACK_ONLY, venv("compilergym"), "-c", code])
    rewards = {name: values for name, *values in lines(f"actions_{REWARD}.rewards.csv")}
    assert list(rewards) == ["-mem2reg", "-gvn"]
    assert list(map(float, rewards["-mem2reg"])) == pytest.approx([json.loads(direct)] * 2)
    assert [len(line) for line in lines(f"actions_{REWARD}.runtimes.csv")] == [3, 3]


def test_a_pass_that_does_nothing_is_labelled_so():
    report = script("actions", f"{CRC32} --num_trials=100 --action=-mem2reg,-coro-early")
    assert row(report, action="-mem2reg").labels == ("raises",)
    assert row(report, action="-coro-early").labels == ("no-effect",)


def test_the_benchmark_script_takes_those_that_are_installed():
    script("tasks", "--num_benchmark_sensitivity_trials=2 --min_steps=3 --max_steps=3")
    names = [line[0] for line in lines(f"benchmarks_{REWARD}.csv")]
    assert names == ["benchmark://cbench-v1/crc32", "benchmark://cbench-v1/qsort"]
    assert [len(line) for line in lines(f"benchmarks_{REWARD}_runtimes.csv")] == [3, 3]


def test_a_benchmark_that_would_be_downloaded_is_refused():
    done = command("sensitivity", "tasks", "llvm-v0", "--benchmark=npb-v0/1", "--trials=1")
    assert done.returncode == 2
    assert "envmeter fetches nothing" in " ".join(done.stderr.split())


def test_a_walk_in_which_the_service_dies_is_replaced():
    Path("fragile.py").write_text(
        "import compiler_gym.wrappers\nclass Fragile(compiler_gym.wrappers.CompilerEnvWrapper):\n"
        "    def multistep(self, actions, **more):\n"
        "        if len(self.actions) == 2 and actions[0] % 3 == 0:\n"
        "            self.unwrapped.service.connection.process.kill()\n"
        "            self.unwrapped.service.connection.process.wait()\n"
        "        return super().multistep(actions, **more)\n"
        "def make():\n    return Fragile(compiler_gym.make('llvm-v0'))"
    )
    flags = [CRC32, f"--reward={REWARD}", "--trials=6", "--min_steps=3", "--max_steps=3"]
    report = saved(command("sensitivity", "tasks", "fragile.py:make", *flags, "--output_dir=out"))
    assert "ServiceFailed" in message(report, "failed")
    assert value(report, "trials") == 6
    assert [len(line) for line in lines(f"benchmarks_{REWARD}.csv")] == [7]
