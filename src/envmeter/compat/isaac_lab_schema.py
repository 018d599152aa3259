"""Builds the typed bundle that Isaac Lab 3.0 calls `schema`."""

from datetime import datetime

from envmeter.compat.isaac_lab_times import PHASES, Times, task_name, top_n
from envmeter.model import Json, Report

# The schema's name for a package -> the module's.
_VERSIONS = {
    **{name: name for name in ("isaaclab", "isaacsim", "kit", "newton", "warp", "torch", "numpy")},
    **{name: name for name in ("rsl_rl", "rl_games", "skrl", "mujoco", "ovrtx", "ovphysx")},
    **{f"isaaclab_{name}": f"isaaclab_{name}" for name in ("newton", "physx", "ov", "tasks", "rl")},
    **{name: name for name in ("cuda_bindings", "usd_core", "usd_exchange", "isaaclab_release")},
    "mjwarp": "mujoco_warp",
    "sb3": "stable_baselines3",
}


def schema(report: Report, times: Times) -> dict[str, Json]:
    """Build schema 1.4, in seconds. Unknown values, such as the physics backend, are null."""
    settings, machine = report.settings, report.machine
    start = datetime.fromisoformat(report.started)
    seconds = sum(times.phases.values())
    end = datetime.fromtimestamp(start.timestamp() + seconds, start.tzinfo)
    presets = [
        preset for preset in str(settings["env_arg"].get("presets", "")).split(",") if preset
    ]
    task = task_name(report)
    run = {
        "run_id": f"runtime_envmeter_{task}_{start:%Y%m%dT%H%M%S}_seed{settings['seed']}",
        "framework": None,
        "config": {"physics_backend": None, "rendering_backend": None, "presets": presets},
        "task": task,
        "seed": settings["seed"],
        "start_time_utc": start.isoformat(),
        "end_time_utc": end.isoformat(),
        "duration_s": seconds,
        "status": "completed" if times.phases.keys() == PHASES.keys() else "crashed",
        "num_envs": next((row.case["envs"] for row in report.tables["resources"]), None),
        "max_iterations": None,
    }
    versions = {name: machine["packages"].get(module) for name, module in _VERSIONS.items()}
    commit, dirty = machine["git_commit"], bool(machine["git_dirty"])
    versions |= {"git_commit": commit, "git_branch": None, "git_dirty": dirty}
    gpus = [{"name": gpu, "mem_gb": None, "compute_cap": None} for gpu in machine["gpus"]]
    hardware = {
        "hostname": None,
        "gpu_devices": gpus,
        "cpu_name": machine["cpu"],
        "cpu_count": machine["physical_cores"],
        "ram_gb": round(machine["memory_mb"] / 1024, 2),
    }
    phases = {}
    for name, wall_s in times.phases.items():
        top = [
            {"name": label, "own_time_s": own_s, "cum_time_s": cumulative_s, "calls": calls}
            for label, (own_s, cumulative_s, calls) in times.functions[name].items()
        ]
        phases[name] = {"total_time_s": wall_s, "top_functions": top}
    return {
        "run": run,
        "versions": versions,
        "hardware": hardware,
        "phases": phases,
        "config": {"top_n": top_n(report), "whitelist": settings["whitelist"]},
        "extra": {f"env_creation.{name}_s": part_s for name, part_s in times.parts.items()},
        "schema_version": "1.4",
    }
