"""A Ray cluster on loopback. A line `add` or `kill` on standard input acts on its second node."""

import os
import sys
import tempfile

from envmeter.model.machine import LOCAL_RAY
from envmeter.model.paths import SCRATCH
from envmeter.worker import ray_start as library

with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    os.environ.update({SCRATCH: folder, "TMPDIR": folder, "PYTHONPATH": ""})
    library.load(LOCAL_RAY)
    os.environ.update(RAY_TMPDIR=folder, RAY_health_check_period_ms="500", ON_A_NODE="1")
    os.chdir(folder)
    from ray.cluster_utils import Cluster

    with library._private_home():
        size = {"num_cpus": 1, "resources": {"TPU": 0}, "object_store_memory": 10**8}
        cluster = Cluster(True, head_node_args=size | {"include_dashboard": False})
        print("ready", cluster.address, os.environ["RAY_AUTH_TOKEN_PATH"], flush=True)
        for line in sys.stdin:
            if line.strip() == "add":
                second = cluster.add_node(**size)
            else:
                cluster.remove_node(second, allow_graceful=False)
            print("ready", second.node_id[:8], flush=True)
        cluster.shutdown()
