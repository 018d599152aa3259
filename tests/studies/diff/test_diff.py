import shlex
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, cli, codes, message, quick, row, saved, value, venv
from repositories import commit

import envmeter

BOAT = "envs.versions:Boat"


def test_a_difference_is_an_error_with_a_row_for_each_field_and_a_command_that_shows_it_again():
    done = cli("diff", BOAT, "--env-arg", "length=50", "--new-arg", "terminates=true", "--json")
    report = saved(done)
    assert (done.returncode, codes(report)) == (1, ["different"])
    assert [each["field"] for each in report.rows("differences")] == ["terminated", "truncated"]
    assert value(report, "first_step", field="truncated") == 50
    assert value(report, "steps", "coverage") == 50 * value(report, "episodes", "coverage")
    again = shlex.split(message(report, "different").rpartition("To see it: ")[2])
    assert "at step 50 of seed 0" in cli(*again[1:]).stdout


def test_real_versions():
    assert codes(envmeter.diff("HalfCheetah-v4", "HalfCheetah-v5", episodes=1))[0] == "identical"
    assert not Path("MUJOCO_LOG.TXT").exists()
    report = envmeter.diff("InvertedPendulum-v4", "InvertedPendulum-v5")
    assert [each["field"] for each in report.rows("differences")] == ["reward"]
    assert "only on last steps" in message(report, "different")


@pytest.mark.parametrize(
    "port", ["envpool:CartPole-v1", pytest.param("gymnax:CartPole-v1", marks=pytest.mark.extended)]
)
def test_a_real_port_with_another_generator_is_equivalent(port):
    python = venv("jax") if "gymnax" in port else None
    report = envmeter.diff("CartPole-v1", port, new_python=python, episodes=64, margin=1.5)
    assert codes(report) == ["equivalent"]


def test_an_episode_that_never_ends_gives_no_verdict():
    report = envmeter.diff(BOAT, BOAT, env_arg={"length": 10**9}, budget=6)
    assert (codes(report), report.exit_status) == (["inconclusive"], 3)
    assert "no episode ended" in message(report, "inconclusive")


def test_a_side_that_fails_late_gives_no_verdict():
    arguments = {"how": "raise", "at": 40}
    report = envmeter.diff("envs.faulty:Breaks", "envs.faulty:Breaks", env_arg=arguments)
    assert (codes(report), report.exit_status) == (["failed"], 3)


def test_a_golden_file_needs_none_of_its_code():
    Path("old.py").write_text("from envs.versions import Boat")
    made = envmeter.diff("old.py:Boat", seed=7, episodes=40, output="golden.jsonl")
    Path("old.py").unlink()
    assert codes(made) == ["identical"]
    report = envmeter.diff("golden.jsonl", BOAT, new_arg={"bonus": 2})
    assert (value(report, "seed"), value(report, "max_error")) == (7, pytest.approx(2))


def test_the_golden_file_of_a_release_still_matches():
    assert codes(envmeter.diff(ROOT / "tests/records/2-diff-golden.jsonl", BOAT)) == ["identical"]


@pytest.mark.parametrize(
    ("edit", "options", "advice"),
    [
        (lambda text: text.replace('"rows": ', '"rows": 1'), {}, "is damaged"),
        (lambda text: text.replace('"data": "eA', '"data": "AA'), {}, "is damaged"),
        (lambda text: text.replace('"probe": "golden"', '"probe": "x"'), {}, "no golden file"),
        (str, {"policy": "envs.versions:steer_at_random"}, "made with no --policy"),
        (str, {"seed": 3}, "another --seed"),
        (str, {"base_arg": {"a": 1}}, "as it was stored"),
    ],
)
def test_a_golden_file_that_cannot_serve_is_refused(edit, options, advice):
    Path("g.jsonl").write_text(edit((ROOT / "tests/records/2-diff-golden.jsonl").read_text()))
    with pytest.raises(envmeter.UsageError, match=advice):
        envmeter.diff("g.jsonl", BOAT, **options)


def test_compare_says_in_its_headline_that_the_sides_differ_and_only_strict_fails():
    options = {"new_arg": {"fuel": 0}, "rounds": 2, "duration": 0.02, "threshold": 99}
    report = envmeter.compare(BOAT, gate=True, **options)
    assert report.findings[0].message.endswith("But the sides give different data.")
    assert ("different" in codes(report, "warning"), report.exit_status) == (True, 0)
    text = report.record.read_text().replace('"strict": false', '"strict": true')
    report.record.write_text(text)
    assert "different" in codes(envmeter.report(report.record), "error")


@pytest.mark.parametrize("swapped", [False, True])
def test_throughput_does_not_recommend_a_vector_form_with_other_data(swapped):
    report = quick("envs.versions:Boat-v0", "native", envs=256, env_arg={"swapped": swapped})
    assert ("unfair" in row(report, backend="native").labels) == swapped
    assert ("Use native" in message(report, "recommendation")) != swapped


SIMULATOR = """
import ctypes, pathlib, subprocess
from envs.versions import Boat
def make():
    here = pathlib.Path(__file__).parent
    return Boat(bonus={bonus})
"""
LIBRARY = "ctypes.CDLL(str(here / 'out/sim.so')).bonus()", "-shared"
PROGRAM = "subprocess.call([here / 'out/sim.so'])", ""


@pytest.mark.extended
@pytest.mark.parametrize(("bonus", "flag"), [LIBRARY, PROGRAM])
def test_compiled_code_is_never_lent_to_another_commit(bonus, flag):
    source = "int bonus() {{ return {}; }} int main() {{ return bonus(); }}"
    build = f"mkdir -p out && cc {flag} -fPIC sim.c -o out/sim.so"
    commit("One", sim_c=source.format(1), env_py=SIMULATOR.format(bonus=bonus), _gitignore="out")
    Path("sim.c").write_text(source.format(4))
    subprocess.run(build, shell=True, check=True)
    with pytest.raises(envmeter.UsageError, match=r"runs out/sim\.so, which git does not hold"):
        envmeter.diff("env.py:make", against="HEAD")
    report = envmeter.diff("env.py:make", against="HEAD", build=build, episodes=2)
    assert value(report, "max_error") == pytest.approx(3)


def test_gits_own_words_reach_the_user(monkeypatch):
    commit("One")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    with pytest.raises(envmeter.UsageError, match="dubious ownership"):
        envmeter.diff(BOAT, against="HEAD")


def test_keys_of_info_are_compared_and_stored():
    report = envmeter.diff("FrozenLake-v1", info="prob", episodes=2, output="golden.jsonl")
    assert report.settings["info"] == ["prob"]
    assert codes(envmeter.diff("golden.jsonl", "FrozenLake-v1"))[0] == "identical"
