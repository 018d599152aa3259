"""The real Ray, always inside a network namespace that has only loopback."""

import ipaddress
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, LOOPBACK_ONLY, ROOT, cli, codes, message, row, saved, value

import envmeter
from envmeter.model import store

pytestmark = pytest.mark.extended

ENVIRONMENT = """
import os, subprocess, time, gymnasium, pathlib
from helper import COST, HELPERS

assert "ON_A_NODE" not in os.environ or "mirror" in __file__, "this is not the copy that travelled"
PAY = float((pathlib.Path(__file__).parent / "pay.txt").read_text())

class Walk(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        if "ON_A_NODE" in os.environ:
            time.sleep(COST)
        return 0, PAY * action + self.np_random.normal(), False, False, {}

class Fussy(Walk):
    made = 0

    def __init__(self, level):
        Fussy.made += 1
        if "ON_A_NODE" in os.environ and Fussy.made > int(pathlib.Path(level).read_text()):
            raise OSError("no room for a third")

class WithHelper(Walk):
    def __init__(self):
        pathlib.Path(HELPERS, str(subprocess.Popen(["sleep", "300"]).pid)).touch()
"""


class TwoNodes:
    def __init__(self):
        command = [*LOOPBACK_ONLY, sys.executable, ROOT / "tests/two_nodes.py"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, **pipes)
        address, token = self._answer()
        self._token = Path(token)
        self.option, self.second = f"--ray-address={address}", None
        inside = ["nsenter", f"--target={self.process.pid}", "-U", "-n", "--preserve-credentials"]
        self.inside = [*inside, "env", "RAY_AUTH_MODE=token", f"RAY_AUTH_TOKEN_PATH={token}"]

    def run(self, *words):
        return saved(cli(*words, self.option, "--json", under=self.inside))

    def run_and_kill_a_node(self, *words):
        """The second node dies once it has finished a trial."""
        command = [*self.inside, *COMMAND, *words, self.option, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            while process.poll() is None and self._trials_of_the_second() < 2:
                time.sleep(0.02)
            self.tell("kill")
            return envmeter.report(json.loads(process.communicate()[0])["record"])

    def folders(self):
        """Those that envmeter's seats have made in the nodes' temporary folder."""
        return list(self._token.parents[1].glob("envmeter-*"))

    def tell(self, word):
        print(word, file=self.process.stdin, flush=True)
        (name,) = self._answer()
        self.second = name if word == "add" else None

    def _trials_of_the_second(self):
        return sum(p.read_text().count(self.second) for p in Path(".envmeter").glob("*.jsonl"))

    def _answer(self):
        return next(line for line in self.process.stdout if line.startswith("ready")).split()[1:]


@pytest.fixture(scope="module")
def head():
    cluster = TwoNodes()
    yield cluster
    cluster.process.communicate()


@pytest.fixture
def cluster(head, writable):
    if not head.second:
        head.tell("add")
    Path("walk.py").write_text(ENVIRONMENT)
    Path("helpers").mkdir()
    Path("helper.py").write_text(f"COST = 0.004; HELPERS = {str(Path.cwd())!r} + '/helpers'")
    Path("pay.txt").write_text("2")
    return head


def kill_once_it_has_a_trial(process):
    """Returns the processes that were its descendants."""
    deadline = time.monotonic() + 200
    try:
        while not any('"attempt"' in each.read_text() for each in Path().glob(".envmeter/*.jsonl")):
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return process.children(recursive=True)
    finally:
        process.kill()


def rewards(report):
    return [(each.case, each.metrics["reward"]) for each in report.tables["actions"]]


def test_sensitivity_on_two_nodes_of_which_one_dies_gives_the_local_rewards(cluster):
    words = ["sensitivity", "actions", "walk.py:Walk", "--trials=60", "--replay"]
    lost, there = cluster.second, cluster.run_and_kill_a_node(*words)
    here = saved(cli(*words, "--json"))
    assert rewards(there) == rewards(here)
    assert value(there, "effect", action="2") == pytest.approx(2)
    assert lost in message(there, "node-lost")
    assert [each["cpu"] for each in there.machine["nodes"].values()] == [here.machine["cpu"]] * 2
    assert there.exit_status == 0


@pytest.mark.exhaustive
def test_a_searched_policy_is_sent_to_the_nodes(cluster):
    Path("doors.py").write_text(f"{(ROOT / 'tests/envs/docking.py').read_text()}")
    words = ["sensitivity", "tasks", "doors.py:Doors", "--policy=auto", "--tasks=0", "--trials=8"]
    assert value(cluster.run(*words), "reward") == 10


def test_a_lost_node_costs_throughput_only_its_rounds(cluster):
    words = ["throughput", "walk.py:Walk", "--backend=ray", "--workers=2", "--duration=0.5"]
    report = cluster.run_and_kill_a_node(*words, "--rounds=3", "--timeout=5")
    trials = [t for t in store.read(report.record).of("timing") if t.case.backend == "ray"]
    assert len(trials[0].nodes) == 2
    assert trials[-1].failure.cause in ("lost", "unplaced")
    assert value(report, "steps_per_s", backend="ray") < 2 / 0.004
    assert {"node-lost", "few-rounds"} <= set(codes(report))


def test_a_request_that_cannot_be_placed_fails_with_needed_against_available(cluster):
    words = ["throughput", "walk.py:Walk", "--backend=ray", "--workers=2,5", "--timeout=5"]
    report = cluster.run(*words, "--rounds=1", "--duration=0.2")
    assert "needs 5 CPUs, and the cluster has 2 available" in row(report, workers=5).error
    assert row(report, workers=2).status == "ok"


def test_boost_takes_its_checkpoints_to_the_nodes_and_survives_the_loss_of_one(cluster):
    trainer = ["--trainer=envs.training:Arithmetic", "--trainer-arg=noise=1"]
    words = ["boost", "envs.training:PaysItsAction", *trainer, "--candidates=1x1,1x4"]
    words += ["--env-arg=ends=false", "--max-episode-steps=300", "--repeats=15"]
    there, here = cluster.run_and_kill_a_node(*words), saved(cli(*words, "--json"))
    assert "node-lost" in codes(there)
    assert [each.metrics["gain"] for each in there.tables["gains"]] == [
        each.metrics["gain"] for each in here.tables["gains"]
    ]


def test_a_case_that_fails_leaves_its_seats_fit_for_the_next(cluster):
    Path("link.py").symlink_to("walk.py")
    Path("level.txt").write_text("2")
    words = ["throughput", "link.py:Fussy", "--env-arg=level=level.txt", "--backend=ray"]
    report = cluster.run(*words, "--workers=2", "--envs=1,3", "--rounds=3", "--duration=0.1")
    assert "no room for a third" in row(report, backend="ray", envs=3).error
    assert row(report, backend="ray", envs=1).status == "ok"


def test_nothing_stays_on_the_nodes_of_a_cluster_when_envmeter_is_killed(cluster):
    words = ["sensitivity", "actions", "walk.py:WithHelper", "--trials=1000000", cluster.option]
    kill_once_it_has_a_trial(psutil.Popen([*cluster.inside, *COMMAND, *words]))
    helpers = [int(each.name) for each in Path("helpers").iterdir()]
    deadline = time.monotonic() + 60
    while left := [each for each in helpers if is_alive(each)] + cluster.folders():
        assert time.monotonic() < deadline, left
        time.sleep(0.2)
    assert len(helpers) > 1


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_cluster_that_is_down_is_named_at_once():
    done = cli(
        "sensitivity", "actions", "Taxi-v4", "--ray-address=127.0.0.1:9", under=LOOPBACK_ONLY
    )
    assert done.returncode == 2
    assert "No Ray cluster answers at 127.0.0.1:9" in done.stderr


def test_the_ray_that_envmeter_starts_addresses_only_loopback_and_leaves_nothing():
    trace = [
        "strace",
        "-fqq",
        "--seccomp-bpf",
        "-otrace",
        "-etrace=connect,sendto,sendmsg,sendmmsg",
    ]
    Path("home").mkdir()
    folder = tempfile.mkdtemp(dir="/tmp")  # Short enough for Ray's sockets.
    variables = os.environ | {"TMPDIR": folder, "HOME": str(Path("home").absolute())}
    words = ["throughput", "CartPole-v1", "--backend=ray", "--workers=1", "--rounds=2", "--json"]
    done = cli(*words, under=[*LOOPBACK_ONLY, *trace], env=variables)
    left = os.listdir(folder) + os.listdir("home")  # noqa: PTH208
    shutil.rmtree(folder)
    assert row(saved(done), backend="ray").status == "ok"

    found = re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', Path("trace").read_text())
    hosts = {ipaddress.ip_address(each.removeprefix("::ffff:")) for each in found}
    assert hosts, "the trace saw no connection at all"
    assert [each for each in hosts if not each.is_loopback] == []
    assert "htons(53)" not in Path("trace").read_text(), "a name was looked up"
    assert left == []


def test_nothing_of_a_local_ray_outlives_a_killed_envmeter():
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    words = ["sensitivity", "actions", "Taxi-v4", "--ray-address=local", "--trials=1000000"]
    command = [*LOOPBACK_ONLY, *COMMAND, *words]
    process = psutil.Popen(command, env=os.environ | {"TMPDIR": str(folder)})
    processes = kill_once_it_has_a_trial(process)
    alive = psutil.wait_procs(processes, timeout=20)[1]
    assert [each for each in alive if is_alive(each.pid)] == []
    folder.rmdir()
