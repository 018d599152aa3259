import sys
from types import SimpleNamespace

from isaaclab import IS_3, called


def _config(overrides):
    called("config", overrides=overrides)
    scene, sim = SimpleNamespace(num_envs=32), SimpleNamespace(device="cuda:0")
    return SimpleNamespace(scene=scene, sim=sim, seed=None, decimation=2), None


if IS_3:

    def resolve_task_config(task_name, agent_cfg_entry_point, play_mode=False, overrides=None):
        return _config(sys.argv[1:] if overrides is None else overrides)

else:
    from isaaclab.launcher import launch_simulation as launch_simulation

    def resolve_task_config(task_name, agent_cfg_entry_point):
        return _config(sys.argv[1:])
