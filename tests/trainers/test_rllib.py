"""`boost` on the real RLlib, in a venv of its own, with no way out of this machine."""

from pathlib import Path

import pytest
from helpers import LOOPBACK_ONLY, cli, row, saved, value, venv

pytestmark = pytest.mark.extended


def boost(*words, target="CartPole-v1"):
    usual = [f"--python={venv('rllib')}", "--repeats=2", "--episodes=4", "--steps=64", "--json"]
    (home := Path("home").absolute()).mkdir()
    done = cli("boost", target, *usual, *words, under=[*LOOPBACK_ONLY, "env", f"HOME={home}"])
    assert list(home.iterdir()) == []
    return done


def test_a_checkpoint_of_rllibs_own_training_on_eight_runners():
    """The trainer asserts its learning rate, its KL coefficient and its filter in each round."""
    Path("theirs").mkdir()
    trainer = ["--trainer=envs.rllib_traps:Inspected", "--trainer-arg=lr=[[0, 0.1], [500, 0.0002]]"]
    report = saved(boost(*trainer, "--checkpoint=theirs", "--candidates=1x1,3x2,1x1"))
    assert report.exit_status == 0, report
    base, large, twin = (each.metrics for each in report.tables["gains"])
    assert twin["gain"] == base["gain"]
    assert base["reward_after"].low < base["reward_after"].high, "the repeats differ"
    assert large["updates"].value > 3 * base["updates"].value
    assert value(report, "curvature_ratio", "signals") > 0


@pytest.mark.parametrize(
    ("algorithm", "target"), [("APPO", "CartPole-v1"), ("impala", "Pendulum-v1")]
)
def test_the_asynchronous_algorithms_train_a_baseline_and_a_round(algorithm, target):
    trainer = ["--trainer=rllib", f"--trainer-arg=algorithm={algorithm}", "--update=fixed"]
    report = saved(boost(*trainer, "--at=1", "--candidates=1x1,1x4", target=target))
    assert report.exit_status == 0, report
    assert value(report, "updates", envs=4) == 30
    assert row(report, envs=4).metrics["gain"].value != 0
    assert report.tables["signals"] == []
