"""The cores that this process may use, by its affinity and its cgroups."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

ROOT = Path("/")


def usable_cores() -> int:
    """Return the number of processes that can run at once."""
    return math.ceil(min(len(allowed_cpus()) or os.cpu_count() or 1, quota(ROOT)))


def allowed_cpus() -> list[int]:
    """Return the CPUs in this process's affinity mask, or [] on macOS, which has no affinity."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def quota(root: Path) -> float:
    """Return the cores that this process's cgroups (v1 or v2) allow, or infinity if unlimited."""
    cores = [math.inf]
    for folder in cgroups(root, "cpu"):
        version_1 = [*words(folder / "cpu.cfs_quota_us"), *words(folder / "cpu.cfs_period_us")]
        limit = words(folder / "cpu.max") or version_1
        if len(limit) == 2 and all(word.isdigit() for word in limit):
            cores.append(int(limit[0]) / int(limit[1]))
    return min(cores)


def cgroups(root: Path, controller: str) -> Iterator[Path]:
    """Yield our own cgroup and its ancestors, since a limit on any of them applies."""
    for line in words(root / "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            leaf = Path(group.lstrip("/"))
            yield from (
                root / "sys/fs/cgroup" / controllers / level for level in (leaf, *leaf.parents)
            )


def words(file: Path) -> list[str]:
    """Return the words of a file, or [] if it cannot be read."""
    try:
        return file.read_text().split()
    except OSError:
        return []
