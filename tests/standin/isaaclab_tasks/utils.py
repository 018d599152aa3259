from types import SimpleNamespace

from isaaclab import called


def resolve_task_config(task_name, agent_cfg_entry_point, play_mode=False, overrides=None):
    assert overrides is not None, "this would parse sys.argv"
    called("config", overrides=overrides)
    scene, sim = SimpleNamespace(num_envs=32), SimpleNamespace(device="cuda:0")
    return SimpleNamespace(scene=scene, sim=sim, seed=None, decimation=2), None
