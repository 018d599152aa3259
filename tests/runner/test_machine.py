import os
from dataclasses import replace

import pytest
from helpers import cli, strict_json

from envmeter.runner import machine, worker_settings
from envmeter.vector import limits


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


V1 = "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_"


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "150000 100000\n"}, 1.5),
        ({"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000\n"}, float("inf")),
        (
            {
                "proc/self/cgroup": "0::/pod/box\n",
                "sys/fs/cgroup/pod/cpu.max": "50000 100000",
                "sys/fs/cgroup/pod/box/cpu.max": "400000 100000",
            },
            0.5,
        ),
        (
            {
                "proc/self/cgroup": "3:cpu,cpuacct:/job",
                V1 + "quota_us": "150",
                V1 + "period_us": "100",
            },
            1.5,
        ),
        (
            {
                "proc/self/cgroup": "3:cpu,cpuacct:/job",
                V1 + "quota_us": "-1",
                V1 + "period_us": "100",
            },
            float("inf"),
        ),
        ({}, float("inf")),
    ],
)
def test_the_tightest_quota_of_either_cgroup_version_binds(tmp_path, files, cores):
    assert limits.quota(tree(tmp_path, files)) == cores


def test_a_quota_and_a_memory_limit_are_named_in_the_record(tmp_path):
    limits = {"sys/fs/cgroup/cpu.max": "50000 100000", "sys/fs/cgroup/memory.max": str(2**28)}
    found = machine.describe(tree(tmp_path, {"proc/self/cgroup": "0::/", **limits}))
    assert found == replace(found, usable_cores=0.5, core_limit="cgroup quota", memory_mb=256)


def test_an_affinity_of_one_core_is_named_as_the_limit():
    one = {min(os.sched_getaffinity(0))}
    words = ("throughput", "CartPole-v1", "--backend", "loop", "--rounds", 1, "--duration", 0.05)
    report = strict_json(
        cli(*words, "--json", preexec_fn=lambda: os.sched_setaffinity(0, one)).stdout
    )
    assert report["machine"]["usable_cores"] == 1
    assert "The affinity limits this process to 1 of" in report["findings"][-1]["message"]


@pytest.mark.parametrize(("cached_mb", "free_mb"), [(0, 148), (100, 248)])
def test_free_memory_is_what_the_container_has_left(tmp_path, cached_mb, free_mb):
    files = {
        "max": 2048 * 2**20,
        "current": 1900 * 2**20,
        "stat": f"inactive_file {cached_mb * 2**20}",
    }
    files = {f"sys/fs/cgroup/memory.{name}": str(text) for name, text in files.items()}
    found = machine.describe(tree(tmp_path, {"proc/self/cgroup": "0::/", **files}))
    assert (found.memory_mb, found.available_mb) == (2048, free_mb)


def test_a_jax_worker_does_not_claim_the_gpu_unless_the_user_says_so(monkeypatch):
    name = "XLA_PYTHON_CLIENT_PREALLOCATE"
    assert worker_settings.variables(None)[name] == "false"
    monkeypatch.setenv(name, "true")
    assert worker_settings.variables(None)[name] == "true"
