"""The `processes` backend: independent workers, each in a process of its own."""

from envmeter.backends.independent import Independent


class Processes(Independent):
    workers_are = "processes"
    module, worker_code = "multiprocessing", "multiprocessing.Process(target={})"
