"""Exports a `startup` report in the formats of Isaac Lab's start-up benchmark."""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from envmeter.model import Json, Record, Report, Row
from envmeter.options import Destination
from envmeter.options.types import ISAAC_FORMATS
from envmeter.studies.startup.options import Options
from envmeter.views.spec import Export
from envmeter.views.text import one_line

WORKFLOW = "benchmark_startup"

# Isaac Lab's phases, in the order of its files -> the envmeter phases that each covers.
_PHASES = {
    "app_launch": ["app_launch"],
    "python_imports": ["python_imports"],
    "task_config": ["task_config"],
    "env_creation": ["env_creation", "first_reset"],
    "first_step": ["first_step"],
}
_SUB_TIMES = {"scene_creation": "Scene Creation Time", "simulation_start": "Simulation Start Time"}
_RESOURCES = {
    "cpu_percent": ("CPU Utilization", 1, "%"),
    "rss_mb": ("System Memory RSS", 1024, "GB"),
    "vms_mb": ("System Memory VMS", 1024, "GB"),
    "uss_mb": ("System Memory USS", 1024, "GB"),
    "gpu_memory_mb": ("GPU Memory Used", 1024, "GB"),
    "gpu_percent": ("GPU Utilization", 1, "%"),
}
# The schema's name for a package -> the module's.
_SCHEMA_VERSIONS = {
    **{name: name for name in ("isaaclab", "isaacsim", "kit", "newton", "warp", "torch", "numpy")},
    **{name: name for name in ("rsl_rl", "rl_games", "skrl")},
    "mjwarp": "mujoco_warp",
    "sb3": "stable_baselines3",
}


@dataclass
class Phase:
    name: str
    measurements: dict[str, tuple[float, str]] = field(default_factory=dict)
    facts: dict[str, Json] = field(default_factory=dict)

    @property
    def metadata(self) -> dict[str, Json]:
        known = {key: value for key, value in self.facts.items() if value is not None}
        return {"phase": self.name, "workflow_name": WORKFLOW, **known}


def export(record: Record, report: Report, to: Destination) -> Export:
    kinds = dict.fromkeys(ISAAC_FORMATS[name] for name in (to.format or "omniperf").split(","))
    files: dict[Path, str] = {}
    for kind in kinds:
        files |= _files(report, kind, to.folder, f"_{kind}" if len(kinds) > 1 else "")
    return Export("Isaac Lab's format", files, _summary(report) if "summary" in kinds else "")


def _files(report: Report, kind: str, folder: Path, suffix: str) -> dict[Path, str]:
    stamp = datetime.fromisoformat(report.started).astimezone().strftime("%Y-%m-%d_%H-%M-%S")
    stem = f"{WORKFLOW}_{re.sub(r'[^A-Za-z0-9_.-]', '_', _task(report))[-120:]}_{stamp}{suffix}"
    while any(folder.glob(f"{stem}.json")) or any(folder.glob(f"{stem}_runtime.json")):
        stem += "_"
    phases = _phases(report)
    contents: dict[str, Json]
    if kind == "osmo":
        contents = {f"{stem}_{phase.name}": _flat(phase) for phase in phases}
    elif kind == "omniperf":
        contents = {stem: {phase.name: _flat(phase) for phase in phases}}
    else:
        contents = {stem: _schema(report) if kind == "schema" else [*map(_detailed, phases)]}
    texts = {name: json.dumps(content, indent=4) + "\n" for name, content in contents.items()}
    return {folder / f"{name}.json": text for name, text in texts.items()}


def _summary(report: Report) -> str:
    lines = []
    for phase in _phases(report):
        values = [f"{name}: {value} {unit}" for name, (value, unit) in phase.measurements.items()]
        values += [f"{name}: {value}" for name, value in phase.facts.items() if value is not None]
        lines += [f"Phase: {phase.name}", *(one_line(f"  {entry}") for entry in values)]
    width = max(map(len, lines))
    edge = f"+{'-' * (width + 2)}+"
    return "\n".join([edge, *(f"| {line:<{width}} |" for line in lines), edge])


def _task(report: Report) -> str:
    return str(report.settings["target"]).removeprefix("isaaclab:")


def _top_n(report: Report) -> int:
    return Options.from_settings(report.settings).most_functions


def _value(row: Row, metric: str) -> float:
    return (row.metrics[metric].value or 0.0) if metric in row.metrics else 0.0


def _phase_times(report: Report) -> dict[str, tuple[float, dict[str, list[float]]]]:
    """Map each phase to its ms, and to its functions' own ms, cumulative ms and calls.

    A phase that the target does not have took no time; one that failed is left out.
    """
    last = (report.settings["envs"] or [None])[-1]
    rows = {r.case["phase"]: r for r in report.tables["phases"] if r.case.get("envs") == last}
    times = {}
    for name, envmeter_phases in _PHASES.items():
        absent = name in ("app_launch", "task_config") and name not in rows
        succeeded = all(phase in rows and rows[phase].status == "ok" for phase in envmeter_phases)
        if not (succeeded or (absent and "env_creation" in rows)):
            continue
        functions: dict[str, list[float]] = {}
        for row in (
            candidate
            for candidate in report.tables["functions"]
            if candidate.case["phase"] in envmeter_phases
        ):
            sums = functions.setdefault(row.case["function"], [0.0, 0.0, 0.0])
            for at, metric in enumerate(("own_ms", "cumulative_ms", "calls")):
                sums[at] += _value(row, metric)
        ranked = sorted(functions.items(), key=lambda item: -item[1][0])
        most = None if name in report.settings["patterns"] else _top_n(report)
        wall_ms = sum(_value(rows[phase], "wall_ms") for phase in envmeter_phases if phase in rows)
        times[name] = wall_ms, dict(ranked[:most])
    if "env_creation" in times:  # Isaac Lab counts the imports inside `make` as creation.
        hidden_ms = _value(rows["env_creation"], "hidden_imports_ms")
        for name, change in (("env_creation", hidden_ms), ("python_imports", -hidden_ms)):
            times[name] = max(times[name][0] + change, 0.0), times[name][1]
    return times


