"""Facts about this machine, for the record and for sizing a sweep."""

import math
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

import psutil

import envmeter
from envmeter.model import MEGABYTE, QUOTA, Machine
from envmeter.model.machine import THREAD_VARIABLES
from envmeter.runner import gpus
from envmeter.runner.programs import output_of
from envmeter.vector.limits import allowed_cpus, cgroups, quota, words

# For each version of cgroups: the limit, the use, and the counter of unused file pages.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
_READ_ONLY = (
    *("--no-optional-locks", "-c", "core.fsmonitor=false"),
    *("-c", "filter.lfs.process=", "-c", "filter.lfs.clean=", "-c", "filter.lfs.required=false"),
)
"""Git options that keep `git status` from writing to the index, starting a daemon, or filling the
store of Git LFS."""


def describe(root: Path = Path("/")) -> Machine:
    """Describe this machine. `root` is where to look for `/proc` and `/sys`."""
    logical = os.cpu_count() or 1
    limits = {None: float(logical), "affinity": len(allowed_cpus()) or logical, QUOTA: quota(root)}
    tightest = min(limits, key=lambda name: limits[name])
    ceiling, _ = _cgroup_memory(root)
    commit = output_of("git", "rev-parse", "HEAD")
    changes = commit and output_of("git", *_READ_ONLY, "status", "--porcelain", "-uno")
    variables = {name: os.environ[name] for name in THREAD_VARIABLES if name in os.environ}
    return Machine(
        system=platform.platform(),
        cpu=_cpu_name(),
        logical_cores=logical,
        physical_cores=psutil.cpu_count(logical=False),
        usable_cores=float(limits[tightest]),
        core_limit=tightest,
        memory_mb=round(min(psutil.virtual_memory().total, ceiling) / MEGABYTE),
        available_mb=available_mb(root),
        gpus=gpus.names(),
        gpu_free_mb=gpus.free_mb(),
        load=round(os.getloadavg()[0], 2),
        thread_variables=variables,
        writes_bytecode=not sys.dont_write_bytecode,
        python=platform.python_version(),
        envmeter=envmeter.__version__,
        git_commit=commit or None,
        git_dirty=bool(changes) if commit else None,
    )


def available_mb(root: Path = Path("/")) -> int:
    _, room = _cgroup_memory(root)
    return round(min(psutil.virtual_memory().available, room) / MEGABYTE)


def _cgroup_memory(root: Path) -> tuple[float, float]:
    """Return the tightest limit of this process's cgroups, and the least room under any of them."""
    ceiling = room = math.inf
    for folder in cgroups(root, "memory"):
        statistics = words(folder / "memory.stat")
        counters = dict(zip(statistics[::2], statistics[1::2], strict=False))
        for limit_file, usage_file, cache in _MEMORY_FILES:
            if (limit := _first_integer(words(folder / limit_file))) is not None:
                # The kernel drops unused file pages before it runs out.
                with_cache = _first_integer(words(folder / usage_file)) or 0
                used = with_cache - int(counters.get(cache, 0))
                ceiling, room = min(ceiling, limit), min(room, max(limit - max(used, 0), 0))
    return ceiling, room


def _first_integer(file_words: list[str]) -> int | None:
    return int(file_words[0]) if file_words and file_words[0].isdigit() else None


def _cpu_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return output_of("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()
