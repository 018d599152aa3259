"""The real Isaac Lab, on Newton and the CPU. The first test that runs compiles its kernels."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from helpers import LOOPBACK_ONLY, cli, codes, message, saved, timings, value, venv
from simulators import offline

import envmeter

pytestmark = [pytest.mark.extended, pytest.mark.timeout(900)]
SHORT_EPISODES = "--env-arg=env.episode_length_s=0.5"
PLANTED = f"isaaclab:{offline.HERE}/planted_cartpoles.py"


def run(*words):
    usual = ["--python", venv("isaac"), "--env-arg=device=cpu", "--timeout=600", "--budget=800"]
    return saved(cli(*words, *usual, "--json", under=LOOPBACK_ONLY))


def python(*words):
    subprocess.run([*LOOPBACK_ONLY, venv("isaac"), *words], check=True, capture_output=True)


def read(folder, kind):
    (file,) = Path(folder).glob(f"*_{kind}.json")
    assert re.fullmatch(rf"benchmark_startup_Isaac-Cartpole_[\d_-]{{26}}_\w{{8}}_{kind}", file.stem)
    return json.loads(file.read_text())


def test_startup_writes_the_files_of_its_own_benchmark_and_uses_its_kernels():
    patterns = {
        "python_imports": ["utils.configclass:_custom_post_init"],
        "task_config": ["*.copy:deepcopy", "no.such:*"],
        "app_launch": ["app.sim_launcher:visit"],
        "env_creation": ["envs.manager_based_env:__init__"],
        "first_step": ["envs.manager_based_rl_env:step"],
    }
    Path("list.yaml").write_text(json.dumps(patterns))
    flags = "--task Isaac-Cartpole --num_envs 16 --device cpu --seed 7 --whitelist_config list.yaml"
    flags = [*flags.split(), "--benchmark_formatter", "schema,omniperf,json", "--output_path"]
    python("-m", "isaaclab", "benchmark", "startup", *flags, "theirs")
    kernels = sorted((offline.ISAAC / "kernels").glob("*/*"))
    report = run("startup", *flags, "ours", "--rounds=1")
    assert sorted((offline.ISAAC / "kernels").glob("*/*")) == kernels

    ours, theirs = read("ours", "omniperf"), read("theirs", "omniperf")
    assert list(ours) == list(theirs)
    for phase in ("benchmark_info", *patterns, "runtime"):
        assert ours[phase].keys() == theirs[phase].keys()
    calls = [
        {k: v for k, v in each["task_config"].items() if "Calls" in k} for each in (ours, theirs)
    ]
    assert calls[0] == calls[1]
    units = [
        {m["name"]: m["unit"] for phase in read(folder, "json") for m in phase["measurements"]}
        for folder in ("ours", "theirs")
    ]
    assert units[0] == units[1]

    ours, theirs = read("ours", "schema"), read("theirs", "schema")
    for part in ("run", "versions", "hardware", "phases", "config", "extra"):
        assert ours[part].keys() == theirs[part].keys()
    assert max(ours["extra"].values()) < ours["phases"]["env_creation"]["total_time_s"]
    longest_part_ms = value(report, "wall_ms", "sub_timings", name="simulation_start")
    assert longest_part_ms < value(report, "wall_ms", phase="env_creation")

    envmeter.report(report.record, isaac_format="omniperf", output_dir="older")
    (older,) = Path("older").iterdir()
    creation = json.loads(older.read_text())["env_creation"]
    assert creation["Simulation Start Time"] == pytest.approx(longest_part_ms, abs=0.01)


@pytest.mark.parametrize("task", ["Isaac-Cartpole", "Isaac-Cartpole-Direct"])
def test_an_audit_gives_a_full_verdict_and_code_that_runs(task):
    report = run("audit", task, SHORT_EPISODES, "--env-arg=env.scene.num_envs=32")
    assert message(report, "soundness").startswith("Sound? Yes."), report
    assert (codes(report, "error"), report.exit_status) == ([], 0)
    assert {finding.part for finding in report.findings} >= {"check", "profile", "sensitivity"}
    assert "Use native x32" in message(report, "recommendation")
    if task == "Isaac-Cartpole":
        code = message(report, "recommendation").partition("\n")[2]
        first = "import warp; warp.config.enable_backward = False"  # Or it would compile again.
        python("-c", f"{first}\n{code}\n    assert envs.unwrapped.num_envs == 32")


@pytest.mark.parametrize(
    ("task", "check", "code"),
    [("GivesNan", "finite", "non-finite"), ("StopsAllCarts", "isolation", "interference")],
)
def test_a_planted_fault_is_found(task, check, code):
    report = run(
        "check", f"{PLANTED}:{task}", f"--only={check}", "--env-arg=env.episode_length_s=2"
    )
    assert (codes(report, "error"), report.exit_status) == ([code], 1), report


def test_a_batch_that_saw_no_end_is_still_recommended_over_one_row():
    report = run("throughput", "Isaac-Cartpole", "--envs=1,64", "--rounds=1", "--steps=640")
    assert "Use native x64" in message(report, "recommendation")
    assert {timing["steps"] for timing in timings(report, "native")} == {640}
    frames, steps = (value(report, f"{unit}_per_s", envs=64) for unit in ("frames", "steps"))
    assert frames == pytest.approx(2 * steps)


def test_diff_finds_a_changed_reward():
    task = "Isaac-Cartpole-Direct"
    report = run("diff", task, SHORT_EPISODES, "--new-arg=env.rew_scale_alive=2.0")
    assert codes(report)[0] == "different"
    assert [difference["field"] for difference in report.rows("differences")] == ["reward"]


def test_the_seed_reaches_an_environment_that_a_factory_built():
    Path("own.py").write_text(
        "import warp\nwarp.config.enable_backward = False\n"
        "import gymnasium, isaaclab_tasks\nfrom isaaclab_tasks.utils import resolve_task_config\n"
        "def make(device, num_envs=4):\n"
        "    cfg, _ = resolve_task_config('Isaac-Cartpole-Direct', None, overrides=[])\n"
        "    cfg.scene.num_envs, cfg.sim.device, cfg.episode_length_s = num_envs, device, 0.2\n"
        "    return gymnasium.make('Isaac-Cartpole-Direct', cfg=cfg)"
    )
    report = run("check", "own.py:make", "--only=determinism,seeding")
    assert (codes(report, "error"), report.exit_status) == ([], 0), report


@pytest.mark.parametrize(
    ("prelude", "advice"),
    [
        ("", "--env-arg device=cpu"),
        (
            "import isaaclab.app as a; a.__dict__.pop('launch_simulation', 0); del a.__getattr__",
            "older than 3.0",
        ),
    ],
    ids=["no GPU", "no launcher, as in 2.3"],
)
def test_what_cannot_run_is_refused(prelude, advice, monkeypatch):
    Path("sitecustomize.py").write_text(
        f"import sys\nif sys.version_info[:2] == (3, 12):\n {prelude or 'pass'}"
    )
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = cli("check", "Isaac-Cartpole", "--python", venv("isaac"), under=LOOPBACK_ONLY)
    assert (done.returncode, advice in " ".join(done.stderr.split())) == (2, True), done.stderr
