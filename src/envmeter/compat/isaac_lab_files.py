"""Exports a `startup` report in the formats of Isaac Lab's start-up benchmark."""

import json
import re
import zlib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from envmeter.compat.isaac_lab_schema import schema
from envmeter.compat.isaac_lab_times import Times, task_name, times_of, top_n, value
from envmeter.model import Json, Record, Report
from envmeter.options import Destination
from envmeter.options.types import ISAAC_3, ISAAC_FORMATS
from envmeter.views.spec import Export
from envmeter.views.text import one_line

WORKFLOW = "benchmark_startup"

_SUB_TIMES = {"scene_creation": "Scene Creation Time", "simulation_start": "Simulation Start Time"}
_RESOURCES = {
    "cpu_percent": ("CPU Utilization", 1, "%"),
    "rss_mb": ("System Memory RSS", 1024, "GB"),
    "vms_mb": ("System Memory VMS", 1024, "GB"),
    "uss_mb": ("System Memory USS", 1024, "GB"),
    "gpu_memory_mb": ("GPU Memory Used", 1024, "GB"),
    "gpu_percent": ("GPU Utilization", 1, "%"),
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
    names = dict.fromkeys(ISAAC_FORMATS[name] for name in (to.format or "omniperf").split(","))
    files: dict[Path, str] = {}
    summary = ""
    for name in names:
        kind, is_3 = name.removesuffix(ISAAC_3), name.endswith(ISAAC_3)
        times = times_of(record, report, is_3=is_3)
        phases = _phases(report, times, is_3=is_3)
        stem = _stem(report, is_3=is_3) + (f"_{kind}" if len(names) > 1 else "")
        while any(to.folder.glob(f"{stem}.json")) or any(to.folder.glob(f"{stem}_runtime.json")):
            stem += "_"
        contents: dict[str, Json]
        if kind == "osmo":
            contents = {f"{stem}_{phase.name}": _flat(phase) for phase in phases}
        elif kind == "omniperf":
            contents = {stem: {phase.name: _flat(phase) for phase in phases}}
        else:
            contents = {
                stem: schema(report, times) if kind == "schema" else [*map(_detailed, phases)]
            }
        for file, content in contents.items():
            files[to.folder / f"{file}.json"] = json.dumps(content, indent=4) + "\n"
        summary = _summary(phases) if kind == "summary" else summary
    return Export("Isaac Lab's format", files, summary)


def _stem(report: Report, *, is_3: bool) -> str:
    """3.0 adds microseconds and eight hexadecimal digits, which tell parallel runs apart."""
    started = datetime.fromisoformat(report.started).astimezone()
    task = re.sub(r"[^A-Za-z0-9_.-]", "_", task_name(report))[-120:]
    stem = f"{WORKFLOW}_{task}_{started:%Y-%m-%d_%H-%M-%S}"
    return f"{stem}-{started:%f}_{zlib.crc32(str(report.record).encode()):08x}" if is_3 else stem


def _summary(phases: list[Phase]) -> str:
    lines = []
    for phase in phases:
        values = [f"{name}: {value} {unit}" for name, (value, unit) in phase.measurements.items()]
        values += [f"{name}: {value}" for name, value in phase.facts.items() if value is not None]
        lines += [f"Phase: {phase.name}", *(one_line(f"  {entry}") for entry in values)]
    width = max(map(len, lines))
    edge = f"+{'-' * (width + 2)}+"
    return "\n".join([edge, *(f"| {line:<{width}} |" for line in lines), edge])


def _phases(report: Report, times: Times, *, is_3: bool) -> list[Phase]:
    settings, machine = report.settings, report.machine
    info = {
        "timestamp": report.started,
        "task": task_name(report),
        "seed": settings["seed"],
        "num_envs": (settings["envs"] or [None])[-1],
        "top_n": top_n(report),
    }
    if is_3:
        info["world_size"] = 1
        timed = [_in_seconds(name, times) for name in times.phases]
    else:
        info["presets"] = settings["env_arg"].get("presets")
        names = sorted(times.phases, key=lambda name: name != "app_launch")
        timed = [_in_milliseconds(name, times) for name in names]
    hardware = {
        "cpu_name": machine["cpu"],
        "physical_cores": machine["physical_cores"],
        "total_ram_gb": round(machine["memory_mb"] / 1024, 2),
        "gpu_device_count": len(machine["gpus"]) or None,
        "cuda_version": machine["packages"].get("cuda"),
    }
    versions = {f"{name}_version": version for name, version in machine["packages"].items()}
    others = [Phase("hardware_info", facts=hardware), Phase("version_info", facts=versions)]
    return [Phase("benchmark_info", facts=info), *timed, _runtime(report, is_3=is_3), *others]


def _in_seconds(name: str, times: Times) -> Phase:
    phase = Phase(name, {"Wall Clock Time": (times.phases[name], "s")})
    for label, function in times.functions[name].items():
        phase.measurements[f"{label} Own Time"] = function.own_s, "s"
        phase.measurements[f"{label} Cumulative Time"] = function.cumulative_s, "s"
        phase.measurements[f"{label} Calls"] = function.calls, "count"
    return phase


def _in_milliseconds(name: str, times: Times) -> Phase:
    seconds = {"Wall Clock Time": times.phases[name]}
    if name == "env_creation":
        seconds |= {_SUB_TIMES.get(part, part): part_s for part, part_s in times.parts.items()}
    for label, function in times.functions[name].items():
        seconds |= {label: function.own_s, f"{label} (cumtime)": function.cumulative_s}
    return Phase(name, {key: (round(1000 * taken_s, 2), "ms") for key, taken_s in seconds.items()})


def _runtime(report: Report, *, is_3: bool) -> Phase:
    """3.0 samples each resource once, and gives the statistics of that one sample."""
    phase = Phase("runtime")
    for row in report.tables["resources"]:
        for metric, (name, scale, unit) in _RESOURCES.items():
            if metric in row.metrics:
                phase.measurements[name] = round(value(row, metric) / scale, 2), unit
            if metric in row.metrics and is_3:
                phase.measurements[f"{name} std"] = 0.0, unit
                if unit == "GB":
                    phase.measurements[f"{name} peak"] = phase.measurements[name]
                phase.measurements[f"{name} n"] = 1, ""
    return phase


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
