import os
from contextlib import contextmanager

from isaaclab import IS_3, called, calls


@contextmanager
def launch_simulation(cfg, launcher_args=None):
    assert "launch" not in calls, "one simulator a process"
    assert ("headless" in launcher_args) != IS_3, "only the older launcher has that argument"
    assert isinstance(launcher_args.get("visualizer", []), list)
    called("launch", after="config", **launcher_args)
    cfg.sim.device = launcher_args.get("device", "cuda:0")
    try:
        yield None
    finally:
        called("leave")
        os._exit(0)
