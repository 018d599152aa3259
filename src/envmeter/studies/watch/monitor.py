"""Reads the memory of the command's processes and the machine's idle time, from outside."""

import time
from contextlib import suppress

import psutil

from envmeter.runner.machine import available_mb
from envmeter.studies.watch.results import Reading
from envmeter.vector.limits import allowed_cpus

MOST_READINGS = 200


class Monitor:
    def __init__(self) -> None:
        self.readings: list[Reading] = []
        self.interval_s = 0.4
        """The time between readings. It doubles whenever there are too many."""

    def read(self, processes: list[psutil.Process]) -> None:
        now = time.perf_counter()
        if self.readings and now - self.readings[-1].now < 0.9 * self.interval_s:
            return
        resident = reserved = 0
        for process in processes:
            with suppress(psutil.Error):
                memory = process.memory_info()
                resident += memory.rss
                reserved += getattr(memory, "data", memory.vms)
        cores = psutil.cpu_times(percpu=True)
        own_cores = [cores[number] for number in allowed_cpus() if number < len(cores)]
        idle_s = sum(core.idle + getattr(core, "iowait", 0.0) for core in own_cores)
        self.readings.append(
            Reading(now, idle_s, resident / 2**20, reserved / 2**20, available_mb())
        )
        if len(self.readings) > MOST_READINGS:
            self.readings, self.interval_s = self.readings[::2], 2 * self.interval_s
