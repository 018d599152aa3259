"""Facts about this machine, for the record and for sizing a sweep."""

import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

import envmeter
from envmeter.model import MEGABYTE, QUOTA, Machine
from envmeter.model.machine import THREAD_VARIABLES
from envmeter.vector.limits import allowed_cpus, cgroups, quota, words


def describe(root: Path = Path("/")) -> Machine:
    logical = os.cpu_count() or 1
    limits = {None: float(logical), "affinity": len(allowed_cpus()) or logical, QUOTA: quota(root)}
    binding = min(limits, key=lambda name: limits[name])
    memory, ceiling = psutil.virtual_memory(), memory_limit(root)
    commit = _output("git", "rev-parse", "HEAD")
    changes = commit and _output("git", "--no-optional-locks", "status", "--porcelain", "-uno")
    variables = {name: os.environ[name] for name in THREAD_VARIABLES if name in os.environ}
    return Machine(
        system=platform.platform(),
        cpu=_cpu_name(),
        logical_cores=logical,
        physical_cores=psutil.cpu_count(logical=False),
        usable_cores=float(limits[binding]),
        core_limit=binding,
        memory_mb=round(min(memory.total, ceiling) / MEGABYTE),
        available_mb=round(min(memory.available, ceiling) / MEGABYTE),
        gpus=tuple(_output("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").splitlines()),
        load=round(os.getloadavg()[0], 2),
        thread_variables=variables,
        writes_bytecode=not sys.dont_write_bytecode,
        python=platform.python_version(),
        envmeter=envmeter.__version__,
        git_commit=commit or None,
        git_dirty=bool(changes) if commit else None,
    )


def gpu_use() -> dict[str, float]:
    """The memory use and utilisation of the first GPU, over all processes."""
    asked = ("--query-gpu=memory.used,utilization.gpu", "--format=csv,noheader,nounits")
    figures = _output("nvidia-smi", *asked).partition("\n")[0].split(", ")
    named = zip(("gpu_memory_mb", "gpu_percent"), figures, strict=False)
    return {name: float(word) for name, word in named if word.isdigit()}


def memory_limit(root: Path) -> float:
    names = ("memory.max", "memory.limit_in_bytes")
    found = [w for folder in cgroups(root, "memory") for n in names for w in words(folder / n)]
    return min((float(word) for word in found if word.isdigit()), default=float("inf"))


def _cpu_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return _output("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()


def _output(*command: str) -> str:
    """What a helper program prints, or nothing if it is missing or fails."""
    if shutil.which(command[0]):
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(command, capture_output=True, check=True, timeout=5)
            return done.stdout.decode(errors="replace").strip()
    return ""
