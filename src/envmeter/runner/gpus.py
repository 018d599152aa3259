"""Asks `nvidia-smi` about the GPUs that workers can see, and about what a worker holds on them."""

import os
from collections.abc import Sequence
from pathlib import Path

from envmeter.runner.programs import output_of


def names() -> tuple[str, ...]:
    return tuple(_query("--query-gpu=name"))


def free_mb() -> float | None:
    """Return the free memory of the first GPU that workers can see, if there is one."""
    return _of_first_visible("memory.free")


def percent_busy() -> float | None:
    """Return the utilisation of the first GPU that workers can see, by all processes."""
    return _of_first_visible("utilization.gpu")


def held_mb(pids: Sequence[int], free_before_mb: float | None) -> float:
    """Return the GPU memory of some processes, and not that of their neighbours.

    In a container the driver may list them under the host's ids. If they have the driver open but
    are not listed, the fall of the free memory is all that there is to go by.
    """
    lines = (line.partition(", ") for line in _query("--query-compute-apps=pid,used_memory"))
    sizes = [size for pid, _, size in lines if pid in map(str, pids)]
    if sizes and all(map(str.isdigit, sizes)):
        return sum(map(float, sizes))
    if free_before_mb is None or not (sizes or any(map(_has_driver_open, pids))):
        return 0.0
    return max(free_before_mb - (free_mb() or free_before_mb), 0.0)


def _has_driver_open(pid: int) -> bool:
    files = Path(f"/proc/{pid}/fd").glob("*")
    return any(os.path.realpath(file).startswith("/dev/nvidia-uvm") for file in files)


def _of_first_visible(field: str) -> float | None:
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0].strip()
    answer = "".join(_query(f"--id={first}", f"--query-gpu={field}")) if first else ""
    return float(answer) if answer.isdigit() else None


def _query(*arguments: str) -> list[str]:
    return output_of("nvidia-smi", *arguments, "--format=csv,noheader,nounits").splitlines()
