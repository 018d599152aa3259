"""Reads workers' CPU and memory use from outside, so that they need no library for it."""

import os
import sys
import time
from contextlib import suppress

import psutil

from envmeter.model import MEGABYTE, Machine, Usage
from envmeter.runner import gpus
from envmeter.runner.local_worker import LocalWorker

# A thread counts as busy if it ran for this share of the time that the busiest one did.
BUSY_SHARE = 0.25


class Meter:
    """Measures the workers' CPU use from its construction until `read`."""

    def __init__(self, workers: list[LocalWorker]) -> None:
        self._workers = workers
        self._before = self._read_clocks()

    def read(self) -> Usage:
        all_s, lead_s, by_thread = self._read_clocks()
        all_before, lead_before, before = self._before
        thread_s = {key: now - before.get(key, 0.0) for key, now in by_thread.items()}
        # The minimum is above one tick of the kernel.
        busy_threshold_s = max(BUSY_SHARE * max(thread_s.values(), default=0.0), 0.015)
        busy_pids = [pid for (pid, _), seconds in thread_s.items() if seconds >= busy_threshold_s]
        return Usage(
            cpu_s=max(all_s - all_before, 0.0),
            lead_cpu_s=max(lead_s - lead_before, 0.0),
            busy_threads=len(busy_pids),
            busy_processes=len(set(busy_pids)),
        )

    def _read_clocks(self) -> tuple[float, float, dict[tuple[int, int], float]]:
        """Return the CPU seconds of all processes, of the workers alone, and of each thread."""
        worker_pids = {worker.pid for worker in self._workers}
        all_s, lead_s, by_thread = 0.0, 0.0, {}
        for process in (member for worker in self._workers for member in worker.processes()):
            with suppress(psutil.Error):
                process_s, times = cpu_seconds(process), process.cpu_times()
                # A child that has ended is counted by the process that waited for it.
                all_s += process_s + times.children_user + times.children_system
                lead_s += process_s if process.pid in worker_pids else 0.0
                for thread in process.threads():
                    by_thread[process.pid, thread.id] = thread.user_time + thread.system_time
        return all_s, lead_s, by_thread


def cpu_seconds(process: psutil.Process) -> float:
    with suppress(psutil.Error, OSError):
        if sys.platform == "linux":  # The process's CPU clock, since psutil's ticks are 10 ms.
            return time.clock_gettime((~process.pid << 3) | 2)
        return sum(process.cpu_times()[:2])
    return 0.0


def memory_mb(workers: list[LocalWorker]) -> float:
    """Return the first process's RSS plus the others' USS, so that shared pages count once."""
    processes = [process for worker in workers for process in worker.processes()]
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            first = process is processes[0]
            total += _rss_bytes(process, workers[0].forked) if first else _uss_bytes(process)
    return total / MEGABYTE


def own_memory_mb(worker: LocalWorker) -> float:
    """Return the memory that one more such worker would add, without its child processes."""
    with suppress(psutil.Error):
        return _uss_bytes(psutil.Process(worker.pid)) / MEGABYTE
    return 0.0


def gpu_mb(worker: LocalWorker, machine: Machine) -> float:
    if not machine.gpus:
        return 0.0
    return gpus.held_mb([process.pid for process in worker.processes()], machine.gpu_free_mb)


def resources(worker: LocalWorker, machine: Machine) -> dict[str, float]:
    """Return the worker's memory, CPU and GPU use since its launch, named as dashboards expect."""
    figures = {}
    if machine.gpus and (busy := gpus.percent_busy()) is not None:
        figures = {"gpu_memory_mb": gpu_mb(worker, machine), "gpu_percent": busy}
    with suppress(psutil.Error):
        process = psutil.Process(worker.pid)
        memory = process.memory_info()
        sizes = {"rss_mb": memory.rss, "vms_mb": memory.vms, "uss_mb": _uss_bytes(process)}
        figures |= {name: size / MEGABYTE for name, size in sizes.items()}
        figures["cpu_percent"] = (
            100 * cpu_seconds(process) / (time.perf_counter() - worker.launched)
        )
    return figures


def pin(worker: LocalWorker, cpu: int) -> None:
    """Set the CPU affinity of every thread of the worker and its children to this one CPU."""
    for process in worker.processes():
        with suppress(psutil.Error, OSError):
            for thread in process.threads():
                os.sched_setaffinity(thread.id, {cpu})


def _rss_bytes(process: psutil.Process, forked: bool) -> int:
    """Return a process's resident memory (RSS).

    A fork maps a library's pages only as it touches them, so its parent's shared pages are counted.
    """
    memory = process.memory_info()
    parent = process.parent() if forked else None
    return int(memory.rss + (max(parent.memory_info().shared - memory.shared, 0) if parent else 0))


def _uss_bytes(process: psutil.Process) -> int:
    """Return the memory that a process shares with no other (USS)."""
    try:
        return int(process.memory_full_info().uss)
    except psutil.AccessDenied:  # macOS shows this to root alone.
        return int(process.memory_info().rss)