def _sub_timings(report: Report) -> dict[str, float]:
    return {row.case["name"]: _value(row, "wall_ms") for row in report.tables["sub_timings"]}


def _phases(report: Report) -> list[Phase]:
    settings, machine = report.settings, report.machine
    info = {
        "timestamp": report.started,
        "task": _task(report),
        "seed": settings["seed"],
        "num_envs": (settings["envs"] or [None])[-1],
        "top_n": _top_n(report),
        "presets": settings["env_arg"].get("presets"),
    }
    phases = [Phase("benchmark_info", facts=info)]
    for name, (wall_ms, functions) in _phase_times(report).items():
        times = {"Wall Clock Time": wall_ms}
        if name == "env_creation":
            times |= {_SUB_TIMES.get(key, key): ms for key, ms in _sub_timings(report).items()}
        for label, (own_ms, cumulative_ms, _) in functions.items():
            times |= {label: own_ms, f"{label} (cumtime)": cumulative_ms}
        phases.append(Phase(name, {key: (round(float(ms), 2), "ms") for key, ms in times.items()}))

    runtime = {
        name: (round(_value(row, metric) / scale, 2), unit)
        for row in report.tables["resources"]
        for metric, (name, scale, unit) in _RESOURCES.items()
        if metric in row.metrics
    }
    hardware = {
        "cpu_name": machine["cpu"],
        "physical_cores": machine["physical_cores"],
        "total_ram_gb": round(machine["memory_mb"] / 1024, 2),
        "gpu_device_count": len(machine["gpus"]) or None,
        "cuda_version": machine["packages"].get("cuda"),
    }
    versions = {f"{name}_version": version for name, version in machine["packages"].items()}
    others = [Phase("hardware_info", facts=hardware), Phase("version_info", facts=versions)]
    return [*phases, Phase("runtime", runtime), *others]


def _flat(phase: Phase) -> dict[str, Json]:
    return phase.metadata | {name: value for name, (value, _) in phase.measurements.items()}


def _detailed(phase: Phase) -> dict[str, Json]:
    prefix = f"{WORKFLOW} {phase.name} "
    kinds = {int: "int", float: "float", dict: "dict"}
    return {
        "phase_name": phase.name,
        "measurements": [
            {"name": prefix + name, "value": value, "unit": unit, "type": "single"}
            for name, (value, unit) in phase.measurements.items()
        ],
        "metadata": [
            {"name": prefix + name, "data": data, "type": kinds.get(type(data), "string")}
            for name, data in phase.metadata.items()
        ],
    }


def _schema_function(name: str, own_ms: float, cumulative_ms: float, calls: float) -> Json:
    times = {"own_time_s": own_ms / 1000, "cum_time_s": cumulative_ms / 1000}
    return {"name": name, **times, "calls": int(calls)}


def _schema(report: Report) -> dict[str, Json]:
    """Build schema 1.4, in seconds. Unknown values, such as the physics backend, are null."""
    settings, machine, phase_times = report.settings, report.machine, _phase_times(report)
    start = datetime.fromisoformat(report.started)
    seconds = sum(wall_ms for wall_ms, _ in phase_times.values()) / 1000
    end = datetime.fromtimestamp(start.timestamp() + seconds, start.tzinfo)
    presets = [
        preset for preset in str(settings["env_arg"].get("presets", "")).split(",") if preset
    ]
    run = {
        "run_id": f"runtime_envmeter_{_task(report)}_{start:%Y%m%dT%H%M%S}_seed{settings['seed']}",
        "framework": None,
        "config": {"physics_backend": None, "rendering_backend": None, "presets": presets},
        "task": _task(report),
        "seed": settings["seed"],
        "start_time_utc": start.isoformat(),
        "end_time_utc": end.isoformat(),
        "duration_s": seconds,
        "status": "completed" if len(phase_times) == len(_PHASES) else "crashed",
        "num_envs": next((row.case["envs"] for row in report.tables["resources"]), None),
        "max_iterations": None,
    }
    versions = {name: machine["packages"].get(module) for name, module in _SCHEMA_VERSIONS.items()}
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
    for name, (wall_ms, functions) in phase_times.items():
        top = [_schema_function(label, *numbers) for label, numbers in functions.items()]
        phases[name] = {"total_time_s": wall_ms / 1000, "top_functions": top}
    return {
        "run": run,
        "versions": versions,
        "hardware": hardware,
        "phases": phases,
        "config": {"top_n": _top_n(report), "whitelist": settings["whitelist"]},
        "extra": {f"env_creation.{name}_s": ms / 1000 for name, ms in _sub_timings(report).items()},
        "schema_version": "1.4",
    }
