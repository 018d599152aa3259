"""Reads workers' CPU and memory use from outside, so that they need no library for it."""

import os
import sys
import time
from contextlib import suppress

import psutil

from envmeter.model import MEGABYTE, Usage
from envmeter.runner import machine
from envmeter.runner.local_worker import LocalWorker

# A thread counts as busy if it ran for this share of the time that the busiest one did.
BUSY_SHARE = 0.25


class Meter:
    """Measures the workers' CPU use from its construction until `read`."""

    def __init__(self, workers: list[LocalWorker]) -> None:
        self._leads = {worker.pid for worker in workers}
        self._processes = [process for worker in workers for process in worker.processes()]
        self._before = {process.pid: cpu_seconds(process) for process in self._processes}
        self._threads_before = self._thread_seconds()

    def read(self) -> Usage:
        spent = {p.pid: max(cpu_seconds(p) - self._before[p.pid], 0.0) for p in self._processes}
        before = self._threads_before
        threads = [now - before.get(key, 0.0) for key, now in self._thread_seconds().items()]
        least = max(BUSY_SHARE * max(threads, default=0.0), 0.015)  # Above one tick of the kernel.
        lead_cpu_s = sum(spent.get(pid, 0.0) for pid in self._leads)
        busy = sum(each >= least for each in threads)
        return Usage(cpu_s=sum(spent.values()), lead_cpu_s=lead_cpu_s, busy_threads=busy)

    def _thread_seconds(self) -> dict[tuple[int, int], float]:
        seconds = {}
        for process in self._processes:
            with suppress(psutil.Error):
                for thread in process.threads():
                    seconds[process.pid, thread.id] = thread.user_time + thread.system_time
        return seconds


def cpu_seconds(process: psutil.Process) -> float:
    with suppress(psutil.Error, OSError):
        if sys.platform == "linux":  # The process's CPU clock, since psutil's ticks are 10 ms.
            return time.clock_gettime((~process.pid << 3) | 2)
        return sum(process.cpu_times()[:2])
    return 0.0


def memory_mb(workers: list[LocalWorker]) -> float:
    """The first process's RSS plus the others' USS, so that shared pages count once."""
    processes = [process for worker in workers for process in worker.processes()]
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss if process is processes[0] else _uss_bytes(process)
    return total / MEGABYTE


def own_memory_mb(worker: LocalWorker) -> float:
    """The memory that one more process like this worker would add, without its children."""
    with suppress(psutil.Error):
        return _uss_bytes(psutil.Process(worker.pid)) / MEGABYTE
    return 0.0


def resources(worker: LocalWorker, *, gpu: bool) -> dict[str, float]:
    """What the worker has used since it was launched, in the terms that dashboards expect."""
    found = machine.gpu_use() if gpu else {}
    with suppress(psutil.Error):
        process = psutil.Process(worker.pid)
        memory = process.memory_info()
        sizes = {"rss_mb": memory.rss, "vms_mb": memory.vms, "uss_mb": _uss_bytes(process)}
        found |= {name: size / MEGABYTE for name, size in sizes.items()}
        found["cpu_percent"] = 100 * cpu_seconds(process) / (time.perf_counter() - worker.launched)
    return found


def pin(worker: LocalWorker, cpu: int) -> None:
    for process in worker.processes():
        with suppress(psutil.Error, OSError):
            for thread in process.threads():
                os.sched_setaffinity(thread.id, {cpu})


def _uss_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().uss)
    except psutil.AccessDenied:  # macOS shows this to root alone.
        return int(process.memory_info().rss)
