"""Facts about this machine, for the record and for sizing a sweep."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

import envmeter
from envmeter.model import MEGABYTE, QUOTA, Machine
from envmeter.model.machine import THREAD_VARIABLES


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
    words = _output("nvidia-smi", *asked).partition("\n")[0].split(", ")
    named = zip(("gpu_memory_mb", "gpu_percent"), words, strict=False)
    return {name: float(word) for name, word in named if word.isdigit()}


def allowed_cpus() -> list[int]:
    """The CPUs in this process's affinity mask. Empty on macOS, which has no affinity."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def quota(root: Path) -> float:
    """The cores that this process's cgroups, of either version, allow; infinite if unlimited."""
    cores = [float("inf")]
    for folder in _cgroups(root, "cpu"):
        version_1 = [*_words(folder / "cpu.cfs_quota_us"), *_words(folder / "cpu.cfs_period_us")]
        words = _words(folder / "cpu.max") or version_1
        if len(words) == 2 and all(word.isdigit() for word in words):
            cores.append(int(words[0]) / int(words[1]))
    return min(cores)


def memory_limit(root: Path) -> float:
    names = ("memory.max", "memory.limit_in_bytes")
    words = [w for folder in _cgroups(root, "memory") for n in names for w in _words(folder / n)]
    return min((float(word) for word in words if word.isdigit()), default=float("inf"))


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """Yield our own cgroup and its ancestors, since a limit on any of them applies."""
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / each for each in (own, *own.parents))


def _words(file: Path) -> list[str]:
    try:
        return file.read_text().split()
    except OSError:
        return []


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
