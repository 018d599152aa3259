import ctypes
import random
import subprocess

import pytest
from helpers import value

import envmeter
from envmeter.demos.compiler import PASSES, PROGRAMS, Compiler

ARGUMENTS = (0, 7, 30)


def results(env):
    return [env.run(each) for each in ARGUMENTS]


@pytest.mark.parametrize("program", Compiler.tasks)
def test_optimised_programs_still_compute_the_same(program):
    env, rng = Compiler(), random.Random(program)
    env.reset(options={"program": program})
    expected = results(env)
    for _ in range(3):
        env.reset(options={"program": program})
        for action in rng.sample(range(len(PASSES)), len(PASSES)):
            env.step(action)
        assert results(env) == expected


@pytest.mark.parametrize(
    ("program", "argument", "known"), [("sieve", 0, 25), ("queens", 4, 92), ("matrix", 30, 832040)]
)
def test_programs_compute_what_is_known(program, argument, known):
    env = Compiler()
    env.reset(options={"program": program})
    assert env.run(argument) == known


@pytest.mark.extended
@pytest.mark.parametrize("program", Compiler.tasks)
def test_the_committed_ir_is_that_of_the_c(program, tmp_path):
    subprocess.run(["gcc", "-shared", "-fPIC", PROGRAMS / f"{program}.c", "-o", "c.so"], check=True)
    env = Compiler()
    env.reset(options={"program": program})
    assert results(env) == [ctypes.CDLL(tmp_path / "c.so").run(each) for each in ARGUMENTS]


def test_sroa_ranks_first_in_both_reward_spaces():
    options = {"task": "sieve", "trials": 10, "max_warmup_steps": 3}
    raw = envmeter.sensitivity("actions", Compiler, **options)
    relative = envmeter.sensitivity("actions", Compiler, reward="IrInstructionCountO3", **options)
    assert [each.tables["actions"][0].case["action"] for each in (raw, relative)] == ["-sroa"] * 2
    assert value(raw, "reward", action="-sroa") > 5 * value(relative, "reward", action="-sroa")


@pytest.mark.extended
def test_a_long_episode_does_not_outgrow_llvms_limit_on_names():
    report = envmeter.check(Compiler, only="finite")
    assert [finding.code for finding in report.findings if finding.severity == "error"] == []
    assert report.rows("coverage")[0]["steps"] >= 10_000
