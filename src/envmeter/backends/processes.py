"""The `processes` backend: independent workers, each in a process of its own."""

from envmeter.backends.independent import Independent


class Processes(Independent):
    workers_are = "processes"
    # Only the fork start method can run a lambda, and it is no longer the default everywhere.
    module = "multiprocessing"
    worker_code = "multiprocessing.get_context('fork').Process(target={})"
