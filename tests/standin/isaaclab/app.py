import os
from contextlib import contextmanager

from isaaclab import called, calls


@contextmanager
def launch_simulation(cfg, launcher_args=None):
    assert "launch" not in calls, "one simulator a process"
    called("launch", after="config", **launcher_args)
    cfg.sim.device = launcher_args.get("device", "cuda:0")
    try:
        yield None
    finally:
        called("leave")
        os._exit(0)
